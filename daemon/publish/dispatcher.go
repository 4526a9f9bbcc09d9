// Package publish holds the daemon's outputs. It sends each event to the audit log,
// standard output, the event topic and Home Assistant.
package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/health"
	"facegate/daemon/homeassistant"
	"facegate/internal/event"
	"facegate/internal/signature"
	"facegate/internal/wake"
)

// Options are a dispatcher's settings and destinations. Any destination may be nil.
type Options struct {
	Config              Config
	Door                string
	Cameras             []string // offline until CameraHealth says otherwise
	HomeAssistant       homeassistant.Config
	Version             string        // shown in Home Assistant
	HasLock, HasContact bool          // likewise
	SigningKey          signature.Key // may be empty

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

	emitting sync.Mutex // keeps events in one order everywhere

	printing, snapshots *queue
	mqtt                *publisher // nil without a broker
}

// New starts a dispatcher. To end it, call Flush and Close, and then close the
// broker and the audit log, which stay the caller's.
func New(options Options) *Dispatcher {
	options.Config = cmp.Or(options.Config, DefaultConfig())
	ctx, stop := context.WithCancel(context.Background())
	g := &group{ctx: ctx, progress: wake.New()}
	d := &Dispatcher{
		options: options, group: g, stop: stop,
		printing: g.startQueue("stdout"), snapshots: g.startQueue("snapshots"),
	}
	if options.Broker != nil {
		d.mqtt = startPublisher(g, options)
	}
	return d
}

// WantsPicture reports whether Emit has any use for a picture.
func (d *Dispatcher) WantsPicture(event.Type) bool {
	return d.mqtt != nil && d.options.HomeAssistant.Picture ||
		d.options.Audit != nil && d.options.Audit.WantsSnapshots()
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
	payload, err := json.Marshal(e)
	if err != nil {
		slog.Error("cannot encode an event", "error", err)
		return e
	}
	payload = d.options.SigningKey.Sign(payload)
	record := audit.Record{Event: &e}
	if d.mqtt != nil {
		record.Delivery = audit.Unconfirmed
	}
	d.emitting.Lock()
	defer d.emitting.Unlock()
	seq := d.record(record)
	recorded := func() { d.awaitRecord(now) }
	if d.mqtt != nil {
		d.mqtt.event(seq, e, payload, jpeg, recorded)
	}
	if d.options.Stdout != nil {
		d.printing.add(func() {
			recorded()
			d.print(payload)
		})
	}
	if d.options.Audit != nil {
		d.snapshots.add(func() { d.keepSnapshot(seq, e, jpeg) })
	}
	return e
}

// awaitRecord gives a working disk the moment that it needs, so that a crash leaves no published
// event out of the log. A stalled disk costs an event no more than that moment.
func (d *Dispatcher) awaitRecord(emitted time.Time) {
	const headStart = 25 * time.Millisecond
	if d.options.Audit != nil {
		ctx, cancel := context.WithDeadline(d.group.ctx, emitted.Add(headStart))
		defer cancel()
		_ = d.options.Audit.Flush(ctx)
	}
}

// Forget erases the snapshots that are filed under a removed person, those still queued included,
// and takes their name and picture off Home Assistant's entities.
func (d *Dispatcher) Forget(personID string) {
	if d.mqtt != nil {
		d.mqtt.forget(personID)
	}
	if d.options.Audit != nil {
		d.snapshots.add(func() {
			if err := d.options.Audit.Forget(personID); err != nil {
				slog.Error("cannot erase a removed person's snapshots", "person", personID, "error", err)
			}
		})
	}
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
	d.record(audit.Record{Alert: &a})
	if d.mqtt != nil {
		d.mqtt.alert(a)
	}
}

// Change sends an operator's change to the audit log.
func (d *Dispatcher) Change(c event.Change) {
	d.record(audit.Record{Change: new(c.Stamped(d.options.Door))})
}

// Health shows the door's problems in Home Assistant. It sends only changes.
func (d *Dispatcher) Health(report health.Report) {
	if d.mqtt != nil && d.mqtt.device != nil {
		d.mqtt.state.set(d.mqtt.device.Health(report))
	}
}

// CameraHealth publishes a camera's state, now and on each new connection.
func (d *Dispatcher) CameraHealth(camera string, online bool) {
	if d.mqtt != nil {
		d.mqtt.camera(camera, online)
	}
}

// record does not wait for the disk. The log holds the record in memory meanwhile, and reports a fault.
func (d *Dispatcher) record(record audit.Record) (seq uint64) {
	if d.options.Audit == nil {
		return 0
	}
	seq, err := d.options.Audit.Add(record)
	if err != nil {
		slog.Error("cannot encode an audit record", "error", err)
	}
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
	Published   uint64 // events that the broker took
	Undelivered uint64 // events that it dropped, or did not acknowledge before they expired or before Close
}

// Stats returns the counts so far.
func (d *Dispatcher) Stats() Stats {
	if d.mqtt == nil {
		return Stats{}
	}
	dropped := d.mqtt.dropped.Load()
	published := d.mqtt.acknowledged.Load() - dropped
	if d.group.ctx.Err() != nil {
		return Stats{Published: published, Undelivered: d.emitted.Load() - published}
	}
	return Stats{Published: published, Undelivered: d.mqtt.unacknowledged.Load() + dropped}
}

// Flush waits until each event so far is stored, printed, and published or
// expired; and while the broker is connected, until it has all else too. Stats
// tells whether any expired. The error is ctx's.
func (d *Dispatcher) Flush(ctx context.Context) error {
	defer d.group.progress.Send() // for a concurrent Flush
	for !d.printing.idle() || !d.snapshots.idle() || d.mqtt != nil && !d.mqtt.idle() {
		select {
		case <-d.group.progress:
		case <-ctx.Done():
			return fmt.Errorf("flushing the last events: %w", ctx.Err())
		}
	}
	if d.options.Audit != nil {
		return d.options.Audit.Flush(ctx)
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
