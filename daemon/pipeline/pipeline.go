// Package pipeline takes one camera's frames through tracking, recognition and the visit logic,
// and hands the decisions to an Output.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"gocv.io/x/gocv"
	"golang.org/x/time/rate"

	"facegate/capture"
	"facegate/daemon/metrics"
	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
)

// Consecutive frames are nearly equal, so most are skipped. The intervals are a little under 1/10 and 1/4 s,
// so that a frame whose time is rounded down is not skipped too.
const (
	fastInterval = 95 * time.Millisecond
	slowInterval = 245 * time.Millisecond
	// warmUpInterval skips no frame of a usual camera.
	warmUpInterval = 15 * time.Millisecond
)

const (
	// idleTick is how often a pipeline without frames ends visits and records its progress.
	idleTick   = 500 * time.Millisecond
	stuckAfter = 15 * time.Second
)

// A Source yields frames, as capture.Source does.
type Source interface {
	Next(ctx context.Context, notBefore time.Duration) (capture.Frame, error)
	Refresh()
}

// A Tracker finds the faces in successive frames, as detect.Tracker does.
type Tracker interface {
	Framing() detect.Framing
	Update(img gocv.Mat, at time.Duration) ([]detect.Track, error)
}

// A LivenessChecker tells live faces from pictures, as liveness.Checker does.
type LivenessChecker interface {
	Assess(img gocv.Mat, box image.Rectangle) verdict.Result
}

// An Output receives the decisions. Events and alerts have their camera, and lack their id, times and door.
type Output interface {
	// Emit takes an event with the JPEG picture of its visit, or nil.
	Emit(e event.Event, picture []byte)
	Alert(alert event.Alert)
}

// Options are the parts of a pipeline. The caller opens and closes them.
type Options struct {
	Camera   string
	Source   Source
	Tracker  Tracker
	Liveness LivenessChecker // unused if the check is off
	// Gallery returns the people who are enrolled now. It is called once a frame.
	Gallery func() *Gallery
	// Visits may be handed from a stopped pipeline to its replacement.
	Visits   *visit.Camera
	Pictures *Pictures // nil keeps none
	Output   Output
	Metrics  metrics.Camera
	// RequestLight, which may be nil and must not block, is called about twice a second while a known face
	// cannot be checked for lack of colour or light.
	RequestLight func()
}

// A Pipeline runs on one goroutine. Only Progressing, PictureStatus and Subscribe may be called from others.
type Pipeline struct {
	options  Options
	viewers  viewers
	status   statusKeeper
	progress atomic.Int64 // capture.Now at the last turn of the loop

	now          time.Duration // of the last frame
	next         time.Duration // the earliest time of the next frame to process
	frame        frameContext
	history      history
	observations []visit.Observation
	errorLog     rate.Sometimes
}

// New returns a pipeline, for RunCamera or RunFile to run.
func New(options Options) *Pipeline {
	p := &Pipeline{options: options, now: capture.Now(), errorLog: rate.Sometimes{Interval: time.Minute}}
	p.frame = frameContext{liveness: options.Liveness, metrics: options.Metrics}
	p.recordProgress()
	return p
}

// Progressing reports whether the pipeline's loop is still turning, with frames or without.
func (p *Pipeline) Progressing() bool {
	return capture.Now()-time.Duration(p.progress.Load()) < stuckAfter
}

func (p *Pipeline) recordProgress() { p.progress.Store(int64(capture.Now())) }

// RunCamera processes a camera's frames until ctx ends. It leaves visits open.
func (p *Pipeline) RunCamera(ctx context.Context) error {
	p.frame.camera = p.options.Source
	for {
		p.recordProgress()
		wait, cancel := context.WithTimeout(ctx, idleTick)
		frame, err := p.options.Source.Next(wait, p.next)
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, context.DeadlineExceeded):
			p.now = capture.Now()
			p.emit(p.options.Visits.Observe(p.now, nil, nil))
		case err != nil:
			return fmt.Errorf("camera %s: %w", p.options.Camera, err)
		default:
			p.history.noteCameraFrame(frame.At)
			p.process(frame)
		}
	}
}

// RunFile processes a video file to its end, and ends its visits.
// It calls flush after each event, so that it never runs ahead of the output.
func (p *Pipeline) RunFile(ctx context.Context, flush func(context.Context) error) error {
	for {
		p.recordProgress()
		frame, err := p.options.Source.Next(ctx, p.next)
		if errors.Is(err, io.EOF) {
			p.EndVisits()
			return flush(ctx)
		}
		if err == nil && p.process(frame) > 0 {
			err = flush(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// EndVisits decides the open visits of a pipeline that has stopped.
func (p *Pipeline) EndVisits() { p.emit(p.options.Visits.Close(p.now)) }

// process returns how many events the frame gave.
func (p *Pipeline) process(frame capture.Frame) int {
	start := time.Now()
	defer p.options.Metrics.Frame.Since(start)
	p.options.Metrics.Frames.Inc()
	tracks, err := p.options.Tracker.Update(frame.Image, frame.At)
	p.options.Metrics.Detect.Since(start)
	if err != nil {
		p.countError(err)
	}

	p.frame.Gallery = p.options.Gallery()
	p.frame.Frame = frame
	p.frame.tracks = tracks
	p.observe(frame, tracks)
	outcome := p.options.Visits.Observe(frame.At, p.observations, &p.frame)
	for i, face := range outcome.Faces {
		if face.Granted || face.Reason == visit.ReasonCoolDown { // somebody who was let in is no poster
			p.history.restartStillness(p.observations[i].Box)
		}
	}
	p.keepPictures(frame.Image, outcome.Faces)
	p.emit(outcome)
	if outcome.NeedsLight && p.options.RequestLight != nil {
		p.options.RequestLight()
	}
	delayed := slices.ContainsFunc(outcome.Events, func(e event.Event) bool { return e.Reason == event.ReasonDelayed })
	p.updateStatus(frame, len(tracks), delayed)
	viewed := p.sendView(frame.Image, outcome.Faces)

	deciding := p.options.Visits.Deciding()
	if deciding {
		p.options.Source.Refresh()
	}
	p.now = frame.At
	switch {
	case len(tracks) > 0 && p.history.warmingUp(frame.At):
		p.next = frame.At + warmUpInterval
	case viewed || deciding:
		p.next = frame.At + fastInterval
	default:
		p.next = frame.At + slowInterval
	}
	return len(outcome.Events)
}

// observe sets the frame's observations.
func (p *Pipeline) observe(frame capture.Frame, tracks []detect.Track) {
	p.history.startFrame(frame.At, len(tracks))
	p.observations = p.observations[:0]
	for i := range tracks {
		track := &tracks[i]
		o := visit.Observation{
			Track:    track.ID,
			Box:      track.Box,
			Flaw:     string(track.FlawFor(p.frame.matcher.Verified())),
			Repeated: p.history.repeats(frame.Image, track.Box) || p.history.warmingUp(frame.At),
			Fixture:  p.history.isFixture(frame.Image, track.Box, frame.At),
		}
		if o.Flaw == "" {
			o.Embedding, o.EmbeddingNorm = p.frame.matcher.Embed(track.Crop)
		}
		p.observations = append(p.observations, o)
	}
}

func (p *Pipeline) emit(outcome *visit.Outcome) {
	for _, e := range outcome.Events {
		e.Camera = p.options.Camera
		p.options.Output.Emit(e, p.options.Pictures.attribute(e))
	}
	for _, alert := range outcome.Alerts {
		slog.Warn("repeated refusals; the door is stricter for a while", "visits", alert.Visits, "for", alert.Lasts)
		seconds := int(alert.Within.Seconds())
		p.options.Output.Alert(event.Alert{Camera: p.options.Camera, Visits: alert.Visits, Seconds: seconds})
	}
}

// countError counts an error that may come with every frame, and logs it now and then.
func (p *Pipeline) countError(err error) {
	p.options.Metrics.Errors.Inc()
	p.errorLog.Do(func() { slog.Error("cannot process frames", "camera", p.options.Camera, "error", err) })
}
