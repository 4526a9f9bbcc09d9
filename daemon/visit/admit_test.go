package visit_test

import (
	"testing"
	"time"

	"facegate/daemon/visit"
	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
)

const zoeUnchecked = "known Zoë liveness_unchecked"

func TestViewClaimsOnlyGrantsThatHappenedAndStillHold(t *testing.T) {
	zoe := resident(1, 0)
	s := newSimulation()
	shows := func(granted bool, reason string) {
		t.Helper()
		s.show(1.1, zoe)
		want := visit.Verdict{Type: event.Known, Name: "Zoë", Granted: granted, Reason: reason}
		if got := s.frame(zoe).Faces[0].Verdict; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	shows(true, "")
	s.refusal = event.ReasonDisabled
	shows(false, event.ReasonDisabled)
	s.refusal = ""
	s.show(2)
	shows(false, visit.ReasonCoolDown)
	s.refusal = event.ReasonDisabled
	shows(false, event.ReasonDisabled)
	s.refusal = ""
	shows(true, "")
	s.refusal = event.ReasonDisabled
	s.show(2)
	shows(false, event.ReasonDisabled)
	s.expect(t, zoeGranted, "known Zoë disabled", zoeGranted, "known Zoë disabled")
}

func TestOldFramesPostponeAGrant(t *testing.T) {
	for seconds, want := range map[float64][]string{1: {zoeGranted}, 10: {"known Zoë delayed", zoeGranted}} {
		s := newSimulation()
		s.stale = true
		s.show(seconds, resident(1, 0))
		s.stale = false
		s.show(0.5, resident(1, 0))
		s.expect(t, want...)
	}
	s := newSimulation()
	s.stale = true
	s.show(1, resident(1, 0))
	s.expect(t, "known Zoë delayed")
}

func TestNightAsksForLightAndEndsInOneGrant(t *testing.T) {
	for obstacle, refused := range map[verdict.Obstacle]string{
		verdict.NoColour: zoeUnchecked,
		verdict.TooDark:  "known Zoë too_dark",
	} {
		withLight := func(c *visit.Config) { c.WaitForLight = 4 * time.Second }
		s := newSimulation(withLight)
		s.live = obstructed(obstacle)
		s.show(0.2, resident(1, 0), stranger(2, 0))
		if !s.frame(resident(1, 0)).NeedsLight {
			t.Error("no light was asked for")
		}
		s.show(2, resident(1, 0))
		s.show(2.5) // the camera switches
		s.live = always(0.9)
		s.show(0.3, resident(3, 0))
		s.expect(t, noMatch, zoeGranted)

		s = newSimulation(withLight)
		s.live = obstructed(obstacle)
		s.show(10, resident(1, 0))
		s.expect(t, refused)
	}
}

func TestSomebodyWhoHoldsStillForTheLightIsNoPoster(t *testing.T) {
	s := newSimulation(func(c *visit.Config) { c.WaitForLight = 4 * time.Second })
	zoe := resident(1, 0)
	s.live = obstructed(verdict.NoColour)
	s.show(2.5, zoe)
	s.show(1.5) // the camera switches
	s.live = always(0.9)
	zoe.Fixture = true
	s.show(1, zoe)
	s.expect(t, zoeGranted)
}

// enterPIN answers the latest challenge, and reports whether there was one.
func (s *simulation) enterPIN() bool {
	challenges := s.door.Challenges(s.now)
	return len(challenges) > 0 && s.door.Confirm(challenges[0], s.now)
}

func TestSecondFactor(t *testing.T) {
	const pinRequired, spoof = "known Zoë pin_required", "spoof spoof"
	dark := obstructed(verdict.NoColour)
	for _, c := range []struct {
		mode  string
		live  func() verdict.Result
		asked bool
		want  []string
	}{
		{mode: visit.SecondFactorNever, live: dark, want: []string{zoeUnchecked}},
		{mode: visit.SecondFactorWhenUnchecked, live: dark, asked: true, want: []string{zoeUnchecked, zoeGranted}},
		{mode: visit.SecondFactorWhenUnchecked, live: always(0.9), want: []string{zoeGranted}},
		{mode: visit.SecondFactorWhenUnchecked, live: always(0), want: []string{spoof}},
		{mode: visit.SecondFactorAlways, live: always(0.9), asked: true, want: []string{pinRequired, zoeGranted}},
		{mode: visit.SecondFactorAlways, live: dark, asked: true, want: []string{zoeUnchecked, zoeGranted}},
		{mode: visit.SecondFactorAlways, live: always(0), want: []string{spoof}},
	} {
		s := newSimulation(func(config *visit.Config) { config.SecondFactor = c.mode })
		s.live = c.live
		s.show(4, resident(1, 0))
		asked := s.enterPIN()
		s.show(0.6, resident(1, 0))
		s.expect(t, c.want...)
		if last := s.events[len(s.events)-1]; asked != c.asked || last.PIN != c.asked {
			t.Errorf("%s: asked %v, and ended in %+v", c.mode, asked, last)
		}
	}
}

func TestPINCountsOnlyForTheFaceInView(t *testing.T) {
	zoe := resident(1, 0)
	for name, play := range map[string]func(*simulation){
		"she has left": func(s *simulation) {
			s.show(2)
			s.enterPIN()
			s.show(1, zoe)
		},
		"she leaves, and is back": func(s *simulation) {
			s.enterPIN()
			s.show(2)
			s.show(1, zoe)
		},
		"somebody takes her place": func(s *simulation) {
			s.enterPIN()
			s.show(1, resident(1, 1))
		},
		"she is switched off": func(s *simulation) {
			s.enterPIN()
			s.refusal = event.ReasonDisabled
			s.show(1, zoe)
		},
		"the light shows a print, and goes out": func(s *simulation) {
			s.live = always(0)
			s.show(1, zoe)
			s.live = obstructed(verdict.NoColour)
			for range 2 {
				s.show(1, zoe)
				s.enterPIN()
				s.show(1, zoe)
				s.show(2)
			}
		},
	} {
		s := newSimulation()
		s.live = obstructed(verdict.NoColour)
		s.show(1, zoe)
		play(s)
		for _, e := range s.events {
			if e.Granted {
				t.Errorf("%s: %+v", name, e)
			}
		}
	}
}

func TestPINIsNotAskedForOnceTheVisitWasASpoof(t *testing.T) {
	s := newSimulation()
	s.live = always(0.45)
	s.show(3.5, resident(1, 0))
	s.live = obstructed(verdict.NoColour)
	s.show(2, resident(1, 0))
	// These checks lift the mean, but their frames are too old for a grant.
	s.stale = true
	s.live = always(1)
	s.show(3, resident(1, 0))
	s.stale = false
	s.live = obstructed(verdict.NoColour)
	s.show(2, resident(1, 0))
	if s.enterPIN() {
		t.Error("a PIN was asked for")
	}
}

func TestASpoofMakesTheNextTriesHarder(t *testing.T) {
	s := newSimulation()
	s.live = always(0)
	s.try(resident(1, 0))
	s.live = always(0.65)
	if s.try(resident(1, 0)) || !s.try(resident(1, 1)) {
		t.Error("weak liveness must do for others, and not for the person whose picture was shown")
	}
	s.show(120)
	if !s.try(resident(1, 0)) {
		t.Error("the spoof is held against her for ever")
	}
}

func TestFewFramesAreCompared(t *testing.T) {
	for most, f := range map[int]face{13: resident(1, 0), 24: stranger(1, 0)} {
		s := newSimulation()
		s.show(10, f)
		if s.comparisons > most {
			t.Errorf("%d of 100 frames were compared, want at most %d", s.comparisons, most)
		}
	}
}

func TestCoveredFaceWithAnUnsteadyEmbeddingIsGranted(t *testing.T) {
	s := newSimulation()
	for i := range 10 {
		masked := resident(1, 0)
		masked.Embedding[0] = 2
		masked.Embedding[10+i] = 3
		s.frame(masked)
	}
	s.expect(t, zoeGranted)
}
