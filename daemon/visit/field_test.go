package visit_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
)

func TestOneLuckyFrameAmongTwelveNamesNobody(t *testing.T) {
	for lucky := range 12 {
		for _, alike := range []bool{true, false} {
			s := newSimulation()
			for i := range 12 {
				switch {
				case i != lucky:
					s.frame(stranger(1, 0))
				case alike:
					s.frame(scoring(sure, stranger(1, 0)))
				default:
					s.frame(resident(1, 0))
				}
			}
			s.expect(t, "unknown no_match")
		}
	}
}

func TestLuckyFramesDoNotAddUp(t *testing.T) {
	for _, between := range []float64{0.1, 0.5, 1.5} {
		s := newSimulation()
		for range 50 {
			s.frame(resident(1, 0))
			s.show(between, stranger(1, 0))
		}
		for _, e := range s.events {
			if e.Type != event.Unknown {
				t.Errorf("a matching frame every %v s gave %+v", between, e)
			}
		}
	}
}

func TestUndecidedFaceGivesOneUnknown(t *testing.T) {
	nearly := scoring(3, resident(1, 0))
	t.Run("after 3 s", func(t *testing.T) {
		s := newSimulation()
		s.show(30, nearly)
		s.expect(t, "unknown no_match")
		if at := s.events[0].at; at != 3*time.Second {
			t.Errorf("decided after %v", at)
		}
	})
	t.Run("on leaving", func(t *testing.T) {
		s := newSimulation()
		s.show(0.5, nearly)
		s.show(10)
		s.expect(t, "unknown no_match")
		if at := s.events[0].at; at != 2400*time.Millisecond {
			t.Errorf("decided after %v, not 2 s after the last observation", at)
		}
	})
}

func TestRefusedStrangersCarryNoEnrolledName(t *testing.T) {
	for name, play := range map[string]func(*simulation){
		"empty gallery": func(s *simulation) { s.show(4, observation(1, 5, -1, 0)) },
		"low score":     func(s *simulation) { s.show(4, scoring(1, resident(1, 0))) },
		"two matches":   func(s *simulation) { s.show(0.2, resident(1, 0)) },
		"print": func(s *simulation) {
			s.live = always(0)
			s.show(4, resident(1, 0))
		},
	} {
		s := newSimulation()
		play(s)
		s.show(4)
		if len(s.events) != 1 {
			t.Fatalf("%s: events %+v", name, s.events)
		}
		payload, err := json.Marshal(s.events[0].Event)
		if err != nil {
			t.Fatal(err)
		}
		text := string(payload)
		if strings.Contains(text, names[0]) || strings.Contains(text, "id-0") ||
			!strings.Contains(text, `"person":null`) {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestPrintIsSpoofHoweverLongItIsHeldUp(t *testing.T) {
	s := newSimulation()
	s.live = func() verdict.Result {
		if s.livenessChecks%20 >= 15 {
			return verdict.Result{Live: 0.99} // five lucky checks in a row
		}
		return verdict.Result{Live: 0.1}
	}
	s.show(300, resident(1, 0))
	s.expect(t, "spoof spoof")
	if e := s.events[0]; e.Liveness != event.LivenessSpoof || e.LooksLike != "id-0" || e.at > time.Second {
		t.Errorf("got %+v", e)
	}
}

func TestStandingTwentySecondsWithAStrangerBehind(t *testing.T) {
	s := newSimulation()
	s.show(20, resident(1, 0), stranger(2, 0))
	s.expect(t, "known Zoë granted", "unknown no_match")
	if e := s.events[0]; e.at > time.Second || e.Liveness != event.LivenessLive || e.Frames != 3 || e.Score != sure {
		t.Errorf("got %+v", e)
	}
	if s.events[0].Visit == s.events[1].Visit {
		t.Error("two faces share a visit")
	}
	if s.livenessChecks != 3 {
		t.Errorf("%d liveness checks, want 3", s.livenessChecks)
	}
}
