package visit_test

import (
	"image"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"facegate/daemon/visit"
	"facegate/internal/event"
	"facegate/recognize"
)

const frameTime = 100 * time.Millisecond

var names, ids = []string{"Zoë", "李明", "unknown"}, []string{"id-0", "id-1", "id-2"}

// A stage plays scenes to one camera. Its strangers' scores are standard normal.
type stage struct {
	door   *visit.Door
	camera *visit.Camera
	now    time.Duration

	refusal        string
	live           func() (float64, bool)
	livenessChecks int

	events []timedEvent
	alerts []visit.Alert
}

type timedEvent struct {
	event.Event
	at time.Duration
}

func newStage(changes ...func(*visit.Config)) *stage {
	config := visit.DefaultConfig()
	for _, change := range changes {
		change(&config)
	}
	door := visit.NewDoor(config)
	return &stage{door: door, camera: door.NewCamera(), live: always(0.95)}
}

func always(live float64) func() (float64, bool) { return func() (float64, bool) { return live, true } }

func (*stage) Threshold(falseAccept float64) float64 { return math.Sqrt2 * math.Erfcinv(2*falseAccept) }
func (*stage) Person(i int) event.Person {
	return event.Person{ID: ids[i], Name: names[i]}
}
func (s *stage) Refusal(int) string { return s.refusal }
func (s *stage) Liveness(image.Rectangle) (float64, bool) {
	s.livenessChecks++
	return s.live()
}

func (s *stage) record(outcome *visit.Outcome) {
	for _, e := range outcome.Events {
		s.events = append(s.events, timedEvent{e, s.now})
	}
	s.alerts = append(s.alerts, outcome.Alerts...)
}

func (s *stage) frame(faces ...visit.Observation) *visit.Outcome {
	outcome := s.camera.Observe(s.now, faces, s)
	s.record(outcome)
	s.now += frameTime
	return outcome
}

// show plays the same faces for some seconds.
func (s *stage) show(seconds float64, faces ...visit.Observation) {
	for range int(math.Round(seconds / frameTime.Seconds())) {
		s.frame(faces...)
	}
}

// expect ends the scene, and compares its events with their summaries.
func (s *stage) expect(t *testing.T, want ...string) {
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

// sighting shows one of many faces, all unlike each other, on a track that has a place of its own.
func sighting(track, face, nearest int, score float64) visit.Observation {
	s := visit.Observation{Track: track, Box: image.Rect(0, 0, 100, 100).Add(image.Pt(200*track, 0))}
	s.Match = recognize.Match{Person: nearest, Score: score, Margin: 100}
	s.Match.Embedding[face] = 1
	return s
}

const sure = 9

func resident(track, person int) visit.Observation { return sighting(track, person, person, sure) }

// stranger is nearest to the first resident.
func stranger(track, which int) visit.Observation { return sighting(track, len(names)+which, 0, 0) }

func scoring(score float64, s visit.Observation) visit.Observation {
	s.Match.Score = score
	return s
}

func flawed(flaw string, s visit.Observation) visit.Observation {
	s.Flaw, s.Match = flaw, recognize.Match{}
	return s
}
