package pipeline

import (
	"image"
	"time"

	"gocv.io/x/gocv"

	"facegate/daemon/metrics"
	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/internal/event"
	"facegate/internal/face"
	"facegate/models"
	"facegate/recognize"
)

// A matcher compares faces with the enrolled people, as recognize.Gallery does.
type matcher interface {
	Match(crop face.Crop) recognize.Match
	Threshold(falseAccept float64) float64
}

// A Gallery is the people who are enrolled at one moment. A change makes a new one, so no frame sees half of it.
type Gallery struct {
	// Model is what the gallery was made from.
	Model   *models.Model
	matcher matcher
	refusal func(*models.Person) string
}

// NewGallery prepares a model for matching. refusal says why a person may not enter now, and is empty if they may.
func NewGallery(model *models.Model, refusal func(*models.Person) string) *Gallery {
	return &Gallery{Model: model, matcher: model.Gallery(), refusal: refusal}
}

// frameContext implements visit.FrameContext.
type frameContext struct {
	*Gallery
	image    gocv.Mat
	liveness LivenessChecker
	metrics  metrics.Camera
}

func (f *frameContext) observe(track *detect.Track) visit.Observation {
	observation := visit.Observation{Track: track.ID, Box: track.Box, Flaw: string(track.Flaw)}
	if observation.Flaw == "" {
		defer f.metrics.Recognise.Since(time.Now())
		observation.Match = f.matcher.Match(track.Crop)
	}
	return observation
}

func (f *frameContext) Threshold(falseAccept float64) float64 {
	return f.matcher.Threshold(falseAccept)
}

func (f *frameContext) Person(index int) event.Person {
	person := &f.Model.People[index]
	return event.Person{ID: person.ID, Name: person.Name}
}

func (f *frameContext) Refusal(index int) string { return f.refusal(&f.Model.People[index]) }

func (f *frameContext) Liveness(box image.Rectangle) (live float64, checked bool) {
	defer f.metrics.Liveness.Since(time.Now())
	return f.liveness.Check(f.image, box)
}
