package audit

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"facegate/internal/retry"
)

// An operation is a call to the disk that others can time.
type operation struct{ began atomic.Pointer[time.Time] }

func (o *operation) run(call func() error) error {
	o.began.Store(new(time.Now()))
	defer o.began.Store(nil)
	return call()
}

func (o *operation) stalled() bool {
	began := o.began.Load()
	return began != nil && time.Since(*began) > stallTimeout
}

// keepWritten brings the disk up to date with memory. It sleeps while there is nothing to write.
func (l *Log) keepWritten(ctx context.Context) {
	backoff := retry.New(250*time.Millisecond, 2*time.Second)
	var again <-chan time.Time
	for {
		select {
		case <-l.changed:
		case <-again:
		case <-ctx.Done():
			l.closeErr = errors.Join(l.attempt(), l.writer.close())
			l.mutex.Lock()
			defer l.mutex.Unlock()
			close(l.attempted) // no later Flush waits
			return
		}
		again = nil
		if l.attempt() != nil {
			again = backoff.After()
		}
	}
}

func (l *Log) attempt() error {
	l.mutex.Lock()
	attempted, last, forwarded := l.attempted, l.last, l.forwarded
	l.attempted = make(chan struct{})
	l.mutex.Unlock()
	defer close(attempted)

	err := l.writeHeld(last)
	err = errors.Join(err, l.writing.run(l.writeDeliveries))
	if err := l.writing.run(func() error { return l.writer.writeForwarded(forwarded) }); err != nil {
		slog.Debug("audit records may be forwarded again after a restart", "error", err)
	}

	l.mutex.Lock()
	before := l.fault
	l.fault = err
	l.mutex.Unlock()
	if before == nil && err != nil {
		slog.Error("cannot write the audit log; keeping records in memory", "error", err)
	} else if before != nil && err == nil {
		slog.Info("the audit log is being written again")
	}
	return err
}

// writeHeld writes the records up to last.
func (l *Log) writeHeld(last uint64) error {
	for {
		l.mutex.Lock()
		next := slices.Clone(l.held[:min(1, len(l.held))])
		l.mutex.Unlock()
		if len(next) == 0 || next[0].Seq > last {
			return nil
		}
		line, before := next[0], l.writer.file.Load()
		text := slices.Concat(line.JSON, []byte("\n"))
		if err := l.writing.run(func() error { return l.writer.write(line.Seq, text) }); err != nil {
			return err
		}
		file := l.writer.file.Load()
		if file != before {
			l.rotated.Send()
		}
		l.written.Send()

		l.mutex.Lock()
		if l.held[0].Seq == line.Seq { // otherwise Add has dropped it meanwhile
			l.held = l.held[1:]
		}
		if d := l.deliveries[line.Seq]; d != nil {
			d.path = file.Name()
			d.offset = l.writer.size - 1 - deliveryFromEnd
		}
		l.mutex.Unlock()
	}
}

// keepSynced flushes to the medium on a goroutine of its own, since an SD card may take a second over it.
func (l *Log) keepSynced(ctx context.Context) {
	for {
		select {
		case <-l.written:
		case <-ctx.Done():
			return
		}
		if file := l.writer.file.Load(); file != nil {
			if err := l.syncing.run(file.Sync); err != nil && !errors.Is(err, os.ErrClosed) {
				slog.Error("cannot flush the audit log", "error", err)
			}
		}
	}
}
