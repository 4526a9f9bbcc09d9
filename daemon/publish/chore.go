package publish

import (
	"context"
	"sync/atomic"
	"time"
)

const chorePause = time.Second

// chore brings the broker up to date with something. Requests that pile up are
// served by one run, and a run that fails is repeated.
type chore struct {
	wake, ended     chan struct{}
	requested, done atomic.Uint64
}

func startChore(ctx context.Context, run func() error) *chore {
	c := &chore{wake: make(chan struct{}, 1), ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		var retry <-chan time.Time
		for {
			select {
			case <-c.wake:
			case <-retry:
			case <-ctx.Done():
				return
			}
			requested := c.requested.Load()
			if run() == nil {
				c.done.Store(requested)
				retry = nil
			} else {
				retry = time.After(chorePause)
			}
		}
	}()
	return c
}

func (c *chore) request() {
	c.requested.Add(1)
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *chore) idle() bool { return c.done.Load() == c.requested.Load() }
