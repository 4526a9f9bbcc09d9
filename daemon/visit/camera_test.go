package visit_test

import (
	"testing"

	"facegate/daemon/visit"
	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
)

const (
	zoeGranted = "known Zoë granted"
	liGranted  = "known 李明 granted"
	noMatch    = "unknown no_match"
)

func TestScenes(t *testing.T) {
	zoe, li := resident(1, 0), resident(2, 1)
	unchecked := obstructed(verdict.Unavailable)
	for _, scene := range []struct {
		name string
		play func(*simulation)
		want []string
	}{
		{"two residents at once", func(s *simulation) { s.show(5, zoe, li) }, []string{zoeGranted, liGranted}},
		{"a face in one frame only", func(s *simulation) { s.frame(stranger(1, 0)) }, nil},
		{"a stranger takes a resident's place", func(s *simulation) {
			s.show(1, zoe)
			s.show(1.5, stranger(1, 0))
		}, []string{zoeGranted, noMatch}},
		{"a stranger who looks a little like her takes a resident's place", func(s *simulation) {
			alike := stranger(1, 0)
			alike.Embedding[0] = 3
			alike.Embedding[len(names)] = 4
			s.show(1, zoe)
			s.show(1.5, alike)
		}, []string{zoeGranted, noMatch}},
		{"a resident turns slowly, and snaps back", func(s *simulation) {
			turned := zoe
			for i := range 200 {
				turned.Embedding[1] = int8(i % 7 / 2)
				s.frame(turned)
			}
		}, []string{zoeGranted}},
		{"a resident stops matching", func(s *simulation) {
			s.show(1, zoe)
			s.show(20, scoring(0, zoe))
		}, []string{zoeGranted}},
		{"a stranger takes the place of a resident who is not decided yet", func(s *simulation) {
			s.show(0.2, zoe)
			s.show(0.1, scoring(sure, stranger(1, 0)))
			s.show(5, stranger(1, 0))
		}, []string{noMatch, noMatch}},
		{"a resident takes a stranger's place", func(s *simulation) {
			s.show(60, stranger(1, 0))
			s.show(0.3, zoe)
		}, []string{noMatch, zoeGranted}},
		{"a twin takes a resident's place", func(s *simulation) {
			s.show(1, zoe)
			s.show(1, observation(1, 0, 1, sure))
		}, []string{zoeGranted, liGranted}},
		{"tracks are swapped as faces cross", func(s *simulation) {
			s.show(4, zoe, stranger(2, 0))
			s.show(0.5, resident(2, 0))
			s.show(20, resident(2, 0), stranger(1, 0))
		}, []string{zoeGranted, noMatch}},
		{"the tracker keeps losing two faces", func(s *simulation) {
			for track := range 20 {
				s.show(0.3, resident(2*track, 0), stranger(2*track+1, 0))
				s.show(1.8)
			}
		}, []string{zoeGranted, noMatch}},
		{"a blurred face is found again somewhere else", func(s *simulation) {
			s.show(1, zoe)
			s.show(1.2, flawed(event.ReasonBlurred, resident(2, 0)))
			s.show(20, resident(2, 0))
		}, []string{zoeGranted}},
		{"a hand passes over the face, again and again", func(s *simulation) {
			for range 20 {
				s.show(0.5, zoe)
				s.show(0.6, stranger(1, 0))
			}
		}, []string{zoeGranted}},
		{"a resident turns away for a while", func(s *simulation) {
			s.show(1, zoe)
			s.frame(stranger(1, 0))
			s.show(20, flawed(event.ReasonTurnedAway, zoe))
			s.show(1, zoe)
		}, []string{zoeGranted}},
		{"a stranger is away for 2 s", func(s *simulation) {
			s.show(1, stranger(1, 0))
			s.show(2)
			s.show(1, stranger(1, 0))
		}, []string{noMatch, noMatch}},
		{"back within the cool-down, and staying", func(s *simulation) {
			s.show(1, zoe)
			s.show(9)
			s.show(30, zoe)
		}, []string{zoeGranted}},
		{"back within the cool-down for a moment", func(s *simulation) {
			s.show(1, zoe)
			s.show(3)
			s.show(0.2, zoe)
		}, []string{zoeGranted}},
		{"back after the cool-down", func(s *simulation) {
			s.show(1, zoe)
			s.show(9.5)
			s.show(1, zoe)
		}, []string{zoeGranted, zoeGranted}},
		{"mostly too dark", func(s *simulation) {
			s.show(0.2, zoe)
			s.show(0.5, flawed(event.ReasonBlurred, zoe))
			s.show(5, flawed(event.ReasonTooDark, zoe))
		}, []string{"unknown too_dark"}},
		{"a stranger who came close in the end", func(s *simulation) {
			s.show(2, flawed(event.ReasonTooSmall, stranger(1, 0)))
			s.show(2, stranger(1, 0))
		}, []string{noMatch}},
		{"no liveness models", func(s *simulation) {
			s.live = unchecked
			s.show(5, zoe)
		}, []string{"known Zoë liveness_unchecked"}},
		{"the light comes on", func(s *simulation) {
			s.live = unchecked
			s.show(1, zoe)
			s.live = always(0.9)
			s.show(1, zoe)
		}, []string{"known Zoë liveness_unchecked", zoeGranted}},
		{"doubtful liveness", func(s *simulation) {
			s.live = always(0.45)
			s.show(5, zoe)
		}, []string{"spoof spoof"}},
		{"liveness is poor at first", func(s *simulation) {
			s.live = always(0.3)
			s.show(0.5, zoe)
			s.live = always(0.9)
			s.show(0.5, zoe)
		}, []string{zoeGranted}},
		{"a live stranger lends a print nothing", func(s *simulation) {
			s.show(2, scoring(0, zoe))
			s.live = always(0.1)
			s.show(5, zoe)
		}, []string{"spoof spoof"}},
		{"working hours begin", func(s *simulation) {
			s.refusal = event.ReasonOutOfHours
			s.show(5, zoe)
			s.refusal = ""
			s.show(5, zoe)
		}, []string{"known Zoë out_of_hours", zoeGranted}},
		{"revoked on the way to a grant", func(s *simulation) {
			s.show(0.2, zoe)
			s.refusal = event.ReasonDisabled
			s.show(5, zoe)
		}, []string{"known Zoë disabled"}},
	} {
		t.Run(scene.name, func(t *testing.T) {
			s := newSimulation()
			scene.play(s)
			s.expect(t, scene.want...)
		})
	}
}

func TestEarlyDoubtLocksNobodyOut(t *testing.T) {
	zoe := resident(1, 0)
	for want, approach := range map[string]face{
		"unknown too_small": flawed(event.ReasonTooSmall, zoe),
		noMatch:             scoring(0, zoe),
	} {
		s := newSimulation()
		s.show(60, approach)
		s.show(0.8, zoe)
		s.expect(t, want, zoeGranted)
		if s.events[0].Visit != s.events[1].Visit {
			t.Errorf("the grant after %s has another visit id", want)
		}
	}
}

func TestLivenessIsAskedOnlyOnTheWayToAGrant(t *testing.T) {
	s := newSimulation()
	s.refusal = event.ReasonDisabled
	s.show(5, resident(1, 0), stranger(2, 0), flawed(event.ReasonBlurred, resident(3, 1)))
	off := newSimulation(func(c *visit.Config) { c.Liveness = visit.LivenessOff })
	off.show(5, resident(1, 0))
	off.expect(t, zoeGranted)
	if s.livenessChecks+off.livenessChecks != 0 || off.events[0].Liveness != event.LivenessUnchecked {
		t.Errorf("%d and %d checks, event %+v", s.livenessChecks, off.livenessChecks, off.events[0])
	}
}

func TestCamerasOfOneDoorGrantOnce(t *testing.T) {
	s := newSimulation()
	other := s.door.NewCamera()
	for range 20 {
		s.observe(other, resident(1, 0))
		s.frame(resident(1, 0))
	}
	s.record(other.Close(s.now))
	s.expect(t, zoeGranted)
}

func TestFacesShowTheirVerdictAndBestPicture(t *testing.T) {
	s := newSimulation()
	zoe := resident(1, 0)
	var best []bool
	for _, f := range []face{flawed(event.ReasonBlurred, zoe), zoe, zoe} {
		got := s.frame(f).Faces[0]
		best = append(best, got.BestPicture)
		if got.Verdict != (visit.Verdict{}) || !s.camera.Deciding() {
			t.Errorf("undecided face: %+v, deciding %v", got, s.camera.Deciding())
		}
	}
	got := s.frame(zoe).Faces[0]
	want := visit.Verdict{Type: event.Known, Name: "Zoë", Granted: true}
	if got.Verdict != want || got.Visit != s.events[0].Visit || s.camera.Deciding() {
		t.Errorf("granted face: %+v, deciding %v", got, s.camera.Deciding())
	}
	if !best[0] || !best[1] || best[2] {
		t.Errorf("best pictures: %v", best)
	}
}

func TestSettledVisitsAllocateNothing(t *testing.T) {
	s := newSimulation()
	faces := []face{resident(1, 0), stranger(2, 0)}
	s.show(4, faces...)
	if allocations := testing.AllocsPerRun(100, func() { s.frame(faces...) }); allocations != 0 {
		t.Errorf("%v allocations a frame", allocations)
	}
}
