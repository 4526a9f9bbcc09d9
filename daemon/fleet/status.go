package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"facegate/internal/event"
)

// A Status is the state of a fleet's doors, by their last reports.
type Status struct {
	Sequence int64        `json:"sequence"` // of the last list published; 0 before the first
	Issued   time.Time    `json:"issued,omitzero"`
	Key      string       `json:"key"` // the newest
	Doors    []DoorStatus `json:"doors"`
}

// A DoorStatus is one door's last report, and what follows from it.
type DoorStatus struct {
	Door   string `json:"door"`
	Online bool   `json:"online"`
	Report
	// Stale says that the door grants nobody, as its list is missing or too old.
	Stale bool `json:"stale"`
	// Honours lists the revoked people whom the door may still let in.
	Honours []event.Person `json:"honours"`
}

// Acknowledged counts the doors that hold the last list.
func (s Status) Acknowledged() int {
	count := 0
	for _, door := range s.Doors {
		if door.Sequence == s.Sequence {
			count++
		}
	}
	return count
}

// Err is nil unless some door may still let in somebody who is revoked.
func (s Status) Err() error {
	count := 0
	for _, door := range s.Doors {
		if len(door.Honours) > 0 {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d doors may still honour a revoked person", count, len(s.Doors))
}

// MQTT does not say when the last retained message has come, so a pause stands for it.
const (
	quietTime      = 500 * time.Millisecond
	longestListing = 30 * time.Second
)

// Status collects the doors' reports. It gives doors that are behind up to timeout to catch up.
func (p *Publisher) Status(ctx context.Context, timeout time.Duration) (Status, error) {
	ring, err := readKeyring(p.dir)
	if err != nil {
		return Status{}, err
	}
	reports, online, err := p.listen(ctx, timeout)
	if err != nil {
		return Status{}, err
	}
	status := Status{Key: ring.newest().id(), Doors: []DoorStatus{}}
	err = withLedger(ctx, p.dir, func(l *ledger) error {
		for door, report := range reports {
			l.note(door, report)
		}
		status.Sequence, status.Issued = l.Sequence, l.Issued
		for _, door := range slices.Sorted(maps.Keys(l.Doors)) {
			status.Doors = append(status.Doors, l.doorStatus(door, online[door], time.Now()))
		}
		return nil
	})
	return status, err
}

func (p *Publisher) listen(ctx context.Context, timeout time.Duration) (map[string]Report, map[string]bool, error) {
	reported, stopReports := receive(ctx, p.client.Subscribe, reportTopic("+"))
	defer stopReports()
	announced, stopAnnouncements := receive(ctx, p.client.Subscribe, event.Topics("+").Status())
	defer stopAnnouncements()
	reports, online := map[string]Report{}, map[string]bool{}
	doorOf := func(topic string) string { return strings.Split(topic, "/")[1] }
	settled := func() bool {
		for door, report := range reports {
			if online[door] && (report.Sequence < p.sequence || report.Model == ModelFetching) {
				return false
			}
		}
		return true
	}
	start := time.Now()
	limit := time.After(timeout + longestListing)
	for {
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case message := <-reported:
			report, err := decodeReport(message.Payload)
			if err != nil {
				report.Problem = err.Error()
			}
			reports[doorOf(message.Topic)] = report
		case message := <-announced:
			online[doorOf(message.Topic)] = string(message.Payload) == event.Online
		case <-time.After(quietTime):
			if settled() || time.Since(start) > timeout {
				return reports, online, p.client.WaitConnected(ctx)
			}
		case <-limit:
			return reports, online, nil
		}
	}
}

func (l *ledger) doorStatus(door string, online bool, now time.Time) DoorStatus {
	report := l.Doors[door]
	status := DoorStatus{Door: door, Online: online, Report: report, Stale: report.staleAt(now)}
	status.Honours = []event.Person{}
	for id, revoked := range l.Revoked {
		// A number above the ledger's comes from another publisher, whose list is unknown.
		if !status.Stale && (report.Sequence < revoked.Sequence || report.Sequence > l.Sequence) {
			status.Honours = append(status.Honours, event.Person{ID: id, Name: revoked.Name})
		}
	}
	slices.SortFunc(status.Honours, func(a, b event.Person) int { return strings.Compare(a.Name+a.ID, b.Name+b.ID) })
	return status
}

// Forget drops a door that is gone for good from the status, until it acknowledges a newer list.
func Forget(ctx context.Context, dir, door string) error {
	return withLedger(ctx, dir, func(l *ledger) error {
		report, known := l.Doors[door]
		if !known {
			return fmt.Errorf("`fleet status` has listed no door %q", door)
		}
		l.Forgotten[door] = report.Sequence
		delete(l.Doors, door)
		return nil
	})
}
