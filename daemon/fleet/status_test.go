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
	s, model := newSite(t, 50), modelOf(1000, 1)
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
			want = []event.Person{{ID: "p500"}}
		}
		if !slices.Equal(door.Honours, want) || door.Online == (door.Door == offline.name) {
			t.Errorf("got %+v", door)
		}
	}
	var table strings.Builder
	check.OK(t, status.WriteTable(&table))
	row := regexp.MustCompile(`(?m)^d7 +offline +behind .*STILL HONOURS the removed person p500$`)
	if !row.MatchString(table.String()) {
		t.Errorf("the table is\n%s", &table)
	}

	offline.start()
	s.awaitStatus("the last acknowledgement", func(s Status) bool { return s.Acknowledged() == 50 })
	for _, door := range doors {
		if door.refusal("p500") != ReasonRevoked || door.refusal("p501") != "" {
			t.Errorf("%s: p500 %q, p501 %q", door.name, door.refusal("p500"), door.refusal("p501"))
		}
		door.awaitPeople(999)
	}
}

func TestAnOfflineDoorIsRememberedUntilItIsForgotten(t *testing.T) {
	s, model := newSite(t, 1), modelOf(2, 1)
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
	l.issue(modelOf(2, 0), now)
	before := l.Sequence
	l.issue(modelOf(1, 0), now.Add(-time.Hour)) // the clock stepped back
	report := func(sequence int64, age time.Duration, clockSet bool) Report {
		return Report{Version: 1, Sequence: sequence, Issued: now.Add(-age), MaxListAge: 60, ClockSet: clockSet}
	}
	for name, c := range map[string]struct {
		report  Report
		honours bool
	}{
		"current":          {report(l.Sequence, 0, true), false},
		"behind":           {report(before, 0, true), true},
		"stale":            {report(before, time.Hour, true), false},
		"without the time": {report(before, time.Hour, false), true},
		"without a list":   {Report{Version: 1}, false},
		"foreign list":     {report(l.Sequence+1, 0, true), true},
		"unreadable":       {Report{}, true},
	} {
		l.Doors = map[string]Report{"door": c.report}
		if got, honoured := l.doorStatus("door", now); (len(honoured) == 1) != c.honours {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	l.issue(modelOf(2, 0), now)
	if len(l.Revoked) != 0 {
		t.Errorf("somebody allowed again is still revoked: %v", l.Revoked)
	}
}

func TestALostLedgerDoesNotRestartTheCount(t *testing.T) {
	s := newSite(t, 0)
	first := s.publish(modelOf(1, 1))
	check.OK(t, os.Remove(filepath.Join(s.dir, ledgerFile)))
	fixture.Eventually(t, "the next second", func() bool { return time.Now().Unix() > first.Sequence })
	if second := s.publish(modelOf(1, 1)); second.Sequence <= first.Sequence {
		t.Errorf("%d came after %d", second.Sequence, first.Sequence)
	}
}

// BenchmarkRevocation is the time from the start of a publication until the broker has delivered
// every door's acknowledgement. All doors, the publisher and the broker share the machine.
func BenchmarkRevocation(b *testing.B) {
	const count = 50
	s, model := newSite(b, count), modelOf(1000, 5)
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
				acknowledged[message.Topic] = true
				took = message.Received.Sub(start)
			}
		}
		total += took
		slowest = max(slowest, took)
		cpu += fixture.CPUTime() - cpuBefore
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
