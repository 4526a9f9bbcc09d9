package publish

import (
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const queueLength = 1 << 14

// queue runs one destination's jobs in order, so that a destination that hangs
// delays neither the others nor the cameras.
type queue struct {
	name     string
	jobs     chan func()
	pending  atomic.Int64
	dropped  atomic.Uint64
	logLimit rate.Sometimes
}

func (g *group) startQueue(name string) *queue {
	q := &queue{name: name, jobs: make(chan func(), queueLength), logLimit: rate.Sometimes{Interval: time.Minute}}
	g.Go(func() {
		for g.ctx.Err() == nil {
			select {
			case job := <-q.jobs:
				job()
				q.pending.Add(-1)
				g.progress.Send()
			case <-g.ctx.Done():
			}
		}
	})
	return q
}

// add never blocks. It reports whether there was room.
func (q *queue) add(job func()) bool {
	q.pending.Add(1)
	select {
	case q.jobs <- job:
		return true
	default:
		q.pending.Add(-1)
		dropped := q.dropped.Add(1)
		q.logLimit.Do(func() {
			slog.Error("a destination is stuck; dropping events", "destination", q.name, "dropped", dropped)
		})
		return false
	}
}

func (q *queue) idle() bool { return q.pending.Load() == 0 }
