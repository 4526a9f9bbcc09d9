package pipeline

import (
	"time"

	"facegate/capture"
	"facegate/daemon/metrics"
	"facegate/detect"
	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
	"facegate/recognize"
)

// frameContext implements visit.FrameContext.
type frameContext struct {
	*Gallery
	capture.Frame
	tracks   []detect.Track
	camera   Source // nil for a file, whose frames are never old
	liveness LivenessChecker
	metrics  metrics.Camera
}

func (f *frameContext) Compare(face int) recognize.Match {
	defer f.metrics.Recognise.Since(time.Now())
	return f.matcher.Match(f.tracks[face].Crop)
}

func (f *frameContext) Threshold(falseAccept float64) float64 {
	return f.matcher.Threshold(falseAccept)
}

func (f *frameContext) Person(index int) event.Person {
	person := &f.Model.People[index]
	return event.Person{ID: person.ID, Name: person.Name}
}

func (f *frameContext) Refusal(index int) string { return f.refusal(&f.Model.People[index]) }

func (f *frameContext) Liveness(face int) verdict.Result {
	defer f.metrics.Liveness.Since(time.Now())
	return f.liveness.Assess(f.Image, f.tracks[face].Box)
}

// Fresh also asks the camera to shed any delay, so that a later frame may be.
func (f *frameContext) Fresh() bool {
	if f.camera == nil {
		return true
	}
	f.camera.Refresh()
	return capture.Now()-f.Captured <= capture.MaxAge
}
