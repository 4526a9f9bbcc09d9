package web

import (
	"net/http"
	"os"
	"slices"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/web/api"
	"facegate/internal/enrol"
	"facegate/internal/event"
)

func (s *server) listVisits(_ http.ResponseWriter, r *http.Request) (any, error) {
	filter, err := pageFilter(r.URL.Query())
	if err != nil {
		return nil, err
	}
	page, err := s.readVisits(filter)
	if err != nil {
		return nil, err
	}
	everybody, err := s.people.List(r.Context())
	if err != nil {
		return nil, err
	}
	enrolled := map[string]*api.Named{}
	for _, person := range everybody {
		enrolled[person.ID] = &api.Named{ID: person.ID, Name: person.Name, LookAlike: person.LookAlike}
	}
	// A fault in these files must not hide the history. It shows when they are next written.
	disputed, _ := s.people.Disputed()
	enrolledVisits := s.people.EnrolledVisits()
	snapshots, _ := audit.SnapshotIndex(s.AuditDir)

	answer := api.Visits{Visits: []api.Visit{}, Next: page.Next}
	for _, record := range page.Records {
		e := *record.Event
		visit := api.Visit{
			Event:      e,
			LocalTime:  e.Time.Local().Format(time.RFC3339),
			Delivery:   record.Delivery.String(),
			Lock:       record.Lock,
			Picture:    !s.ofRemovedPerson(e) && (s.recentPicture(e) != nil || snapshots.Has(e.ID)),
			Disputed:   slices.Contains(disputed, e.ID),
			EnrolledAs: enrolled[enrolledVisits[e.Visit]],
		}
		if e.Person != nil {
			visit.Person = enrolled[e.Person.ID]
		}
		answer.Visits = append(answer.Visits, visit)
	}
	if s.people.ReadOnly() == nil {
		s.offerActions(r.Context(), answer.Visits)
	}
	return answer, nil
}

func (s *server) ofRemovedPerson(e event.Event) bool {
	return e.Person != nil && s.people.ReadOnly() == nil && !s.people.Has(e.Person.ID)
}

// recentPicture is a visit's picture in the daemon's memory, or nil.
func (s *server) recentPicture(e event.Event) photo {
	if s.Cameras == nil {
		return nil
	}
	jpeg, _ := s.Cameras.VisitPicture(e.Visit)
	return jpeg
}

// visitPicture is nil once the picture is no longer kept, or its person has been removed.
func (s *server) visitPicture(e event.Event) photo {
	if s.ofRemovedPerson(e) {
		return nil
	}
	if jpeg := s.recentPicture(e); jpeg != nil {
		return jpeg
	}
	path, err := audit.SnapshotPath(s.AuditDir, e.ID)
	if err != nil {
		return nil
	}
	jpeg, _ := os.ReadFile(path)
	return jpeg
}

func (s *server) visitWithPicture(id string) (event.Event, photo, error) {
	e, err := s.visit(id)
	if err != nil {
		return e, nil, err
	}
	if jpeg := s.visitPicture(e); jpeg != nil {
		return e, jpeg, nil
	}
	return e, nil, enrol.Refuse(enrol.ErrNotFound, "the picture of that visit is no longer kept")
}

func (s *server) getVisitPicture(_ http.ResponseWriter, r *http.Request) (any, error) {
	_, jpeg, err := s.visitWithPicture(r.PathValue("visit"))
	return jpeg, err
}

// report handles "That is not me".
func (s *server) report(_ http.ResponseWriter, r *http.Request) (any, error) {
	e, err := s.visit(r.PathValue("visit"))
	if err != nil {
		return nil, err
	}
	return s.people.Report(r.Context(), e, s.visitPicture(e))
}

func (s *server) undoReport(_ http.ResponseWriter, r *http.Request) (any, error) {
	e, err := s.visit(r.PathValue("visit"))
	if err != nil {
		return nil, err
	}
	return nil, s.people.Undo(r.Context(), e)
}
