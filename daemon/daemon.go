// Package daemon runs a door: it takes each camera's frames through detection, recognition and
// the visits' logic, and hands what is decided to the outlet. Its sub-packages are the parts.
package daemon

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"facegate/daemon/config"
	"facegate/daemon/metrics"
	"facegate/daemon/visit"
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

// A daemon is what outlasts a reload.
type daemon struct {
	Options
	door     *visit.Door
	visits   map[string]*visit.Camera // by camera name
	pictures pictures
	metrics  *metrics.Metrics
	exit     *exit
	shift    atomic.Pointer[shift]
}

// Run returns when ctx ends or a video file does, after sending the last events.
func Run(ctx context.Context, options Options) error {
	d := &daemon{Options: options, visits: map[string]*visit.Camera{}}
	d.metrics = metrics.New(d.health)
	service := startService(func() bool { return d.health().Progressing })
	defer service.close()

	kit, err := d.load(ctx)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	d.door = visit.NewDoor(kit.config.Visits)
	if err := d.start(ctx, kit); err != nil {
		kit.close()
		return errors.Join(unlessStopped(ctx, err), d.closeExit())
	}
	service.ready()
	err = d.serve(ctx, service)
	service.stopping()

	last := d.shift.Load()
	last.stop()
	last.endVisits()
	last.kit.close()
	return errors.Join(err, d.closeExit())
}

// unlessStopped drops the error of work that was cut short by the signal to stop.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (d *daemon) serve(ctx context.Context, service *service) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-d.shift.Load().ended:
			return unlessStopped(ctx, err)
		case <-d.Reload:
			service.reloading()
			if err := d.reload(ctx); err != nil {
				return unlessStopped(ctx, err)
			}
			service.ready()
		}
	}
}

// reload changes over to what the files say now, or carries on as before. It fails only if neither can be done.
func (d *daemon) reload(ctx context.Context) error {
	old := d.shift.Load()
	refuse := func(err error) {
		d.metrics.CountReload(err)
		slog.Error("reload refused; carrying on as before", "error", err)
	}
	kit, err := d.loadReplacement(ctx, old.kit)
	if err != nil {
		refuse(err)
		return nil
	}
	old.stop()
	old.endVisits(kit.config.CameraNames()...)
	if err := d.start(ctx, kit); err != nil {
		kit.close()
		defer refuse(err)
		return d.start(ctx, old.kit)
	}
	old.kit.close()
	d.metrics.CountReload(nil)
	slog.Info("reloaded")
	return nil
}

func (d *daemon) health() metrics.Health {
	if s := d.shift.Load(); s != nil {
		return s.health()
	}
	return metrics.Health{Progressing: true}
}
