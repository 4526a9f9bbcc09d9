package publish

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
)

// forwarder copies the audit log to the audit topic, each record at least once.
type forwarder struct {
	log      *audit.Log
	client   *broker.Client
	topic    string
	logLimit rate.Sometimes

	// recent holds the first record of each batch that was sent lately, or while the ACL dropped messages.
	recent   []batch
	dropping bool
}

type batch struct {
	first uint64
	sent  time.Time
}

func startForwarder(g *group, log *audit.Log, client *broker.Client, topic string) *retryWorker {
	f := &forwarder{log: log, client: client, topic: topic, logLimit: rate.Sometimes{Interval: time.Hour}}
	return g.startRetryWorker(f.catchUp)
}

func (f *forwarder) catchUp(ctx context.Context) error {
	for f.log != nil {
		if !f.client.Connected() {
			return broker.ErrNotConnected
		}
		f.resendDropped()
		lines, err := f.log.Unforwarded()
		if err != nil {
			f.logLimit.Do(func() { slog.Error("cannot read the audit log to forward it", "error", err) })
		}
		if len(lines) == 0 {
			return err
		}
		if err := f.send(ctx, lines); err != nil {
			return err
		}
	}
	return nil
}

// resendDropped goes back over the records that the broker's ACL may have dropped, once it has
// stopped that. They are sent meanwhile too, since an ACL that only forbids reading looks the same.
func (f *forwarder) resendDropped() {
	const noticedWithin = time.Minute
	wasDropping := f.dropping
	f.dropping = errors.Is(f.client.Problem(), broker.ErrStatusDropped)
	if !wasDropping {
		f.recent = slices.DeleteFunc(f.recent, func(b batch) bool { return time.Since(b.sent) > noticedWithin })
	} else if !f.dropping && len(f.recent) > 0 {
		f.log.MarkForwarded(f.recent[0].first - 1)
		f.recent = nil
	}
}

// send has one record in flight at a time, so that a backlog never delays an event.
func (f *forwarder) send(ctx context.Context, lines []audit.Line) (err error) {
	if !f.dropping || len(f.recent) == 0 {
		f.recent = append(f.recent, batch{first: lines[0].Seq, sent: time.Now()})
	}
	var last uint64
	for _, line := range lines {
		if err = f.client.Publish(ctx, broker.Message{Topic: f.topic, Payload: line.JSON}); err != nil {
			break
		}
		last = line.Seq
	}
	if last > 0 {
		f.log.MarkForwarded(last)
	}
	return err
}
