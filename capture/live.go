package capture

import (
	"context"
	"os"
	"sync"
	"time"
)

// live is the Source of a supervised camera.
type live struct {
	shared *sharedFrame
	// delivered has room for the one frame that can be on its way.
	delivered chan report
	// asked is true from asking for a frame until its report is taken, even by a later call.
	asked   bool
	stopped <-chan struct{}
	cause   func() error
	close   func() error
}

func startLive(ctx context.Context, camera *camera, onHealth func(Health)) *live {
	ctx, cancel := context.WithCancelCause(ctx)
	source := &live{shared: camera.shared, delivered: make(chan report, 1), stopped: ctx.Done()}
	var supervisor sync.WaitGroup
	supervisor.Go(func() { camera.supervise(ctx, source.delivered, onHealth) })
	source.cause = func() error { return context.Cause(ctx) }
	source.close = sync.OnceValue(func() error {
		cancel(os.ErrClosed)
		supervisor.Wait()
		return camera.shared.close()
	})
	return source
}

func (l *live) Next(ctx context.Context, notBefore time.Duration) (Frame, error) {
	for l.cause() == nil {
		l.shared.notBefore.Store(int64(notBefore))
		if !l.asked {
			l.asked = true
			l.shared.state.Store(wanted)
		}
		select {
		case <-ctx.Done():
			return Frame{}, ctx.Err()
		case <-l.stopped:
		case arrived := <-l.delivered:
			l.asked = false
			if arrived.At >= notBefore && Now()-arrived.At <= MaxAge {
				pixels, err := l.shared.picture(arrived.Size)
				return Frame{Image: pixels, At: arrived.At, Captured: arrived.Captured}, err
			}
		}
	}
	return Frame{}, l.cause()
}

func (l *live) Refresh() { l.shared.refreshed.Store(int64(Now())) }

func (l *live) Close() error { return l.close() }
