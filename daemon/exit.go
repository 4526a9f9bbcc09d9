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

// lastFlush is how long the last events may hold up a stop.
const lastFlush = 3 * time.Second

// An exit is the outlet with its destinations. A reload that changes none of their settings
// keeps it, so that the door is not seen to go offline.
type exit struct {
	*publish.Dispatcher
	settings exitSettings
	broker   *broker.Client // nil without one
	audit    *audit.Log     // likewise
}

type exitSettings struct {
	outlet    publish.Options
	broker    broker.Config
	audit     audit.Config
	recording bool
}

func (d *daemon) openExit(c config.Config) error {
	settings := exitSettings{broker: c.Broker, audit: c.Audit, recording: c.Recording(), outlet: publish.Options{
		Config: c.Events, Door: c.Door, Cameras: c.CameraNames(), HomeAssistant: c.HomeAssistant,
	}}
	if d.exit != nil && reflect.DeepEqual(d.exit.settings, settings) && (d.exit.audit != nil || c.Audit.Dir == "") {
		return nil
	}
	if err := d.closeExit(); err != nil {
		slog.Warn("closing the old connection and audit log", "error", err)
	}

	e := &exit{settings: settings}
	var err error
	if e.audit, err = openAudit(c); err != nil {
		return err
	}
	if c.Broker.URL != "" {
		// The connection outlives the signal to stop, to take the last events.
		if e.broker, err = broker.Connect(context.Background(), c.Broker, c.Door); err != nil {
			return errors.Join(err, e.closeAudit())
		}
	}
	options := settings.outlet
	options.Version, options.Stdout, options.Audit, options.Broker = d.Version, d.Stdout, e.audit, e.broker
	e.Dispatcher, d.exit = publish.New(options), e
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

func (d *daemon) closeExit() error {
	e := d.exit
	if e == nil {
		return nil
	}
	d.exit = nil
	ctx, cancel := context.WithTimeout(context.Background(), lastFlush)
	defer cancel()
	if err := e.Flush(ctx); err != nil {
		slog.Warn("stopping before the broker has everything", "error", err)
	}
	e.Close()
	if e.broker != nil {
		e.broker.Close()
	}
	// A door has its audit log for that. A recording has only its exit status.
	if lost := e.Stats().Undelivered; e.settings.recording && lost > 0 {
		return fmt.Errorf("the broker did not take %d of the events", lost)
	}
	return e.closeAudit()
}

func (e *exit) closeAudit() error {
	if e.audit == nil {
		return nil
	}
	if err := e.audit.Close(); err != nil {
		return fmt.Errorf("audit log: %w", err)
	}
	return nil
}
