package visit_test

import (
	"testing"
	"time"

	"facegate/daemon/visit"
	"facegate/internal/event"
)

// try plays one short visit and reports whether it was granted.
func (s *simulation) try(f face) bool {
	before := len(s.events)
	s.show(1, f)
	s.show(11)
	return len(s.events) > before && s.events[len(s.events)-1].Granted
}

func TestRepeatedRefusalsRaiseOneAlertAndTightenForAWhile(t *testing.T) {
	s := newSimulation()
	justEnough := scoring(s.Threshold(visit.DefaultConfig().FalseAccept/2), resident(1, 0))
	for range 4 {
		s.try(stranger(1, 0))
	}
	if len(s.alerts) != 0 || !s.try(justEnough) {
		t.Fatalf("four strangers: alerts %v, events %+v", s.alerts, s.events)
	}

	s.live = always(0)
	s.try(resident(1, 0))
	s.live = always(0.95)
	if len(s.alerts) != 1 || s.alerts[0].Visits != 5 {
		t.Fatalf("alerts %v", s.alerts)
	}
	if s.try(justEnough) {
		t.Error("a weak match was let in on alert")
	}
	s.live = always(0.6)
	if s.try(resident(1, 0)) {
		t.Error("weak liveness was let in on alert")
	}
	s.live = always(0.95)
	if !s.try(resident(1, 0)) {
		t.Error("a clear match was kept out on alert")
	}

	s.show(5 * 60)
	if !s.try(justEnough) || len(s.alerts) != 1 {
		t.Errorf("after the alert: alerts %v, last event %+v", s.alerts, s.events[len(s.events)-1])
	}
}

func TestEachRetryOnAlertHasWorseOdds(t *testing.T) {
	s := newSimulation()
	for range 5 + 9 {
		s.try(stranger(1, 0))
	}
	if s.try(scoring(s.Threshold(visit.DefaultConfig().FalseAccept/90), resident(1, 0))) {
		t.Error("nine more tries did not tighten the threshold a hundredfold")
	}
}

func TestNoAlertForSpacedStrangersOrDoubtedResidents(t *testing.T) {
	s := newSimulation()
	for range 10 {
		s.try(stranger(1, 0))
		s.show((30 * time.Second).Seconds())
	}
	s.show(120)
	for range 10 {
		s.show(4, flawed(event.ReasonTooSmall, resident(1, 0)))
		s.try(resident(1, 0))
	}
	if len(s.alerts) != 0 || len(s.events) != 30 {
		t.Errorf("alerts %v after %d events", s.alerts, len(s.events))
	}
}

func TestConfigureKeepsCoolDowns(t *testing.T) {
	s := newSimulation()
	s.show(1, resident(1, 0))
	s.show(3)
	s.door.Configure(visit.DefaultConfig())
	s.show(1, resident(1, 0))
	s.expect(t, zoeGranted)
}
