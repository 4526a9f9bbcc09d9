// Package audit keeps every event and alert on disk, as numbered JSON lines
// under a size cap, and optionally a picture of each stranger.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"facegate/internal/retry"
	"facegate/internal/wake"

	"golang.org/x/sys/unix"
)

const (
	// maxHeld is how many records wait in memory while the disk refuses them.
	maxHeld = 20_000
)

// ErrInUse means that another process writes to this log.
var ErrInUse = errors.New("another facegate is writing to it")

// Line is a record as it is stored, less the line break.
type Line struct {
	Seq  uint64
	JSON []byte
}

// Log is the writing end, and is safe for concurrent use. Read needs no Log.
type Log struct {
	config  Config
	changed wake.Signal
	closing chan struct{}
	closed  sync.Once
	syncer  sync.WaitGroup

	mutex  sync.Mutex
	writer writer
	last   uint64
	held   []Line // not yet on disk
	fault  error  // why
	cursor cursor
}

// Open creates or continues the log in config.Dir.
func Open(config Config) (*Log, error) {
	l, err := open(config)
	if err != nil {
		return nil, fmt.Errorf("audit log %s: %w", config.Dir, err)
	}
	l.syncer.Go(l.keepSynced)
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
		config: config, changed: wake.New(), closing: make(chan struct{}),
		writer: writer{dir: dir, maxSize: int64(config.MaxMB) * megabyte},
		cursor: cursor{forwarded: readForwarded(config.Dir)},
	}
	l.last, err = l.writer.resume()
	l.last = max(l.last, l.cursor.forwarded)
	return l, err
}

// Dir is the folder to give to Read.
func (l *Log) Dir() string { return l.config.Dir }

// Append numbers the record and writes it. When it returns, the record survives
// the death of the process; a moment later, a power cut too. If the disk refuses,
// Append says so, and the record waits in memory, from where it is still forwarded.
func (l *Log) Append(record Record) (seq uint64, err error) {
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
		l.held = l.held[1:]
	}
	l.held = append(l.held, Line{Seq: record.Seq, JSON: line})
	l.changed.Send()
	return record.Seq, l.writeHeld()
}

// Fault returns why records are waiting in memory, or nil if all are on disk.
func (l *Log) Fault() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.fault
}

func (l *Log) writeHeld() error {
	for ; len(l.held) > 0; l.held = l.held[1:] {
		line := l.held[0]
		if err := l.writer.write(line.Seq, append(line.JSON, '\n')); err != nil {
			if l.fault == nil {
				slog.Error("cannot write the audit log; keeping records in memory", "error", err)
			}
			l.fault = err
			return err
		}
	}
	if l.fault != nil {
		slog.Info("the audit log is being written again")
	}
	l.fault = nil
	return nil
}

// keepSynced flushes to the medium away from Append, since an SD card may take
// a second over it. It sleeps while there is nothing to write.
func (l *Log) keepSynced() {
	backoff := retry.New(250*time.Millisecond, 2*time.Second)
	var again <-chan time.Time
	for {
		select {
		case <-l.changed:
		case <-again:
		case <-l.closing:
			return
		}
		l.mutex.Lock()
		again = nil
		if l.writeHeld() != nil {
			again = backoff.After()
		}
		file := l.writer.file
		l.mutex.Unlock()
		if file == nil {
			continue
		}
		if err := file.Sync(); err != nil && !errors.Is(err, os.ErrClosed) {
			slog.Error("cannot flush the audit log", "error", err)
		}
	}
}

// Close writes what it still can, and lets another process open the log.
func (l *Log) Close() (err error) {
	l.closed.Do(func() {
		close(l.closing)
		l.syncer.Wait()
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if err = l.writeHeld(); err != nil {
			err = fmt.Errorf("%d audit records were not written: %w", len(l.held), err)
		}
		err = errors.Join(err, l.writer.close(), l.writer.dir.Close())
		l.writer.closed = true
	})
	return err
}
