package publish

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"facegate/internal/retry"
	"facegate/internal/wake"
)

// group holds a dispatcher's goroutines, which end with ctx.
type group struct {
	sync.WaitGroup
	ctx      context.Context
	progress wake.Signal // tells Flush to look again
}

// retryWorker runs a task on request, and again until it succeeds. One run serves all pending requests.
type retryWorker struct {
	wake            wake.Signal
	requested, done atomic.Uint64
}

func (g *group) startRetryWorker(task func(context.Context) error) *retryWorker {
	w := &retryWorker{wake: wake.New()}
	g.Go(func() {
		backoff := retry.New(250*time.Millisecond, 2*time.Second)
		var again <-chan time.Time
		for {
			select {
			case <-w.wake:
			case <-again:
			case <-g.ctx.Done():
				return
			}
			requested := w.requested.Load()
			if task(g.ctx) == nil {
				w.done.Store(requested)
				backoff.Reset()
				again = nil
			} else {
				again = backoff.After()
			}
			g.progress.Send()
		}
	})
	return w
}

func (w *retryWorker) request() {
	w.requested.Add(1)
	w.wake.Send()
}

func (w *retryWorker) idle() bool { return w.done.Load() == w.requested.Load() }
