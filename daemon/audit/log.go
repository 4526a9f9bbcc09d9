// Package audit keeps every event and alert on disk, as numbered JSON lines
// under limits of size and age, and optionally a picture of each refused visitor.
package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"facegate/internal/wake"
)

const (
	// maxHeld is how many records wait in memory while the disk refuses them.
	maxHeld = 20_000
	// stallTimeout is how long one write or flush may take before the disk counts as stalled.
	stallTimeout = 10 * time.Second
)

var (
	// ErrInUse means that another process writes to this log.
	ErrInUse = errors.New("another facegate is writing to it")
	// ErrStalled means that the disk neither finishes a write nor refuses it.
	ErrStalled = errors.New("the disk does not answer")
)

// Line is a record as it is stored, less the line break.
type Line struct {
	Seq  uint64
	JSON []byte
}

// Log is the writing end, and is safe for concurrent use. Read needs no Log.
type Log struct {
	config  Config
	stop    context.CancelFunc
	running sync.WaitGroup
	closed  sync.Once

	changed, written, rotated wake.Signal
	writing, syncing          operation

	writer   writer // belongs to keepWritten
	closeErr error  // set by keepWritten as it ends
	cursor   cursor // belongs to the caller of Unforwarded

	// mutex guards what follows. It is never held during a call to the disk.
	mutex      sync.Mutex
	last       uint64
	forwarded  uint64
	held       []Line               // not yet on disk
	deliveries map[uint64]*delivery // not yet settled on disk, by record
	fault      error                // of the last attempt to write
	// attempted is closed once all changes so far have been written or refused.
	attempted chan struct{}
}

// Open creates or continues the log in config.Dir.
func Open(config Config) (*Log, error) {
	l, err := open(config)
	if err != nil {
		return nil, fmt.Errorf("audit log %s: %w", config.Dir, err)
	}
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	l.running.Go(func() { l.keepWritten(ctx) })
	l.running.Go(func() { l.keepSynced(ctx) })
	l.running.Go(func() { l.keepIndexed(ctx) })
	l.running.Go(func() { l.keepYoung(ctx) })
	return l, nil
}

func open(config Config) (l *Log, err error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(config.Dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = dir.Close()
		}
	}()
	// Locking the folder itself needs no room on the disk.
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, ErrInUse
	}
	if err := unix.Access(config.Dir, unix.W_OK); err != nil {
		return nil, err
	}
	l = &Log{
		config: config, changed: wake.New(), written: wake.New(), rotated: wake.New(),
		writer:    writer{dir: dir, maxSize: int64(config.MaxMB) * megabyte},
		forwarded: readForwarded(config.Dir), deliveries: map[uint64]*delivery{}, attempted: make(chan struct{}),
	}
	l.writer.forwarded = l.forwarded
	l.last, err = l.writer.resume()
	l.last = max(l.last, l.forwarded)
	return l, err
}

// InUse reports whether a process has the log in dir open.
func InUse(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	return errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// Dir is the folder to give to Read.
func (l *Log) Dir() string { return l.config.Dir }

// Add numbers the record, and returns without waiting for the disk. Until the disk takes it, the
// record waits in memory, from where it is still forwarded. If its Delivery is Unconfirmed, it and
// later records are not forwarded before Settle.
func (l *Log) Add(record Record) (seq uint64, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	record.Seq = l.last + 1
	record.Version = Version
	line, err := json.Marshal(record)
	if err != nil {
		return 0, err
	}
	l.last++
	if len(l.held) == maxHeld {
		delete(l.deliveries, l.held[0].Seq)
		l.held = l.held[1:]
	}
	l.held = append(l.held, Line{Seq: record.Seq, JSON: line})
	if record.Delivery == Unconfirmed {
		l.deliveries[record.Seq] = &delivery{}
	}
	l.changed.Send()
	return record.Seq, nil
}

// Flush waits until the disk has taken or refused all changes so far. What it took survives the
// death of the process; a moment later, a power cut too. The error is ctx's.
func (l *Log) Flush(ctx context.Context) error {
	l.mutex.Lock()
	attempted := l.attempted
	l.mutex.Unlock()
	l.changed.Send()
	select {
	case <-attempted:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Append is Add and Flush. It returns the disk's refusal too.
func (l *Log) Append(record Record) (seq uint64, err error) {
	seq, err = l.Add(record)
	return seq, errors.Join(err, l.Flush(context.Background()), l.Fault())
}

// Fault returns why records are not reaching the disk, or nil. It never waits for the disk.
func (l *Log) Fault() error {
	if l.writing.stalled() || l.syncing.stalled() {
		return ErrStalled
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.fault
}

// Close writes what it still can, and lets another process open the log. It gives up on a stalled disk.
func (l *Log) Close() (err error) {
	l.closed.Do(func() {
		l.stop()
		joined := make(chan struct{})
		go func() {
			l.running.Wait()
			l.closeErr = errors.Join(l.closeErr, l.writer.dir.Close())
			close(joined)
		}()
		select {
		case <-joined:
			err = l.closeErr
		case <-time.After(stallTimeout):
			err = ErrStalled
		}
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if len(l.held) > 0 {
			err = fmt.Errorf("%d audit records were not written: %w", len(l.held), err)
		}
	})
	return err
}
