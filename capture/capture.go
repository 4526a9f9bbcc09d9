// Package capture turns a source string into frames. A video file is read in
// full, on its own timestamps. A camera is drained all the time by a child
// process, which is restarted when it hangs, and yields only its newest frame.
package capture

import (
	"context"
	"image"
	"time"

	"gocv.io/x/gocv"
	"golang.org/x/sys/unix"
)

// Frame is one picture from a source.
type Frame struct {
	// Image is 8-bit BGR. It is the source's own, valid until the next call to Next or Close.
	Image gocv.Mat
	// At is the time within a file, or the value of Now when a camera's frame arrived.
	At time.Duration
}

// Source yields frames. It is not for concurrent use.
type Source interface {
	// Next returns a new frame whose At is notBefore or later; those skipped are
	// not converted. A file ends with io.EOF. A camera never ends: while it is
	// down Next waits, and it may be called again after its context ran out.
	Next(ctx context.Context, notBefore time.Duration) (Frame, error)
	Close() error
}

// Open opens a file, or starts reading a camera until ctx ends or the source is
// closed. A camera that is down is no error. onHealth, which may be nil and must
// not block, receives the first state and each change.
func Open(ctx context.Context, config Config, onHealth func(online bool)) (Source, error) {
	if onHealth == nil {
		onHealth = func(bool) {}
	}
	if IsFile(config.Source) {
		source, err := openFile(config)
		if err != nil {
			return nil, err
		}
		onHealth(true)
		return source, nil
	}
	camera, err := newCamera(config)
	if err != nil {
		return nil, err
	}
	return startLive(ctx, camera, onHealth), nil
}

// Probe tries the source once, and returns the size of a frame or why there is none.
func Probe(ctx context.Context, config Config) (image.Point, error) {
	if IsFile(config.Source) {
		source, err := openFile(config)
		if err != nil {
			return image.Point{}, err
		}
		defer source.Close()
		frame, err := source.Next(ctx, 0)
		if err != nil {
			return image.Point{}, err
		}
		return sizeOf(frame.Image), nil
	}
	camera, err := newCamera(config)
	if err != nil {
		return image.Point{}, err
	}
	defer camera.shared.close()
	return camera.probe(ctx)
}

// Now reads the clock of cameras' frames, which is monotonic and the same in every process.
func Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // It fails only for an unknown clock.
	return time.Duration(now.Nano())
}
