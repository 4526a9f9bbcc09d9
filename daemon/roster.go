package daemon

import (
	"image"
	"time"

	"gocv.io/x/gocv"

	"facegate/internal/event"
	"facegate/models"
	"facegate/recognize"
)

// A roster is who is enrolled at one moment. A change makes a new one, so that a frame never sees half of it.
type roster struct {
	model   *models.Model
	gallery *recognize.Gallery
}

func newRoster(model *models.Model) *roster { return &roster{model, model.Gallery()} }

// A judge answers the visits' questions about one frame.
type judge struct {
	*roster
	pipeline *pipeline
	frame    gocv.Mat
}

func (j *judge) Threshold(falseAccept float64) float64 { return j.gallery.Threshold(falseAccept) }

func (j *judge) Person(index int) event.Person {
	return event.Person{ID: j.model.People[index].ID, Name: j.model.People[index].Name}
}

func (j *judge) Refusal(index int) string {
	return j.pipeline.shift.refusal(&j.model.People[index])
}

func (j *judge) Liveness(box image.Rectangle) (live float64, checked bool) {
	defer j.pipeline.metrics.Liveness.Since(time.Now())
	return j.pipeline.liveness.Check(j.frame, box)
}
