package publish

import (
	"context"
	"log/slog"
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

// send has one record in flight at a time, so that a backlog never delays an event.
func (f *forwarder) send(ctx context.Context, lines []audit.Line) (err error) {
	var last uint64
	for _, line := range lines {
		if err = f.client.Publish(ctx, broker.Message{Topic: f.topic, Payload: line.JSON}); err != nil {
			break
		}
		last = line.Seq
	}
	if last > 0 {
		if err := f.log.MarkForwarded(last); err != nil {
			f.logLimit.Do(func() { slog.Warn("audit records may be forwarded again after a restart", "error", err) })
		}
	}
	return err
}
