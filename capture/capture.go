// Package capture turns a source string into frames. A video file is read in
// full, on its own timestamps. A camera is drained all the time by a child
// process, which is restarted when it hangs, and yields only its newest frame.
package capture

import (
	"cmp"
	"context"
	"time"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/fault"

	"gocv.io/x/gocv"
)

// MaxAge is the age past which a frame no longer shows who is at the door.
const MaxAge = delay.MaxAge

// Frame is one picture from a source.
type Frame struct {
	// Image is 8-bit BGR with square pixels. It is the source's own, valid until the next call to Next or Close.
	Image gocv.Mat
	// At is the time within a file, or the value of Now when a camera's frame was ready. It always rises.
	At time.Duration
	// Captured is the earliest time at which the picture can have been taken, on the same clock.
	// It need not rise. In a file it equals At.
	Captured time.Duration
}

// Source yields frames. It is not for concurrent use.
type Source interface {
	// Next returns a new frame whose At is notBefore or later; those skipped are
	// not converted. A file ends with io.EOF. A camera never ends: while it is
	// down Next waits, and it may be called again after its context ran out.
	Next(ctx context.Context, notBefore time.Duration) (Frame, error)
	// Refresh says that the next frames' age matters, as it does before a grant. A stream without
	// timestamps can fall behind unseen, so its Captured times are recent only on a new connection.
	Refresh()
	Close() error
}

// Open opens a file, or starts reading a camera until ctx ends or the source is closed. A camera that
// is down is no error. onHealth, which may be nil and must not block, receives the first state and each change.
func Open(ctx context.Context, config Config, onHealth func(Health)) (Source, error) {
	if onHealth == nil {
		onHealth = func(Health) {}
	}
	if IsFile(config.Source) {
		source, err := openFile(config)
		if err != nil {
			return nil, err
		}
		onHealth(Health{Online: true})
		return source, nil
	}
	camera, err := newCamera(config)
	if err != nil {
		return nil, err
	}
	return startLive(ctx, camera, onHealth), nil
}

// Try is Open without the retries. It returns the open source and its first frame, or no source and why not.
func Try(ctx context.Context, config Config) (Source, Frame, Health) {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	source, err := Open(ctx, config, func(health Health) {
		if !health.Online {
			stop(fault.New(health.Cause, health.Remedy))
		}
	})
	if err != nil {
		return nil, Frame{}, offline(config.Source, err)
	}
	frame, err := source.Next(waiting, 0)
	if err != nil {
		source.Close()
		return nil, Frame{}, offline(config.Source, cmp.Or(context.Cause(waiting), err))
	}
	return source, frame, Health{Online: true}
}

// Now reads the clock of cameras' frames, which is monotonic and the same in every process.
func Now() time.Duration { return delay.Now() }
