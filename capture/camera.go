package capture

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log/slog"
	"time"

	"facegate/internal/retry"
	"facegate/internal/secret"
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
		return nil, err
	}
	shared, err := newSharedFrame()
	if err != nil {
		return nil, err
	}
	return &camera{config: config.withDefaults(), address: address, shared: shared}, nil
}

// attempt runs one reader until it fails, falls silent, or onReport returns an error.
func (c *camera) attempt(ctx context.Context, onReport func(report) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(startAllowance+c.config.Timeout, func() { cancel(errSilent) })
	defer silence.Stop()
	defer c.shared.reopen()

	run := c.runReader
	if kindOf(c.config.Source) == rpicam {
		run = c.runRpicam
	}
	return run(ctx, func(arrived report) error {
		silence.Reset(c.config.Timeout)
		return onReport(arrived)
	})
}

func (c *camera) probe(ctx context.Context) (size image.Point, err error) {
	c.shared.state.Store(wanted)
	err = c.attempt(ctx, func(arrived report) error {
		if size = arrived.size(); size.X == 0 {
			return nil
		}
		return context.Canceled
	})
	if size.X == 0 {
		return size, fmt.Errorf("%s: %w", secret.Mask(c.config.Source), err)
	}
	return size, nil
}

// supervise keeps a reader running until ctx ends, and passes on the reports of delivered frames.
func (c *camera) supervise(ctx context.Context, delivered chan<- report, onHealth func(online bool)) {
	health := health{log: slog.With("source", secret.Mask(c.config.Source)), notify: onHealth}
	backOff := retry.New(firstBackOff, longestBackOff)
	for {
		var first time.Duration
		err := c.attempt(ctx, func(arrived report) error {
			if first == 0 {
				first = arrived.At
				health.up()
			}
			if arrived.At-first >= steadyAfter {
				backOff.Reset()
			}
			if arrived.Width > 0 {
				c.shared.state.Store(idle)
				delivered <- arrived
			}
			return nil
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

// health reports changes only, so that a long outage does not fill the log.
type health struct {
	log     *slog.Logger
	notify  func(online bool)
	offline bool
	cause   string
}

func (h *health) up() {
	h.offline = false
	h.cause = ""
	h.log.Info("camera online")
	h.notify(true)
}

func (h *health) down(cause error) {
	if cause.Error() != h.cause {
		h.cause = cause.Error()
		h.log.Warn("camera offline", "cause", h.cause)
	}
	if !h.offline {
		h.offline = true
		h.notify(false)
	}
}
