package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"facegate/daemon/broker"
	"facegate/internal/event"
	"facegate/internal/wake"
	"facegate/models"
)

// A Status is the state of a fleet's doors, by their last reports.
type Status struct {
	Sequence int64        `json:"sequence"` // of the last list published; 0 before the first
	Issued   time.Time    `json:"issued,omitzero"`
	Key      string       `json:"key"` // the newest
	Doors    []DoorStatus `json:"doors"`
	// Unpublished lists those who have lost access that the last list on the broker still gives them.
	Unpublished []event.Person `json:"unpublished"`
	// Fault says why the publisher cannot tell who should be let in.
	Fault string `json:"fault,omitempty"`
}

// A DoorStatus is one door's last report, and what follows from it.
type DoorStatus struct {
	Door   string `json:"door"`
	Online bool   `json:"online"`
	Report
	// Stale says that the door grants nobody, as its list is missing or too old.
	Stale bool `json:"stale"`
	// Honours lists the revoked people whom the door may still let in. Those who were removed have no name.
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
	if s.Fault != "" {
		return errors.New(s.Fault)
	}
	if len(s.Unpublished) > 0 {
		return errors.New("a revocation is not published: run `facegate fleet publish`")
	}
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

// Status collects the doors' reports, and compares the last list with the model that should be in
// force, unless that is nil. It gives doors that are behind up to timeout to catch up.
func (p *Publisher) Status(ctx context.Context, model *models.Model, timeout time.Duration) (Status, error) {
	monitor := NewMonitor(p.dir, p.client)
	if err := p.listen(ctx, monitor, timeout); err != nil {
		return Status{}, err
	}
	return monitor.Status(ctx, model)
}

// Inspect is Status for the publisher in dir, but changes no file and does not look at the gallery.
func Inspect(ctx context.Context, dir string, client *broker.Client) (Status, error) {
	p, err := NewPublisher(dir, client)
	if err != nil {
		return Status{}, err
	}
	monitor := NewMonitor(dir, client)
	if err := p.listen(ctx, monitor, 0); err != nil {
		return Status{}, err
	}
	l, _, err := readLedger(dir)
	if err != nil {
		return Status{}, err
	}
	return monitor.judge(l, nil), nil
}

func (p *Publisher) listen(ctx context.Context, monitor *Monitor, timeout time.Duration) error {
	heard := wake.New()
	defer monitor.Listen(func(string) { heard.Send() })()
	start := time.Now()
	for limit := time.After(timeout + longestListing); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-heard:
		case <-time.After(quietTime):
			if p.client.Connected() && (monitor.settled(p.sequence) || time.Since(start) > timeout) {
				return nil
			}
		case <-limit:
			if !p.client.Connected() {
				return broker.ErrNotConnected
			}
			return nil
		}
	}
}

func (l *ledger) status(online map[string]bool, model *models.Model) Status {
	unpublished := l.unpublished(model)
	status := Status{Sequence: l.Sequence, Issued: l.Issued, Doors: []DoorStatus{}}
	status.Unpublished = named(unpublished, model)
	for _, door := range slices.Sorted(maps.Keys(l.Doors)) {
		state, honoured := l.doorStatus(door, time.Now())
		if !state.Stale {
			honoured = append(honoured, unpublished...)
		}
		state.Online = online[door]
		state.Honours = named(honoured, model)
		status.Doors = append(status.Doors, state)
	}
	return status
}

func (l *ledger) unpublished(model *models.Model) (ids []string) {
	if model != nil {
		ids = l.revokedBy(allowedIn(model))
	}
	for id, revoked := range l.Revoked {
		if l.Unsent > 0 && revoked.Sequence >= l.Unsent {
			ids = append(ids, id)
		}
	}
	return ids
}

// doorStatus also returns the ids of those whose revocation the door has not acknowledged.
func (l *ledger) doorStatus(door string, now time.Time) (status DoorStatus, honoured []string) {
	report := l.Doors[door]
	status = DoorStatus{Door: door, Report: report, Stale: report.staleAt(now)}
	for id, revoked := range l.Revoked {
		// A number above the ledger's comes from another publisher, whose list is unknown.
		if !status.Stale && (report.Sequence < revoked.Sequence || report.Sequence > l.Sequence) {
			honoured = append(honoured, id)
		}
	}
	return status, honoured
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
