package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/publish"
)

// flushTimeout is how long the last events may hold up a stop.
const flushTimeout = 3 * time.Second

// outputs are the dispatcher and its destinations. A reload that changes none of their settings
// keeps them, so that the door is not seen to go offline.
type outputs struct {
	*publish.Dispatcher
	settings outputSettings
	broker   *broker.Client // nil without one
	audit    *audit.Log     // likewise
}

type outputSettings struct {
	dispatcher publish.Options
	broker     broker.Config
	audit      audit.Config
	recording  bool
}

func (d *daemon) openOutputs(c config.Config) error {
	settings := outputSettings{broker: c.Broker, audit: c.Audit, recording: c.Recording()}
	settings.dispatcher = publish.Options{
		Config: c.Events, Door: c.Door, Cameras: c.CameraNames(), HomeAssistant: c.HomeAssistant,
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
	if c.Broker.URL != "" {
		// The connection outlives the signal to stop, to take the last events.
		if o.broker, err = broker.Connect(context.Background(), c.Broker, c.Door); err != nil {
			return errors.Join(err, o.closeAudit())
		}
	}
	options := settings.dispatcher
	options.Version = d.Version
	options.Stdout = d.Stdout
	options.Audit = o.audit
	options.Broker = o.broker
	o.Dispatcher = publish.New(options)
	d.outputs = o
	return nil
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
