package fleet

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func startDoors(s *site, count, people int) []*testDoor {
	doors := make([]*testDoor, count)
	for i := range doors {
		doors[i] = s.door(i, nil)
	}
	for _, door := range doors {
		door.awaitPeople(people)
	}
	return doors
}

func TestFiftyDoorsAcknowledgeARevocationAndAnOfflineOneCatchesUp(t *testing.T) {
	s, model := newSite(t, 50), crowd(1000, 1)
	s.publish(model)
	doors := startDoors(s, 50, 1000)
	offline := doors[7]
	s.awaitStatus("all reports", func(s Status) bool { return s.Acknowledged() == 50 })
	offline.stop()

	s.publish(without(model, "p500"))
	status := s.awaitStatus("49 acknowledgements", func(s Status) bool { return s.Acknowledged() == 49 })
	for _, door := range status.Doors {
		var want []event.Person
		if door.Door == offline.name {
			want = []event.Person{{ID: "p500", Name: "person 500"}}
		}
		if !slices.Equal(door.Honours, want) || door.Online == (door.Door == offline.name) {
			t.Errorf("got %+v", door)
		}
	}
	var table strings.Builder
	check.OK(t, status.WriteTable(&table))
	if !regexp.MustCompile(`(?m)^d7 +offline +behind .*STILL HONOURS "person 500"$`).MatchString(table.String()) {
		t.Errorf("the table is\n%s", &table)
	}

	offline.start()
	s.awaitStatus("the last acknowledgement", func(s Status) bool { return s.Acknowledged() == 50 })
	for _, door := range doors {
		if door.verdict("p500") != ReasonRevoked || door.verdict("p501") != "" {
			t.Errorf("%s: p500 %q, p501 %q", door.name, door.verdict("p500"), door.verdict("p501"))
		}
		door.awaitPeople(999)
	}
}

func TestAnOfflineDoorIsRememberedUntilItIsForgotten(t *testing.T) {
	s, model := newSite(t, 1), crowd(2, 1)
	s.publish(model)
	door := s.door(0, nil)
	s.awaitStatus("the report", func(s Status) bool { return s.Acknowledged() == 1 })
	door.stop()
	s.broker.Restart()
	s.publisher = s.newPublisher("fleet")
	model.People[1].Rules.Disabled = true
	s.publish(model)
	s.awaitStatus("the warning", func(s Status) bool { return len(s.Doors) == 1 && len(s.Doors[0].Honours) == 1 })
	check.OK(t, Forget(t.Context(), s.dir, "d0"))
	s.awaitStatus("no door", func(s Status) bool { return len(s.Doors) == 0 })
	door.start()
	s.awaitStatus("its return", func(s Status) bool { return s.Acknowledged() == 1 })
}

func TestWhomADoorMayStillHonour(t *testing.T) {
	now := time.Now()
	l := ledger{Revoked: map[string]revocation{}}
	l.issue(crowd(2, 0), now)
	before := l.Sequence
	l.issue(crowd(1, 0), now.Add(-time.Hour)) // the clock stepped back
	for name, c := range map[string]struct {
		report  Report
		honours bool
	}{
		"current":          {Report{Version: 1, Sequence: l.Sequence, Issued: now, MaxListAge: 60, ClockSet: true}, false},
		"behind":           {Report{Version: 1, Sequence: before, Issued: now, MaxListAge: 60, ClockSet: true}, true},
		"stale":            {Report{Version: 1, Sequence: before, Issued: now.Add(-time.Hour), MaxListAge: 60, ClockSet: true}, false},
		"without the time": {Report{Version: 1, Sequence: before, Issued: now.Add(-time.Hour), MaxListAge: 60}, true},
		"without a list":   {Report{Version: 1}, false},
		"foreign list":     {Report{Version: 1, Sequence: l.Sequence + 1, Issued: now, MaxListAge: 60, ClockSet: true}, true},
		"unreadable":       {Report{}, true},
	} {
		l.Doors = map[string]Report{"door": c.report}
		if got := l.judge("door", true, now); (len(got.Honours) == 1) != c.honours {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if l.issue(crowd(2, 0), now); len(l.Revoked) != 0 {
		t.Errorf("somebody allowed again is still revoked: %v", l.Revoked)
	}
}

func TestALostLedgerDoesNotRestartTheCount(t *testing.T) {
	s := newSite(t, 0)
	first := s.publish(crowd(1, 1))
	check.OK(t, os.Remove(filepath.Join(s.dir, ledgerFile)))
	fixture.Eventually(t, "the next second", func() bool { return time.Now().Unix() > first.Sequence })
	if second := s.publish(crowd(1, 1)); second.Sequence <= first.Sequence {
		t.Errorf("%d came after %d", second.Sequence, first.Sequence)
	}
}

// BenchmarkRevocation is the time from the start of a publication until the broker has delivered
// every door's acknowledgement. All doors, the publisher and the broker share the machine.
func BenchmarkRevocation(b *testing.B) {
	const count = 50
	s, model := newSite(b, count), crowd(1000, 5)
	first := s.publish(model)
	doors := startDoors(s, count, 1000)
	reports := s.broker.As("fleet").Subscribe(b, reportTopic("+"))
	var total, slowest, cpu time.Duration
	var last Publication
	for b.Loop() {
		model = without(model, model.People[0].ID)
		start, cpuBefore := time.Now(), fixture.CPUTime()
		last = s.publish(model)
		var took time.Duration
		for acknowledged := map[string]bool{}; len(acknowledged) < count; {
			message := reports.Next(b)
			if report, _ := decodeReport(message.Payload); report.Sequence == last.Sequence {
				acknowledged[message.Topic], took = true, message.Received.Sub(start)
			}
		}
		total, slowest, cpu = total+took, max(slowest, took), cpu+fixture.CPUTime()-cpuBefore
		for _, door := range doors {
			door.awaitPeople(len(model.People))
		}
	}
	b.ReportMetric(total.Seconds()/float64(b.N), "s/all-acknowledged")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/all-acknowledged")
	b.ReportMetric(slowest.Seconds(), "s/slowest")
	b.ReportMetric(float64(last.ListBytes), "B/list")
	b.ReportMetric(float64(first.ModelBytes), "B/model")
	b.ReportMetric(float64(first.Parts), "parts")
}
