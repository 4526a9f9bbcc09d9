package fleet

import (
	"cmp"
	"context"
	"fmt"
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
	// Fault is not nil while the model does not say who should be let in, as when the gallery has gone.
	Fault() error
	Watch(ctx context.Context, onChange func(*models.Model))
}

// ModelOf returns the source's model, unless it has a fault. Then a list must not be made from it:
// the old people would keep their access for ever, or everybody would lose it at once.
func ModelOf(source Source) (*models.Model, error) {
	before := source.Fault()
	model := source.Model()
	if err := cmp.Or(before, source.Fault()); err != nil {
		return nil, fmt.Errorf("no access list is published or renewed: %w", err)
	}
	return model, nil
}

// Serve publishes the source's model until ctx ends: at each connection, at each change, and at
// the given interval, so that the list stays young. A change interrupts the upload before it.
// After each try it calls tried, which must not block. Without one, it logs the doors' acknowledgements.
func (p *Publisher) Serve(ctx context.Context, source Source, interval time.Duration, tried func(error)) {
	backoff := retry.New(time.Second, 10*time.Second)
	var watching, publishing sync.WaitGroup
	var reconnected atomic.Bool
	var failure problem
	due := wake.New()
	next := time.NewTimer(interval)
	watching.Go(func() { source.Watch(ctx, func(*models.Model) { due.Send() }) })
	defer watching.Wait()
	defer p.client.OnConnect(func() {
		reconnected.Store(true)
		due.Send()
	})()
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
			err := p.serveOnce(turn, source)
			if tried != nil && turn.Err() == nil {
				tried(err)
			} else if err == nil {
				p.logAcknowledgements(turn)
			}
			if err == nil {
				failure.set(nil)
				backoff.Reset()
			} else if turn.Err() == nil {
				failure.set(fmt.Errorf("publishing failed, and will be tried again: %w", err))
				next.Reset(backoff.NextBackOff())
			}
		})
	}
}

func (p *Publisher) serveOnce(ctx context.Context, source Source) error {
	if err := p.client.WaitConnected(ctx); err != nil {
		return err
	}
	model, err := ModelOf(source)
	if err != nil {
		return err
	}
	done, err := p.Publish(ctx, model)
	if err != nil {
		return err
	}
	slog.Info("published", "sequence", done.Sequence, "people", len(model.People), "model_parts", done.PartsSent)
	return nil
}

func (p *Publisher) logAcknowledgements(ctx context.Context) {
	status, err := p.Status(ctx, nil, 5*time.Second)
	if err != nil {
		return
	}
	slog.Info("acknowledged", "sequence", status.Sequence, "doors", status.Acknowledged(), "of", len(status.Doors))
	if err := status.Err(); err != nil {
		slog.Warn(err.Error())
	}
}
