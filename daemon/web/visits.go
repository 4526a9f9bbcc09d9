package web

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"

	"facegate/daemon/audit"
	"facegate/daemon/web/api"
	"facegate/internal/enrol"
	"facegate/internal/event"
)

const maxVisits = 30

// recent returns the last event of each recent visit, newest first.
func (s *server) recent() ([]event.Event, error) {
	if s.AuditDir == "" {
		return nil, nil
	}
	records, err := audit.Read(s.AuditDir, audit.Filter{Limit: 3 * maxVisits})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var events []event.Event
	seen := map[string]bool{}
	for _, record := range slices.Backward(records) {
		if e := record.Event; e != nil && !seen[e.Visit] {
			seen[e.Visit] = true
			events = append(events, *e)
		}
	}
	return events, nil
}

func (s *server) visit(id string) (event.Event, error) {
	events, err := s.recent()
	if err != nil {
		return event.Event{}, err
	}
	i := slices.IndexFunc(events, func(e event.Event) bool { return e.Visit == id })
	if i < 0 {
		return event.Event{}, fmt.Errorf("recent visit %q: %w", id, enrol.ErrNotFound)
	}
	return events[i], nil
}

// visitPicture is nil once the picture is no longer kept, or its person has been removed.
func (s *server) visitPicture(e event.Event) photo {
	if e.Person != nil && s.people.ReadOnly() == nil {
		if _, err := s.people.Get(e.Person.ID); err != nil {
			return nil
		}
	}
	if s.Cameras != nil {
		if jpeg, kept := s.Cameras.VisitPicture(e.Visit); kept {
			return jpeg
		}
	}
	if e.Type == event.Known {
		return nil
	}
	path, err := audit.SnapshotPath(s.AuditDir, e.ID)
	if err != nil {
		return nil
	}
	jpeg, _ := os.ReadFile(path)
	return jpeg
}

func (s *server) listVisits(http.ResponseWriter, *http.Request) (any, error) {
	events, err := s.recent()
	if err != nil {
		return nil, err
	}
	disputed, _ := s.people.Disputed() // a fault there shows when the next report is made
	visits := []api.Visit{}
	for _, e := range events[:min(len(events), maxVisits)] {
		visits = append(visits, api.Visit{
			Event: e, Picture: s.visitPicture(e) != nil, Disputed: slices.Contains(disputed, e.ID),
		})
	}
	return api.Visits{Visits: visits}, nil
}

func (s *server) visitWithPicture(id string) (event.Event, photo, error) {
	e, err := s.visit(id)
	if err != nil {
		return e, nil, err
	}
	if jpeg := s.visitPicture(e); jpeg != nil {
		return e, jpeg, nil
	}
	return e, nil, fmt.Errorf("the visit's picture: %w", enrol.ErrNotFound)
}

func (s *server) getVisitPicture(_ http.ResponseWriter, r *http.Request) (any, error) {
	_, jpeg, err := s.visitWithPicture(r.PathValue("visit"))
	return jpeg, err
}

// notMe handles a report that a visit was given the wrong name.
func (s *server) notMe(_ http.ResponseWriter, r *http.Request) (any, error) {
	e, err := s.visit(r.PathValue("visit"))
	if err != nil {
		return nil, err
	}
	return s.people.Report(r.Context(), e, s.visitPicture(e))
}
