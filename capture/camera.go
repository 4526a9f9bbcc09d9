package capture

import (
	"context"
	"errors"
	"time"

	"facegate/capture/internal/fault"
	"facegate/internal/retry"
)

const (
	// startAllowance is added to the first frame's time-out, for connecting and waiting for a key frame.
	startAllowance = 10 * time.Second
	firstBackOff   = 250 * time.Millisecond
	longestBackOff = 8 * time.Second
	// steadyAfter is how long a reader must have worked for the back-off to start afresh.
	steadyAfter = 2 * time.Second
)

var errSilent = errors.New("the camera sends no frames")

// camera is a live source's settings and shared frame, which outlast its readers.
type camera struct {
	config  Config
	address string
	shared  *sharedFrame
}

func newCamera(config Config) (*camera, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	address, err := config.address()
	if err != nil {
		return nil, fault.New(err.Error(), "put the camera's password alone in that file")
	}
	shared, err := newSharedFrame()
	if err != nil {
		return nil, err
	}
	return &camera{config: config.withDefaults(), address: address, shared: shared}, nil
}

// attempt runs one reader until it fails or falls silent, and says why. onFrame is told of its frames.
func (c *camera) attempt(ctx context.Context, onFrame func(report)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(startAllowance+c.config.Timeout, func() { cancel(errSilent) })
	defer silence.Stop()
	defer c.shared.reopen()

	run := c.runReader
	if kindOf(c.config.Source) == rpicam {
		run = c.runRpicam
	}
	// The reader knows better than its end or its silence why frames have stopped.
	var explained *fault.Fault
	err := run(ctx, func(arrived report) {
		explained = arrived.Fault
		if explained == nil {
			silence.Reset(c.config.Timeout)
			onFrame(arrived)
		}
	})
	if explained != nil {
		return *explained
	}
	return err
}

// supervise keeps a reader running until ctx ends, and passes on the reports of delivered frames.
func (c *camera) supervise(ctx context.Context, delivered chan<- report, onHealth func(Health)) {
	health := healthReporter{source: c.config.Source, notify: onHealth}
	backOff := retry.New(firstBackOff, longestBackOff)
	for {
		var first time.Duration
		err := c.attempt(ctx, func(arrived report) {
			if first == 0 {
				first = arrived.At
				health.up()
			}
			if arrived.At-first >= steadyAfter {
				backOff.Reset()
			}
			if arrived.Size.X > 0 {
				c.shared.state.Store(idle)
				delivered <- arrived
			}
		})
		if ctx.Err() != nil {
			return
		}
		health.down(err)
		if !backOff.Wait(ctx) {
			return
		}
	}
}
