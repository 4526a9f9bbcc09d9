package fleet

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"facegate/internal/retry"
	"facegate/internal/wake"
	"facegate/models"
)

// A Source has a model that may change.
type Source interface {
	Model() *models.Model
	Watch(ctx context.Context, onChange func(*models.Model))
}

// Serve publishes the source's model until ctx ends: at each connection, at each change, and at
// the given interval, so that the list stays young. A change interrupts the upload before it.
func (p *Publisher) Serve(ctx context.Context, source Source, interval time.Duration) {
	backoff := retry.New(time.Second, 10*time.Second)
	var watching, publishing sync.WaitGroup
	var reconnected atomic.Bool
	due := wake.New()
	next := time.NewTimer(interval)
	watching.Go(func() { source.Watch(ctx, func(*models.Model) { due.Send() }) })
	defer watching.Wait()
	p.client.OnConnect(func() {
		reconnected.Store(true)
		due.Send()
	})
	for interrupt := func() {}; ; {
		select {
		case <-due:
		case <-next.C:
		case <-ctx.Done():
		}
		interrupt()
		publishing.Wait()
		if ctx.Err() != nil {
			return
		}
		if reconnected.Swap(false) { // the broker may have lost what it held
			p.sent = nil
		}
		turn, cancel := context.WithCancel(ctx)
		interrupt = cancel
		next.Reset(interval)
		publishing.Go(func() {
			if err := p.serveOnce(turn, source.Model()); err == nil {
				backoff.Reset()
			} else if turn.Err() == nil {
				slog.Error("publishing failed, and will be tried again", "error", err)
				next.Reset(backoff.NextBackOff())
			}
		})
	}
}

func (p *Publisher) serveOnce(ctx context.Context, model *models.Model) error {
	const timeout = 5 * time.Second
	if err := p.client.WaitConnected(ctx); err != nil {
		return err
	}
	done, err := p.Publish(ctx, model)
	if err != nil {
		return err
	}
	slog.Info("published", "sequence", done.Sequence, "people", len(model.People), "model_parts", done.PartsSent)
	status, err := p.Status(ctx, timeout)
	if err != nil {
		return err
	}
	slog.Info("acknowledged", "sequence", status.Sequence, "doors", status.Acknowledged(), "of", len(status.Doors))
	if err := status.Err(); err != nil {
		slog.Warn(err.Error())
	}
	return nil
}
