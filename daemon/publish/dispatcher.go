// Package publish is the daemon's one exit. It takes each event to the audit log
// first, and then to standard output, the event topic and Home Assistant.
package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/homeassistant"
	"facegate/internal/event"
)

// Options are an outlet's settings and destinations. Any destination may be nil.
type Options struct {
	Config        Config
	Door          string
	Cameras       []string // offline until CameraHealth says otherwise
	HomeAssistant homeassistant.Config
	Version       string // shown in Home Assistant

	Stdout io.Writer
	Audit  *audit.Log
	Broker *broker.Client
}

// Dispatcher is safe for concurrent use. Only Flush and Close ever block.
type Dispatcher struct {
	options Options
	open    context.Context
	stop    context.CancelFunc
	emitted atomic.Uint64

	records, printing, snapshots *lane
	mqtt                         *publisher // nil without a broker
}

// New starts an outlet. To end it, call Flush and Close, and then close the
// broker and the audit log, which stay the caller's.
func New(options Options) *Dispatcher {
	options.Config = cmp.Or(options.Config, DefaultConfig())
	ctx, stop := context.WithCancel(context.Background())
	o := &Dispatcher{
		options: options, open: ctx, stop: stop,
		records: startLane(ctx, "audit log"), printing: startLane(ctx, "stdout"), snapshots: startLane(ctx, "snapshots"),
	}
	if options.Broker != nil {
		o.mqtt = startPublisher(ctx, options)
	}
	return o
}

// WantsPicture reports whether Emit has any use for a picture of such an event.
func (o *Dispatcher) WantsPicture(kind event.Type) bool {
	return o.mqtt != nil && o.options.HomeAssistant.Picture || o.options.Audit != nil && o.options.Audit.WantsSnapshot(kind)
}

// Emit sends an event on its way, and returns it as sent: with Door and Expires
// set, and ID and Time too unless they were. It keeps jpeg, which may be nil.
func (o *Dispatcher) Emit(e event.Event, jpeg []byte) event.Event {
	now := time.Now()
	e.ID, e.Time = cmp.Or(e.ID, event.NewID()), cmp.Or(e.Time, now)
	e.Door, e.Expires = o.options.Door, now.Add(o.options.Config.ExpiresAfter)
	e = failShut(e)
	o.emitted.Add(1)
	if !o.WantsPicture(e.Type) {
		jpeg = nil
	}
	o.records.add(func() {
		seq := o.record(audit.Record{Event: &e})
		payload, err := json.Marshal(e)
		if err != nil {
			slog.Error("cannot encode an event", "error", err)
			return
		}
		if o.mqtt != nil {
			o.mqtt.event(e, payload, jpeg)
		}
		if o.options.Stdout != nil {
			o.printing.add(func() { o.print(payload) })
		}
		if o.options.Audit != nil {
			o.snapshots.add(func() { o.keepSnapshot(seq, e, jpeg) })
		}
	})
	return e
}

// failShut holds every event to the contract, whatever built it: only a known
// event has a person, and only one with no reason against it is granted.
func failShut(e event.Event) event.Event {
	if e.Type == event.Known && e.Person == nil {
		e.Type = event.Unknown
	}
	if e.Type != event.Known {
		e.Person = nil
	}
	if e.Type == event.Spoof || e.Liveness == event.LivenessSpoof {
		e.Reason = cmp.Or(e.Reason, event.ReasonSpoof)
	}
	e.Granted = e.Granted && e.Type == event.Known && e.Reason == ""
	if !e.Granted {
		e.Reason = cmp.Or(e.Reason, event.ReasonNoMatch)
	}
	e.Liveness = cmp.Or(e.Liveness, event.LivenessUnchecked)
	return e
}

// Alert sends an alert to the audit log, the alert topic and Home Assistant. It
// sets Door, and ID, Time and Type unless they were.
func (o *Dispatcher) Alert(a event.Alert) {
	a.ID, a.Time = cmp.Or(a.ID, event.NewID()), cmp.Or(a.Time, time.Now())
	a.Door, a.Type = o.options.Door, cmp.Or(a.Type, event.RepeatedRefusals)
	o.records.add(func() {
		o.record(audit.Record{Alert: &a})
		if o.mqtt != nil {
			o.mqtt.alert(a)
		}
	})
}

// CameraHealth publishes a camera's state, now and on each new connection.
func (o *Dispatcher) CameraHealth(camera string, online bool) {
	if o.mqtt != nil {
		o.mqtt.camera(camera, online)
	}
}

// record goes on if the disk is full: the log holds the record in memory, and says so.
func (o *Dispatcher) record(record audit.Record) (seq uint64) {
	if o.options.Audit == nil {
		return 0
	}
	seq, _ = o.options.Audit.Append(record)
	if o.mqtt != nil {
		o.mqtt.forwarding.request()
	}
	return seq
}

func (o *Dispatcher) print(payload []byte) {
	if _, err := fmt.Fprintf(o.options.Stdout, "%s\n", payload); err != nil {
		o.printing.complain.Do(func() { slog.Error("cannot print events", "error", err) })
	}
}

func (o *Dispatcher) keepSnapshot(seq uint64, e event.Event, jpeg []byte) {
	if err := o.options.Audit.KeepSnapshot(seq, e, jpeg); err != nil {
		o.snapshots.complain.Do(func() { slog.Error("cannot store snapshots", "error", err) })
	}
}

// Stats counts since New.
type Stats struct {
	Published   uint64 // events that the broker acknowledged
	Undelivered uint64 // events that it did not acknowledge before they expired, or before Close
}

// Stats returns the counts so far.
func (o *Dispatcher) Stats() Stats {
	if o.mqtt == nil {
		return Stats{}
	}
	published := o.mqtt.published.Load()
	if o.open.Err() != nil {
		return Stats{published, o.emitted.Load() - published}
	}
	return Stats{published, o.mqtt.undelivered.Load() + o.mqtt.events.dropped.Load() + o.records.dropped.Load()}
}

// Flush waits until each event so far is stored, printed, and published or
// expired; and while the broker is connected, until it has all else too. Stats
// tells whether any expired. The error is ctx's.
func (o *Dispatcher) Flush(ctx context.Context) error {
	// Each stage is asked after the one that feeds it.
	for !o.records.idle() || !o.printing.idle() || !o.snapshots.idle() || o.mqtt != nil && !o.mqtt.idle() {
		select {
		case <-time.After(2 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("flushing the last events: %w", ctx.Err())
		}
	}
	return nil
}

// Close drops whatever is still on its way.
func (o *Dispatcher) Close() {
	o.stop()
	if o.mqtt != nil {
		<-o.mqtt.forwarding.ended // it notes how far it came, which the log must be open for
	}
}
