package pipeline

import (
	"context"
	"errors"
	"image"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gocv.io/x/gocv"

	"facegate/capture"
	"facegate/daemon/metrics"
	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/detect/liveness/verdict"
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
	score    float64
	liveness verdict.Result
	// scene gives the picture at a time, by a seed of its pattern and one of its noise. A pattern of 0 has no face.
	scene func(at time.Duration) (pattern, noise uint64)

	matches   int
	processed []time.Duration
	events    []event.Event
	pictures  [][]byte
}

func newPipeline(t *testing.T, length time.Duration) (*Pipeline, *fake) {
	f := &fake{image: check.Closing(t, gocv.NewMatWithSize(60, 80, gocv.MatTypeCV8UC3)), length: length}
	f.score = 9
	f.liveness.Live = 0.99
	f.scene = func(at time.Duration) (pattern, noise uint64) { return 1 + uint64(at), 0 }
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
	patternSeed, noiseSeed := f.scene(at)
	pattern := rand.New(rand.NewPCG(patternSeed, 0))
	noise := rand.New(rand.NewPCG(noiseSeed, 1))
	pixels := check.Value(f.image.DataPtrUint8())
	for i := range pixels {
		pixels[i] = byte(pattern.IntN(200) + noise.IntN(12))
	}
	return capture.Frame{Image: f.image, At: at}, nil
}

func (f *fake) Update(_ gocv.Mat, at time.Duration) ([]detect.Track, error) {
	f.processed = append(f.processed, at/time.Millisecond)
	if pattern, _ := f.scene(at); pattern == 0 || f.trackErr != nil {
		return nil, f.trackErr
	}
	return []detect.Track{{ID: 1, Face: detect.Face{Box: image.Rect(20, 10, 60, 50)}}}, nil
}

func (*fake) Embed(face.Crop) (recognize.Embedding, float32) { return recognize.Embedding{1}, 1 }

func (f *fake) Match(face.Crop) recognize.Match {
	f.matches++
	return recognize.Match{Score: f.score, Margin: 9}
}

func (*fake) Threshold(float64) float64 { return 5 }

func (f *fake) Assess(gocv.Mat, image.Rectangle) verdict.Result { return f.liveness }

func (f *fake) Emit(e event.Event, picture []byte) {
	f.events = append(f.events, e)
	f.pictures = append(f.pictures, picture)
}

func (*fake) Framing() detect.Framing { return detect.Framing{} }

func (*fake) Refresh() {}

func (*fake) Verified() bool { return true }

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

func TestEraseDeletesOnlyThePicturesThatShowSomebody(t *testing.T) {
	var pictures Pictures
	pictures.put("first", []byte("her"))
	pictures.put("second", []byte("him"))
	pictures.Erase(func(jpeg []byte) bool { return string(jpeg) == "her" })
	_, first := pictures.Get("first")
	_, second := pictures.Get("second")
	if first || !second {
		t.Errorf("kept: %v and %v", first, second)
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
	if view.Width != 80 || len(view.Faces) != 1 || view.Faces[0].Granted || view.Faces[0].Visit != f.events[0].Visit {
		t.Errorf("the first view is %d wide, with %+v", view.Width, view.Faces)
	}
	if _, open := <-views; open {
		t.Error("a second view was queued")
	}
}

// A camera gives the fake's frames on the real clock's scale, each with the given age.
type camera struct {
	*fake
	start, age time.Duration
	stop       context.CancelFunc
}

func (c camera) Next(ctx context.Context, notBefore time.Duration) (capture.Frame, error) {
	frame, err := c.fake.Next(ctx, max(notBefore-c.start, 0))
	if err != nil {
		c.stop()
	}
	frame.At += c.start
	frame.Captured = capture.Now() - c.age
	return frame, err
}

func TestOldFramesAreNotGranted(t *testing.T) {
	for age, want := range map[time.Duration]string{-time.Hour: "", 1001 * time.Millisecond: event.ReasonDelayed} {
		p, f := newPipeline(t, 5*time.Second)
		ctx, stop := context.WithCancel(t.Context())
		p.options.Source = camera{fake: f, start: capture.Now(), age: age, stop: stop}
		check.OK(t, p.RunCamera(ctx))
		if len(f.events) != 1 || f.events[0].Reason != want || p.PictureStatus().Delayed != (want != "") {
			t.Errorf("at age %v: %+v, status %+v", age, f.events, p.PictureStatus())
		}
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
