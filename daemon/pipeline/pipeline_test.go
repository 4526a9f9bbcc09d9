package pipeline

import (
	"context"
	"errors"
	"image"
	"io"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gocv.io/x/gocv"

	"facegate/capture"
	"facegate/daemon/metrics"
	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/internal/event"
	"facegate/internal/face"
	"facegate/internal/testkit/check"
	"facegate/models"
	"facegate/recognize"
)

// A fake implements every interface of a pipeline. It is a video of Zoë, at 100 frames a second.
type fake struct {
	image    gocv.Mat
	length   time.Duration
	trackErr error

	processed []time.Duration
	events    []event.Event
	pictures  [][]byte
}

func newPipeline(t *testing.T, length time.Duration) (*Pipeline, *fake) {
	f := &fake{image: check.Closing(t, gocv.NewMatWithSize(240, 320, gocv.MatTypeCV8UC3)), length: length}
	gallery := &Gallery{
		Model:   &models.Model{People: []models.Person{{ID: "id", Name: "Zoë"}}},
		matcher: f,
		refusal: func(*models.Person) string { return "" },
	}
	return New(Options{
		Camera:   "porch",
		Source:   f,
		Tracker:  f,
		Liveness: f,
		Gallery:  func() *Gallery { return gallery },
		Visits:   visit.NewDoor(visit.DefaultConfig()).NewCamera(),
		Pictures: &Pictures{},
		Output:   f,
		Metrics:  metrics.New(nil).Camera("porch"),
	}), f
}

func (f *fake) Next(_ context.Context, notBefore time.Duration) (capture.Frame, error) {
	at := notBefore.Round(10 * time.Millisecond)
	if at >= f.length {
		return capture.Frame{}, io.EOF
	}
	return capture.Frame{Image: f.image, At: at}, nil
}

func (f *fake) Update(_ gocv.Mat, at time.Duration) ([]detect.Track, error) {
	f.processed = append(f.processed, at/time.Millisecond)
	if f.trackErr != nil {
		return nil, f.trackErr
	}
	return []detect.Track{{ID: 1, Face: detect.Face{Box: image.Rect(100, 60, 200, 180)}}}, nil
}

func (*fake) Match(face.Crop) recognize.Match {
	return recognize.Match{Score: 9, Margin: 9, Embedding: recognize.Embedding{1}}
}

func (*fake) Threshold(float64) float64 { return 5 }

func (*fake) Check(gocv.Mat, image.Rectangle) (float64, bool) { return 0.99, true }

func (f *fake) Emit(e event.Event, picture []byte) {
	f.events = append(f.events, e)
	f.pictures = append(f.pictures, picture)
}

func (*fake) Alert(event.Alert) {}

func noFlush(context.Context) error { return nil }

func TestGrantHasItsCameraAndPicture(t *testing.T) {
	p, f := newPipeline(t, time.Second)
	check.OK(t, p.RunFile(t.Context(), noFlush))
	if len(f.events) != 1 || !f.events[0].Granted || f.events[0].Camera != "porch" || len(f.pictures[0]) == 0 {
		t.Fatalf("events %+v", f.events)
	}
	for _, enrolled := range []bool{true, false} {
		p.options.Pictures.KeepOnly(func(person string) bool { return enrolled && person == "id" })
		if _, kept := p.options.Pictures.Get(f.events[0].Visit); kept != enrolled {
			t.Errorf("enrolled: %v, picture kept: %v", enrolled, kept)
		}
	}
}

func TestFewerFramesAreProcessedOnceDecided(t *testing.T) {
	p, f := newPipeline(t, time.Second)
	check.OK(t, p.RunFile(t.Context(), noFlush))
	if diff := cmp.Diff([]time.Duration{0, 100, 200, 450, 700, 950}, f.processed); diff != "" {
		t.Errorf("milliseconds (-want +got):\n%s", diff)
	}
}

func TestSlowViewerHoldsNothingUp(t *testing.T) {
	p, f := newPipeline(t, time.Second)
	ctx, cancel := context.WithCancel(t.Context())
	views := p.Subscribe(ctx)
	check.OK(t, p.RunFile(ctx, noFlush))
	cancel()
	view := <-views
	if view.Width != 320 || len(view.Faces) != 1 || view.Faces[0].Granted || view.Faces[0].Visit != f.events[0].Visit {
		t.Errorf("the first view is %d wide, with %+v", view.Width, view.Faces)
	}
	if _, open := <-views; open {
		t.Error("a second view was queued")
	}
}

func TestTrackerErrorsAreSurvivedAndFlushErrorsAreNot(t *testing.T) {
	failure := errors.New("failure")
	p, f := newPipeline(t, time.Second)
	f.trackErr = failure
	if err := p.RunFile(t.Context(), noFlush); err != nil || len(f.events) != 0 {
		t.Errorf("got %v, and events %+v", err, f.events)
	}
	p, f = newPipeline(t, time.Minute)
	err := p.RunFile(t.Context(), func(context.Context) error { return failure })
	if !errors.Is(err, failure) || len(f.processed) != 3 {
		t.Errorf("got %v after %d frames", err, len(f.processed))
	}
}
