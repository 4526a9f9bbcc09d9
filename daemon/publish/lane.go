package publish

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const laneLength = 1 << 14

// lane does one destination's jobs in order, so that a destination that hangs
// holds up neither the others nor the cameras.
type lane struct {
	name     string
	jobs     chan func()
	pending  atomic.Int64
	dropped  atomic.Uint64
	complain rate.Sometimes
}

func startLane(ctx context.Context, name string) *lane {
	l := &lane{name: name, jobs: make(chan func(), laneLength), complain: rate.Sometimes{Interval: time.Minute}}
	go func() {
		for ctx.Err() == nil {
			select {
			case job := <-l.jobs:
				job()
				l.pending.Add(-1)
			case <-ctx.Done():
			}
		}
	}()
	return l
}

// add never blocks.
func (l *lane) add(job func()) {
	l.pending.Add(1)
	select {
	case l.jobs <- job:
	default:
		l.pending.Add(-1)
		dropped := l.dropped.Add(1)
		l.complain.Do(func() {
			slog.Error("a destination is stuck; dropping events", "destination", l.name, "dropped", dropped)
		})
	}
}

func (l *lane) idle() bool { return l.pending.Load() == 0 }
