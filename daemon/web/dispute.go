package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"facegate/daemon/web/api"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/privatefile"
	"facegate/models"
)

const (
	disputesVersion = 1
	maxDisputes     = 1000
)

// disputes is the stored list of the events that named the wrong person. The audit log has their details.
type disputes struct {
	Version int      `json:"version"`
	Events  []string `json:"events"`
}

func (s *server) disputesFile() string { return filepath.Join(privateDir(s.StateDir), "disputes.json") }

func (s *server) disputedEvents() ([]string, error) {
	data, err := os.ReadFile(s.disputesFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var stored disputes
	if json.Unmarshal(data, &stored) != nil || stored.Version != disputesVersion {
		return nil, fmt.Errorf("%s is damaged or from a newer facegate", s.disputesFile())
	}
	return stored.Events, nil
}

func (s *server) recordDispute(e event.Event) error {
	s.disputing.Lock()
	defer s.disputing.Unlock()
	slog.Warn("a visit is reported as misnamed",
		"event", e.ID, "person", e.Person.ID, "score", e.Score, "granted", e.Granted)
	events, err := s.disputedEvents()
	if err != nil || slices.Contains(events, e.ID) {
		return err
	}
	events = append(events[max(len(events)+1-maxDisputes, 0):], e.ID)
	data, err := json.Marshal(disputes{Version: disputesVersion, Events: events})
	if err != nil {
		return err
	}
	if err := privatefile.MkdirAll(privateDir(s.StateDir)); err != nil {
		return err
	}
	return privatefile.Write(s.disputesFile(), data)
}

// notMe handles a report that a visit was given the wrong name.
func (s *server) notMe(_ http.ResponseWriter, r *http.Request) (any, error) {
	e, err := s.visit(r.PathValue("visit"))
	if err != nil {
		return nil, err
	}
	if e.Person == nil {
		return nil, badBody(errors.New("that visit named nobody"))
	}
	var answer api.Dispute
	if lookAlike, err := s.enrolLookAlike(r.Context(), e); err != nil {
		answer.WhyNot = err.Error()
	} else {
		answer.LookAlike = &event.Person{ID: lookAlike.ID, Name: lookAlike.Name}
		named, _ := s.model().Person(e.Person.ID)
		if i, _ := closest(embeddingsOf(named), embeddingsOf(lookAlike)[0]); i >= 0 {
			answer.MatchedPhoto = named.Photos[i].File.Name
		}
	}
	return answer, s.recordDispute(e)
}

// enrolLookAlike adds the visitor as a disabled person. On their next visit that entry is the
// nearer match, or so near that nobody is named. Either way the door stays shut.
func (s *server) enrolLookAlike(ctx context.Context, e event.Event) (models.Person, error) {
	if err := s.readOnly(); err != nil {
		return models.Person{}, err
	}
	jpeg := s.visitPicture(e)
	if jpeg == nil {
		return models.Person{}, errors.New("the visit's picture is no longer kept")
	}
	name := fmt.Sprintf("Not %.60s (%s)", e.Person.Name, e.Time.Local().Format(time.DateTime))
	picture := enrol.Picture{Name: "visit.jpg", Data: jpeg}
	person, results, err := s.Store.Add(ctx, name, access.Rules{Disabled: true}, picture)
	if errors.Is(err, enrol.ErrNoFaces) {
		return person, fmt.Errorf("the visit's picture cannot be used: %s", results[0].Reason)
	} else if err == nil && len(person.Photos) == 0 {
		return person, errors.New("the look-alike was removed meanwhile")
	}
	return person, err
}
