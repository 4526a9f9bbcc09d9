// Package publish holds the daemon's outputs. It sends each event to the audit log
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
	"facegate/internal/wake"
)

// Options are a dispatcher's settings and destinations. Any destination may be nil.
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
	group   *group
	stop    context.CancelFunc
	emitted atomic.Uint64

	records, printing, snapshots *queue
	mqtt                         *publisher // nil without a broker
}

// New starts a dispatcher. To end it, call Flush and Close, and then close the
// broker and the audit log, which stay the caller's.
func New(options Options) *Dispatcher {
	options.Config = cmp.Or(options.Config, DefaultConfig())
	ctx, stop := context.WithCancel(context.Background())
	g := &group{ctx: ctx, progress: wake.New()}
	d := &Dispatcher{
		options: options, group: g, stop: stop,
		records: g.startQueue("audit log"), printing: g.startQueue("stdout"), snapshots: g.startQueue("snapshots"),
	}
	if options.Broker != nil {
		d.mqtt = startPublisher(g, options)
	}
	return d
}

// WantsPicture reports whether Emit has any use for a picture of such an event.
func (d *Dispatcher) WantsPicture(kind event.Type) bool {
	return d.mqtt != nil && d.options.HomeAssistant.Picture ||
		d.options.Audit != nil && d.options.Audit.WantsSnapshot(kind)
}

// Emit sends an event on its way, and returns it as sent: with Door and Expires
// set, and ID and Time too unless they were. It keeps jpeg, which may be nil.
func (d *Dispatcher) Emit(e event.Event, jpeg []byte) event.Event {
	now := time.Now()
	e.ID = cmp.Or(e.ID, event.NewID())
	e.Time = cmp.Or(e.Time, now)
	e.Door = d.options.Door
	e.Expires = now.Add(d.options.Config.ExpiresAfter)
	e = failClosed(e)
	d.emitted.Add(1)
	if !d.WantsPicture(e.Type) {
		jpeg = nil
	}
	d.records.add(func() {
		seq := d.record(audit.Record{Event: &e})
		payload, err := json.Marshal(e)
		if err != nil {
			slog.Error("cannot encode an event", "error", err)
			return
		}
		if d.mqtt != nil {
			d.mqtt.event(e, payload, jpeg)
		}
		if d.options.Stdout != nil {
			d.printing.add(func() { d.print(payload) })
		}
		if d.options.Audit != nil {
			d.snapshots.add(func() { d.keepSnapshot(seq, e, jpeg) })
		}
	})
	return e
}

// failClosed holds every event to the contract, whatever built it: only a known
// event has a person, and only one with no reason against it is granted.
func failClosed(e event.Event) event.Event {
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
func (d *Dispatcher) Alert(a event.Alert) {
	a.ID = cmp.Or(a.ID, event.NewID())
	a.Time = cmp.Or(a.Time, time.Now())
	a.Door = d.options.Door
	a.Type = cmp.Or(a.Type, event.RepeatedRefusals)
	d.records.add(func() {
		d.record(audit.Record{Alert: &a})
		if d.mqtt != nil {
			d.mqtt.alert(a)
		}
	})
}

// CameraHealth publishes a camera's state, now and on each new connection.
func (d *Dispatcher) CameraHealth(camera string, online bool) {
	if d.mqtt != nil {
		d.mqtt.camera(camera, online)
	}
}

// record goes on if the disk is full: the log holds the record in memory, and says so.
func (d *Dispatcher) record(record audit.Record) (seq uint64) {
	if d.options.Audit == nil {
		return 0
	}
	seq, _ = d.options.Audit.Append(record)
	if d.mqtt != nil {
		d.mqtt.forwarding.request()
	}
	return seq
}

func (d *Dispatcher) print(payload []byte) {
	if _, err := fmt.Fprintf(d.options.Stdout, "%s\n", payload); err != nil {
		d.printing.logLimit.Do(func() { slog.Error("cannot print events", "error", err) })
	}
}

func (d *Dispatcher) keepSnapshot(seq uint64, e event.Event, jpeg []byte) {
	if err := d.options.Audit.KeepSnapshot(seq, e, jpeg); err != nil {
		d.snapshots.logLimit.Do(func() { slog.Error("cannot store snapshots", "error", err) })
	}
}

// Stats counts since New.
type Stats struct {
	Published   uint64 // events that the broker acknowledged
	Undelivered uint64 // events that it did not acknowledge before they expired, or before Close
}

// Stats returns the counts so far.
func (d *Dispatcher) Stats() Stats {
	if d.mqtt == nil {
		return Stats{}
	}
	published := d.mqtt.published.Load()
	if d.group.ctx.Err() != nil {
		return Stats{Published: published, Undelivered: d.emitted.Load() - published}
	}
	dropped := d.mqtt.events.dropped.Load() + d.records.dropped.Load()
	return Stats{Published: published, Undelivered: d.mqtt.undelivered.Load() + dropped}
}

// Flush waits until each event so far is stored, printed, and published or
// expired; and while the broker is connected, until it has all else too. Stats
// tells whether any expired. The error is ctx's.
func (d *Dispatcher) Flush(ctx context.Context) error {
	defer d.group.progress.Send() // for a concurrent Flush
	// Each stage is checked after the one that feeds it.
	for !d.records.idle() || !d.printing.idle() || !d.snapshots.idle() || d.mqtt != nil && !d.mqtt.idle() {
		select {
		case <-d.group.progress:
		case <-ctx.Done():
			return fmt.Errorf("flushing the last events: %w", ctx.Err())
		}
	}
	return nil
}

// Close drops what is still queued, and waits for the dispatcher's goroutines. A write to a stalled
// pipe, disk or broker cannot be interrupted, so it waits no longer than closeTimeout.
func (d *Dispatcher) Close() {
	const closeTimeout = 2 * time.Second
	d.stop()
	joined := make(chan struct{})
	go func() {
		d.group.Wait()
		close(joined)
	}()
	select {
	case <-joined:
	case <-time.After(closeTimeout):
		slog.Warn("stopping while a destination of events is stalled")
	}
}
