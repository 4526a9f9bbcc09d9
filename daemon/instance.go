package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"facegate/capture"
	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/daemon/fleet/console"
	"facegate/daemon/health"
	"facegate/daemon/keypad"
	"facegate/daemon/pipeline"
	"facegate/daemon/web"
	"facegate/detect"
	"facegate/internal/event"
	"facegate/internal/httpserve"
)

// An instance is everything that runs on one set of resources, from a start or reload to the next.
type instance struct {
	*persistent
	resources *resources
	outputs   *outputs
	follower  *fleet.Follower // nil outside a fleet
	guesses   *keypad.Guesses
	console   *console.Console // nil but on a fleet's publisher
	gallery   atomic.Pointer[pipeline.Gallery]
	cameras   []*camera

	// ended gets nil at the end of a video file, or what has broken a pipeline.
	ended   chan error
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

// A camera is an open source and its pipeline.
type camera struct {
	*pipeline.Pipeline
	name   string
	source capture.Source
	health atomic.Pointer[capture.Health]
}

func (d *daemon) start(ctx context.Context, r *resources) error {
	c := r.config
	if err := d.openOutputs(r); err != nil {
		return err
	}
	in := &instance{persistent: &d.persistent, resources: r, outputs: d.outputs}
	in.ended = make(chan error, len(c.Cameras))
	in.guesses = keypad.NewGuesses(c.DataDir)
	followPeople, err := in.openPeople()
	if err != nil {
		return err
	}
	ctx, in.cancel = context.WithCancel(ctx)
	for i, settings := range c.Cameras {
		if err := in.openCamera(ctx, settings, r.detectors[i]); err != nil {
			in.stop()
			return fmt.Errorf("camera %s: %w", settings.Name, err)
		}
	}
	d.door.Configure(c.Visits)
	d.instance.Store(in)
	slog.Info("ready", "door", c.Door, "cameras", len(c.Cameras), "people", len(in.people()))

	if c.Recording() {
		in.workers.Go(func() { in.ended <- in.runFile(ctx) })
		return nil
	}
	for _, camera := range in.cameras {
		in.workers.Go(func() { in.ended <- camera.RunCamera(ctx) })
	}
	in.workers.Go(func() { followPeople(ctx) })
	if in.outputs.broker != nil {
		in.workers.Go(func() { in.shareHealth(ctx, d.health) })
	}
	if in.console == nil {
		in.startVisitorInputs(ctx)
	}
	in.runOptional("the page", func() error { return web.Serve(ctx, c.Web, in.webDeps(d.health)) })
	in.runOptional("metrics", func() error { return httpserve.Run(ctx, c.Metrics.Listen, d.metrics.Handler()) })
	return nil
}

func (in *instance) webDeps(report func() health.Report) web.Deps {
	c := in.resources.config
	deps := web.Deps{
		Store:       in.resources.store,
		Cameras:     in,
		Setup:       in,
		Health:      report,
		EraseRecent: in.pictures.Erase,
		Sessions:    &in.sessions,
		Audit:       in.outputs.Change,
		AuditDir:    c.Audit.Dir,
		StateDir:    c.DataDir,
		ModelsDir:   c.Models,
		Door:        c.Door,
	}
	if in.console != nil {
		deps.Cameras = in.console
		deps.Setup = nil
		deps.Fleet = in.console
	}
	if in.outputs.lock.HasRelay() {
		deps.OpenLock = in.outputs.lock.Open
	}
	return deps
}

func (in *instance) openCamera(ctx context.Context, settings config.Camera, detector *detect.Detector) (err error) {
	c := &camera{name: settings.Name}
	c.health.Store(&capture.Health{})
	c.source, err = capture.Open(ctx, settings.Capture, func(state capture.Health) {
		c.health.Store(&state)
		in.outputs.CameraHealth(c.name, state.Online)
	})
	if err != nil {
		return err
	}
	if in.visits[c.name] == nil {
		in.visits[c.name] = in.door.NewCamera()
	}
	options := pipeline.Options{
		Camera:       c.name,
		Source:       c.source,
		Tracker:      detect.NewTracker(detector, settings.Zone),
		Gallery:      in.gallery.Load,
		Visits:       in.visits[c.name],
		RequestLight: in.outputs.lightRequester(c.name),
		Output:       in,
		Metrics:      in.metrics.Camera(c.name),
	}
	if in.resources.liveness != nil {
		options.Liveness = in.resources.liveness
	}
	// A recording has no page to show pictures on.
	if !in.resources.config.Recording() || in.outputs.WantsPicture(event.Unknown) {
		options.Pictures = &in.pictures
	}
	c.Pipeline = pipeline.New(options)
	in.cameras = append(in.cameras, c)
	return nil
}

func (in *instance) runFile(ctx context.Context) error {
	if in.outputs.broker != nil {
		slog.Info("waiting for the broker")
		if err := in.outputs.broker.WaitConnected(ctx); err != nil {
			return fmt.Errorf("stopped while waiting for the broker: %w", err)
		}
	}
	return in.cameras[0].RunFile(ctx, in.outputs.Flush)
}

// runOptional runs a server that the door can do without.
func (in *instance) runOptional(name string, serve func() error) {
	in.workers.Go(func() {
		if err := serve(); err != nil {
			slog.Error("running without "+name, "error", err)
		}
	})
}

// Emit implements pipeline.Output.
func (in *instance) Emit(e event.Event, picture []byte) {
	e.Time = in.WallClock()
	e = in.outputs.Emit(e, picture)
	in.outputs.lock.Consume(e)
	in.metrics.CountEvent(e)
}

// Alert implements pipeline.Output.
func (in *instance) Alert(alert event.Alert) {
	alert.Time = in.WallClock()
	in.outputs.Alert(alert)
	in.metrics.CountAlert()
}

// stop leaves visits open, for the next instance to continue. It may be called again.
func (in *instance) stop() {
	in.cancel()
	in.workers.Wait()
	for _, camera := range in.cameras {
		_ = camera.source.Close() // nothing was written to it
	}
}

// endVisits decides the open visits of an instance that has stopped, except those of the named cameras.
func (in *instance) endVisits(except ...string) {
	for _, camera := range in.cameras {
		if !slices.Contains(except, camera.name) {
			camera.EndVisits()
		}
	}
}
