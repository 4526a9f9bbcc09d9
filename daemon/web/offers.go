package web

import (
	"context"
	"sync"

	"facegate/daemon/web/api"
	"facegate/internal/event"
)

const (
	// checksPerRequest keeps a long page of visits from taking the CPU from the door. Pictures
	// beyond it count as usable until a later request has checked them.
	checksPerRequest = 8
	maxPictureChecks = 5000
)

// pictureChecks remembers which visits' pictures can be enrolled.
type pictureChecks struct {
	mutex  sync.Mutex
	usable map[pictureKey]bool
}

// A pictureKey has the size, as a visit's picture is replaced by better ones while the visit lasts.
type pictureKey struct {
	event string
	size  int
}

// offerActions marks the visits whose picture can be enrolled, or reported as somebody else's.
func (s *server) offerActions(ctx context.Context, visits []api.Visit) {
	checks := &s.pictureChecks
	checks.mutex.Lock()
	defer checks.mutex.Unlock()
	if checks.usable == nil || len(checks.usable) > maxPictureChecks {
		checks.usable = map[pictureKey]bool{}
	}
	budget := checksPerRequest
	for i := range visits {
		visit := &visits[i]
		e := visit.Event
		canEnrol := e.Type == event.Unknown || visit.Disputed
		canReport := visit.Person != nil && !visit.Person.LookAlike && !visit.Disputed
		flawed := e.Reason == event.ReasonTooSmall || e.Reason == event.ReasonBlurred
		if !visit.Picture || visit.EnrolledAs != nil || flawed || !canEnrol && !canReport {
			continue
		}
		key := pictureKey{event: e.ID, size: len(s.recentPicture(e))}
		usable, checked := checks.usable[key]
		if !checked && budget > 0 {
			budget--
			// The result is kept, so it must not be that of a cancelled check.
			usable = s.people.Usable(context.WithoutCancel(ctx), s.visitPicture(e)) == ""
			checks.usable[key] = usable
		} else if !checked {
			usable = true
		}
		visit.CanEnrol = usable && canEnrol
		visit.CanReport = usable && canReport
	}
}
