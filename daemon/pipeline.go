package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"facegate/capture"
	"facegate/daemon/config"
	"facegate/daemon/metrics"
	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/internal/event"
)

// Frames a few hundredths of a second apart say the same, so most are decoded and no more. The gaps
// are a little under 1/10 and 1/4 s, so that a frame whose time is rounded down is not passed over.
const (
	eagerGap = 95 * time.Millisecond
	usualGap = 245 * time.Millisecond
)

const (
	// tick is how often a pipeline without frames ends visits and shows that it is alive.
	tick       = 500 * time.Millisecond
	stuckAfter = 15 * time.Second
)

// A pipeline takes one camera's frames from capture to the outlet, on one goroutine.
type pipeline struct {
	eyes
	shift   *shift
	name    string
	source  capture.Source
	tracker *detect.Tracker
	visits  *visit.Camera
	metrics metrics.Camera
	viewers viewers

	online atomic.Bool
	beat   atomic.Int64 // capture.Now at the last turn of the loop

	now, next time.Duration // of the last frame, and the earliest of the next
	judge     judge
	sightings []visit.Observation
	complain  rate.Sometimes
}

func (s *shift) newPipeline(ctx context.Context, camera config.Camera, e eyes) (p *pipeline, err error) {
	d := s.daemon
	if d.visits[camera.Name] == nil {
		d.visits[camera.Name] = d.door.NewCamera()
	}
	p = &pipeline{
		eyes: e, shift: s, name: camera.Name,
		tracker:  detect.NewTracker(e.detector, camera.Zone),
		visits:   d.visits[camera.Name],
		metrics:  d.metrics.Camera(camera.Name),
		now:      capture.Now(),
		complain: rate.Sometimes{Interval: time.Minute},
	}
	p.judge.pipeline = p
	p.beat.Store(int64(capture.Now()))
	p.source, err = capture.Open(ctx, camera.Capture, func(online bool) {
		p.online.Store(online)
		s.exit.CameraHealth(camera.Name, online)
	})
	return p, err
}

func (p *pipeline) progressing() bool { return capture.Now()-time.Duration(p.beat.Load()) < stuckAfter }

// watch follows a camera until ctx ends.
func (p *pipeline) watch(ctx context.Context) error {
	for {
		p.beat.Store(int64(capture.Now()))
		wait, cancel := context.WithTimeout(ctx, tick)
		frame, err := p.source.Next(wait, p.next)
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, context.DeadlineExceeded):
			p.now = capture.Now()
			p.announce(p.visits.Observe(p.now, nil, nil))
		case err != nil:
			return fmt.Errorf("camera %s: %w", p.name, err)
		default:
			p.examine(frame)
		}
	}
}

// play reads a video file to its end. Unlike a camera it can wait, so it never runs ahead of the broker.
func (p *pipeline) play(ctx context.Context) error {
	exit := p.shift.exit
	if exit.broker != nil {
		slog.Info("waiting for the broker")
		if err := exit.broker.WaitConnected(ctx); err != nil {
			return fmt.Errorf("stopped while waiting for the broker: %w", err)
		}
	}
	for {
		p.beat.Store(int64(capture.Now()))
		frame, err := p.source.Next(ctx, p.next)
		if errors.Is(err, io.EOF) {
			p.endVisits()
			return exit.Flush(ctx)
		}
		if err == nil && p.examine(frame) > 0 {
			err = exit.Flush(ctx)
		}
		if err != nil {
			return err
		}
	}
}

func (p *pipeline) endVisits() { p.announce(p.visits.Close(p.now)) }

// examine returns how many events the frame gave.
func (p *pipeline) examine(frame capture.Frame) int {
	start := time.Now()
	defer p.metrics.Frame.Since(start)
	p.metrics.Frames.Inc()
	tracks, err := p.tracker.Update(frame.Image, frame.At)
	p.metrics.Detect.Since(start)
	if err != nil {
		p.fail(err)
	}

	p.judge.roster, p.judge.frame = p.shift.roster.Load(), frame.Image
	p.sightings = p.sightings[:0]
	for i := range tracks {
		p.sightings = append(p.sightings, p.sight(&tracks[i]))
	}
	outcome := p.visits.Observe(frame.At, p.sightings, &p.judge)
	p.keepPictures(frame.Image, outcome.Faces)
	p.announce(outcome)
	watched := p.show(frame.Image, outcome.Faces)

	p.now, p.next = frame.At, frame.At+usualGap
	if watched || p.visits.Eager() {
		p.next = frame.At + eagerGap
	}
	return len(outcome.Events)
}

func (p *pipeline) sight(track *detect.Track) visit.Observation {
	s := visit.Observation{Track: track.ID, Box: track.Box, Flaw: string(track.Flaw)}
	if s.Flaw == "" {
		defer p.metrics.Recognise.Since(time.Now())
		s.Match = p.judge.gallery.Match(track.Crop)
	}
	return s
}

func (p *pipeline) announce(outcome *visit.Outcome) {
	d := p.shift.daemon
	for _, e := range outcome.Events {
		e.Camera, e.Time = p.name, d.WallClock()
		d.metrics.CountEvent(p.shift.exit.Emit(e, d.pictures.claim(e)))
	}
	for _, alert := range outcome.Alerts {
		slog.Warn("repeated refusals; the door is stricter for a while", "visits", alert.Visits, "for", alert.Lasts)
		p.shift.exit.Alert(event.Alert{Time: d.WallClock(), Camera: p.name, Visits: alert.Visits, Seconds: int(alert.Within.Seconds())})
		d.metrics.CountAlert()
	}
}

// fail counts an error that may come with every frame, and logs it now and then.
func (p *pipeline) fail(err error) {
	p.metrics.Errors.Inc()
	p.complain.Do(func() { slog.Error("cannot process frames", "camera", p.name, "error", err) })
}
