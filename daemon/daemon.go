// Package daemon runs a door: it starts, reloads and stops the parts that its sub-packages hold.
package daemon

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"facegate/daemon/config"
	"facegate/daemon/metrics"
	"facegate/daemon/pipeline"
	"facegate/daemon/visit"
	"facegate/daemon/web/login"
	"facegate/internal/wake"
)

// Options are what the command line gives the daemon.
type Options struct {
	Flags   config.Flags
	Version string
	Stdout  io.Writer
	// WallClock dates events and applies access rules. Nothing else depends on it.
	WallClock func() time.Time
	// Reload makes the daemon read its config and every other file again.
	Reload <-chan os.Signal
}

// A daemon replaces its instance on each reload.
type daemon struct {
	persistent
	outputs       *outputs
	instance      atomic.Pointer[instance]
	reloadRefused atomic.Bool
}

// persistent is the state that outlasts a reload.
type persistent struct {
	Options
	door     *visit.Door
	visits   map[string]*visit.Camera // by camera name
	pictures pipeline.Pictures
	sessions login.Sessions
	metrics  *metrics.Metrics

	setupMutex   sync.Mutex // guards the file of camera set-ups
	setupChanged wake.Signal
}

// Run returns when ctx ends or a video file does, after sending the last events.
func Run(ctx context.Context, options Options) error {
	d := &daemon{persistent: persistent{Options: options, visits: map[string]*visit.Camera{}}}
	d.setupChanged = wake.New()
	d.metrics = metrics.New(d.health)
	notifier := startNotifier(func() bool { return d.health().Progressing })
	defer notifier.close()

	resources, err := d.load(ctx)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	d.door = visit.NewDoor(resources.config.Visits)
	if err := d.start(ctx, resources); err != nil {
		resources.close()
		return errors.Join(unlessStopped(ctx, err), d.closeOutputs())
	}
	notifier.ready()
	err = d.serve(ctx, notifier)
	notifier.stopping()

	last := d.instance.Load()
	last.stop()
	last.endVisits()
	last.resources.close()
	return errors.Join(err, d.closeOutputs())
}

// unlessStopped drops the error of work that was cut short by the signal to stop.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (d *daemon) serve(ctx context.Context, notifier *notifier) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-d.instance.Load().ended:
			return unlessStopped(ctx, err)
		case <-d.Reload:
		case <-d.setupChanged:
		}
		notifier.reloading()
		if err := d.reload(ctx); err != nil {
			return unlessStopped(ctx, err)
		}
		notifier.ready()
	}
}

// reload changes over to what the files say now, or carries on as before. It fails only if neither can be done.
func (d *daemon) reload(ctx context.Context) error {
	old := d.instance.Load()
	refuse := func(err error) {
		d.metrics.CountReload(err)
		d.reloadRefused.Store(true)
		slog.Error("reload refused; carrying on as before", "error", err)
	}
	resources, err := d.loadReplacement(ctx, old.resources)
	if err != nil {
		refuse(err)
		return nil
	}
	old.stop()
	old.endVisits(resources.config.CameraNames()...)
	if err := d.start(ctx, resources); err != nil {
		resources.close()
		defer refuse(err)
		return d.start(ctx, old.resources)
	}
	old.resources.close()
	d.metrics.CountReload(nil)
	d.reloadRefused.Store(false)
	slog.Info("reloaded")
	return nil
}
