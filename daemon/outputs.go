package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"golang.org/x/time/rate"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/lock"
	"facegate/daemon/publish"
	"facegate/daemon/relay"
)

const (
	// flushTimeout is how long the last events may hold up a stop.
	flushTimeout = 3 * time.Second
	lightTimeout = 3 * time.Second
)

// outputs are the dispatcher, its destinations and the relays. A reload that changes none of their settings
// keeps them, so that the door is not seen to go offline.
type outputs struct {
	*publish.Dispatcher
	settings outputSettings
	broker   *broker.Client // nil without one
	audit    *audit.Log     // likewise
	lock     *lock.Lock
	light    *relay.Pulser // nil without one
}

type outputSettings struct {
	dispatcher publish.Options
	broker     broker.Config
	audit      audit.Config
	lock       lock.Config
	light      relay.Config
	recording  bool
	publisher  bool
}

func (d *daemon) openOutputs(r *resources) error {
	c := r.config
	settings := outputSettings{broker: c.Broker, audit: c.Audit, lock: c.Lock, light: c.Light, recording: c.Recording()}
	settings.publisher = c.Fleet.Publisher
	settings.dispatcher = publish.Options{
		Config: c.Events, Door: c.Door, Cameras: c.CameraNames(), HomeAssistant: c.HomeAssistant,
		SigningKey: r.signingKey, HasLock: c.Lock.Relay.Enabled(), HasContact: c.Lock.DoorContact != "",
	}
	if d.outputs != nil && reflect.DeepEqual(d.outputs.settings, settings) &&
		(d.outputs.audit != nil || c.Audit.Dir == "") {
		return nil
	}
	if err := d.closeOutputs(); err != nil {
		slog.Warn("closing the old connection and audit log", "error", err)
	}

	o := &outputs{settings: settings}
	var err error
	if o.audit, err = openAudit(c); err != nil {
		return err
	}
	door := c.Door
	if c.Fleet.Publisher {
		door = "" // it has no status topic, and publishes no events
	}
	if c.Broker.URL != "" {
		// The connection outlives the signal to stop, to take the last events.
		if o.broker, err = broker.Connect(context.Background(), c.Broker, door); err != nil {
			return errors.Join(err, o.closeAudit())
		}
	}
	options := settings.dispatcher
	options.Version = d.Version
	options.Stdout = d.Stdout
	options.Audit = o.audit
	if door != "" {
		options.Broker = o.broker
	}
	o.Dispatcher = publish.New(options)
	o.startRelays()
	d.outputs = o
	return nil
}

func (o *outputs) startRelays() {
	if err := lock.Note(o.settings.lock.Relay); err != nil {
		slog.Warn("after a crash, the lock will be shut as the config file then says", "error", err)
	}
	o.lock = lock.Start(o.settings.lock, o.Dispatcher)
	if light := o.settings.light; light.Enabled() {
		o.light = relay.Start(relay.New(light), light.Pulse, func(bool) {})
	}
}

// lightRequester returns what a camera's pipeline calls for as long as it needs light.
func (o *outputs) lightRequester(camera string) func() {
	renewal := rate.Sometimes{Interval: o.settings.light.Pulse / 2}
	return func() { renewal.Do(func() { o.requestLight(camera) }) }
}

// requestLight asks both the broker and the door's own lamp.
func (o *outputs) requestLight(camera string) {
	o.RequestLight(camera, o.settings.light.Pulse)
	if o.light == nil {
		return
	}
	o.light.Pulse(time.Now().Add(lightTimeout), func(err error) {
		if err != nil {
			slog.Error("the light did not come on", "error", err)
		}
	})
}

// openAudit does not let a full or failing disk lock everybody out.
// It does refuse to be a second daemon for one configured door.
func openAudit(c config.Config) (*audit.Log, error) {
	if c.Audit.Dir == "" {
		return nil, nil
	}
	log, err := audit.Open(c.Audit)
	switch {
	case errors.Is(err, audit.ErrInUse) && c.File != "":
		return nil, fmt.Errorf("%w; stop it, or give this one a data_dir of its own", err)
	case err != nil:
		slog.Error("running without an audit log until the next reload", "error", err)
	}
	return log, nil
}

func (d *daemon) closeOutputs() error {
	o := d.outputs
	if o == nil {
		return nil
	}
	d.outputs = nil
	o.lock.Close()
	if o.light != nil {
		o.light.Close()
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := o.Flush(ctx); err != nil {
		slog.Warn("stopping before the broker has everything", "error", err)
	}
	o.Close()
	if o.broker != nil {
		o.broker.Close()
	}
	// A door has its audit log for that. A recording has only its exit status.
	if lost := o.Stats().Undelivered; o.settings.recording && lost > 0 {
		return fmt.Errorf("the broker did not take %d of the events", lost)
	}
	return o.closeAudit()
}

func (o *outputs) closeAudit() error {
	if o.audit == nil {
		return nil
	}
	if err := o.audit.Close(); err != nil {
		return fmt.Errorf("audit log: %w", err)
	}
	return nil
}
