package visit_test

import (
	"image"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"facegate/daemon/visit"
	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
	"facegate/recognize"
)

const frameTime = 100 * time.Millisecond

var (
	names = []string{"Zoë", "李明", "unknown"}
	ids   = []string{"id-0", "id-1", "id-2"}
)

// A simulation plays scenes to one camera. Its strangers' scores are standard normal.
type simulation struct {
	door   *visit.Door
	camera *visit.Camera
	now    time.Duration

	refusal        string
	live           func() verdict.Result
	comparisons    int
	stale          bool
	faces          []face
	observations   []visit.Observation
	livenessChecks int

	events []timedEvent
	alerts []visit.Alert
}

// A face is an observation with the match that comparing it would give.
type face struct {
	visit.Observation
	Match recognize.Match
}

type timedEvent struct {
	event.Event
	at time.Duration
}

func newSimulation(changes ...func(*visit.Config)) *simulation {
	config := visit.DefaultConfig()
	for _, change := range changes {
		change(&config)
	}
	door := visit.NewDoor(config)
	return &simulation{door: door, camera: door.NewCamera(), live: always(0.95)}
}

func always(live float64) func() verdict.Result {
	return func() verdict.Result { return verdict.Result{Live: live} }
}

func obstructed(obstacle verdict.Obstacle) func() verdict.Result {
	return func() verdict.Result { return verdict.Result{Obstacle: obstacle} }
}

func (*simulation) Threshold(falseAccept float64) float64 {
	return math.Sqrt2 * math.Erfcinv(2*falseAccept)
}
func (*simulation) Person(i int) event.Person {
	return event.Person{ID: ids[i], Name: names[i]}
}
func (s *simulation) Refusal(int) string { return s.refusal }
func (s *simulation) Fresh() bool        { return !s.stale }
func (s *simulation) Compare(i int) recognize.Match {
	s.comparisons++
	return s.faces[i].Match
}
func (s *simulation) Liveness(int) verdict.Result {
	s.livenessChecks++
	return s.live()
}

func (s *simulation) record(outcome *visit.Outcome) {
	for _, e := range outcome.Events {
		s.events = append(s.events, timedEvent{Event: e, at: s.now})
	}
	s.alerts = append(s.alerts, outcome.Alerts...)
}

func (s *simulation) frame(faces ...face) *visit.Outcome {
	outcome := s.observe(s.camera, faces...)
	s.now += frameTime
	return outcome
}

func (s *simulation) observe(camera *visit.Camera, faces ...face) *visit.Outcome {
	s.faces = append(s.faces[:0], faces...)
	s.observations = s.observations[:0]
	for i := range faces {
		s.observations = append(s.observations, faces[i].Observation)
	}
	outcome := camera.Observe(s.now, s.observations, s)
	s.record(outcome)
	return outcome
}

// show plays the same faces for some seconds.
func (s *simulation) show(seconds float64, faces ...face) {
	for range int(math.Round(seconds / frameTime.Seconds())) {
		s.frame(faces...)
	}
}

// expect ends the scene, and compares its events with their summaries.
func (s *simulation) expect(t *testing.T, want ...string) {
	t.Helper()
	s.record(s.camera.Close(s.now))
	var got []string
	for _, e := range s.events {
		words := []string{string(e.Type)}
		if e.Person != nil {
			words = append(words, e.Person.Name)
		}
		if e.Granted {
			words = append(words, "granted")
		}
		got = append(got, strings.TrimSpace(strings.Join(append(words, e.Reason), " ")))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("events (-want +got):\n%s", diff)
	}
}

// observation shows one of many faces, all unlike each other, on a track that has a place of its own.
func observation(track, which, nearest int, score float64) face {
	var s face
	s.Track = track
	s.Box = image.Rect(0, 0, 100, 100).Add(image.Pt(200*track, 0))
	s.Match = recognize.Match{Person: nearest, Score: score, Margin: 100}
	s.Embedding[which] = 1
	return s
}

const sure = 9

func resident(track, person int) face { return observation(track, person, person, sure) }

// stranger is nearest to the first resident.
func stranger(track, which int) face { return observation(track, len(names)+which, 0, 0) }

func scoring(score float64, s face) face {
	s.Match.Score = score
	return s
}

func flawed(flaw string, s face) face {
	s.Flaw = flaw
	s.Embedding = recognize.Embedding{}
	return s
}
