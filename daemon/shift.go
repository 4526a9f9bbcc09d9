package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"facegate/daemon/fleet"
	"facegate/daemon/metrics"
	"facegate/daemon/web"
	"facegate/internal/people/access"
	"facegate/models"
)

// A shift is everything that runs on one kit, from a start or reload to the next.
type shift struct {
	daemon    *daemon
	kit       *kit
	exit      *exit
	fleet     *fleet.Follower // nil outside a fleet
	roster    atomic.Pointer[roster]
	pipelines []*pipeline

	// ended gets nil at the end of a video file, or what has broken a pipeline.
	ended   chan error
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

func (d *daemon) start(ctx context.Context, k *kit) error {
	c := k.config
	if err := d.openExit(c); err != nil {
		return err
	}
	s := &shift{daemon: d, kit: k, exit: d.exit, ended: make(chan error, len(c.Cameras))}
	followPeople, err := s.openPeople()
	if err != nil {
		return err
	}
	ctx, s.cancel = context.WithCancel(ctx)
	for i, camera := range c.Cameras {
		p, err := s.newPipeline(ctx, camera, k.eyes[i])
		if err != nil {
			s.stop()
			return fmt.Errorf("camera %s: %w", camera.Name, err)
		}
		s.pipelines = append(s.pipelines, p)
	}
	d.door.Configure(c.Visits)
	d.shift.Store(s)
	slog.Info("ready", "door", c.Door, "cameras", len(c.Cameras), "people", len(s.roster.Load().model.People))

	if c.Recording() {
		s.workers.Go(func() { s.ended <- s.pipelines[0].play(ctx) })
		return nil
	}
	for _, p := range s.pipelines {
		s.workers.Go(func() { s.ended <- p.watch(ctx) })
	}
	s.workers.Go(func() { followPeople(ctx) })
	s.offer("the page", func() error {
		return web.Serve(ctx, c.Web, web.Deps{
			Store: k.library, Cameras: s, AuditDir: c.Audit.Dir, StateDir: c.DataDir, ModelsDir: c.Models, Door: c.Door,
		})
	})
	s.offer("metrics", func() error { return d.metrics.Serve(ctx, c.Metrics) })
	return nil
}

// openPeople sets the first roster, and returns what keeps it up to date.
func (s *shift) openPeople() (follow func(context.Context), err error) {
	c, library := s.kit.config, s.kit.library
	if library != nil {
		s.enrol(library.Model())
		return func(ctx context.Context) { library.Watch(ctx, s.enrol) }, nil
	}
	if s.fleet, err = fleet.NewFollower(c.Fleet, s.exit.broker, c.Door, c.DataDir, s.enrol); err != nil {
		return nil, err
	}
	s.enrol(cmp.Or(s.fleet.Model(), &models.Model{}))
	return s.fleet.Run, nil
}

// offer runs a service that the door can do without.
func (s *shift) offer(what string, serve func() error) {
	s.workers.Go(func() {
		if err := serve(); err != nil {
			slog.Error("running without "+what, "error", err)
		}
	})
}

// enrol makes the model's people the ones who are recognised from the next frame on.
func (s *shift) enrol(model *models.Model) {
	old := s.roster.Load()
	if old != nil && old.model == model {
		return
	}
	if s.roster.Store(newRoster(model)); old != nil {
		slog.Info("the gallery has changed", "people", len(model.People))
	}
	enrolled := make(map[string]bool, len(model.People))
	for i := range model.People {
		enrolled[model.People[i].ID] = true
	}
	s.daemon.pictures.keepOnly(func(person string) bool { return enrolled[person] })
	if old == nil || s.exit.audit == nil {
		return
	}
	// People also leave by a deleted folder or a fleet's new model, and their snapshots go with them.
	for i := range old.model.People {
		if id := old.model.People[i].ID; !enrolled[id] {
			if err := s.exit.audit.Forget(id); err != nil {
				slog.Error("cannot erase a removed person's snapshots", "person", id, "error", err)
			}
		}
	}
}

// refusal says why a recognised person may not pass, and is empty if they may.
func (s *shift) refusal(person *models.Person) string {
	now, clockSet := s.daemon.WallClock(), access.ClockSet()
	if s.fleet != nil {
		return s.fleet.Refusal(person.ID, now, clockSet)
	}
	return person.Rules.Refusal(now, clockSet, s.kit.config.Door)
}

// stop leaves visits open, for the next shift to carry on with. It may be called again.
func (s *shift) stop() {
	s.cancel()
	s.workers.Wait()
	for _, p := range s.pipelines {
		_ = p.source.Close() // nothing was written to it
	}
}

// endVisits decides the open visits of a shift that has stopped, but for those of the cameras that carry on.
func (s *shift) endVisits(carryOn ...string) {
	for _, p := range s.pipelines {
		if !slices.Contains(carryOn, p.name) {
			p.endVisits()
		}
	}
}

func (s *shift) health() metrics.Health {
	health := metrics.Health{Progressing: true, Cameras: map[string]bool{}, People: len(s.roster.Load().model.People)}
	for _, p := range s.pipelines {
		health.Cameras[p.name] = p.online.Load()
		health.Progressing = health.Progressing && p.progressing()
	}
	if s.exit.broker != nil {
		health.Broker = new(s.exit.broker.Connected())
	}
	health.AuditFailing = s.kit.config.Audit.Dir != "" && (s.exit.audit == nil || s.exit.audit.Fault() != nil)
	health.Undelivered = s.exit.Stats().Undelivered
	return health
}
