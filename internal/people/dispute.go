package people

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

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

// disputesFile lists the events that named the wrong person. The audit log has their details.
type disputesFile struct {
	Version int      `json:"version"`
	Events  []string `json:"events"`
}

// Report records that an event named the wrong person. jpeg is the visitor's picture, or nil if it is gone.
func (s *Service) Report(ctx context.Context, e event.Event, jpeg []byte) (Dispute, error) {
	var answer Dispute
	if e.Person == nil {
		return answer, fmt.Errorf("%w request: that visit named nobody", enrol.ErrInvalid)
	}
	if lookAlike, err := s.enrolLookAlike(ctx, e, jpeg); err != nil {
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

// Disputed returns the ids of the events that were reported.
func (s *Service) Disputed() ([]string, error) {
	data, err := os.ReadFile(s.disputesPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var stored disputesFile
	if json.Unmarshal(data, &stored) != nil || stored.Version != disputesVersion {
		return nil, fmt.Errorf("%s is damaged or from a newer facegate", s.disputesPath())
	}
	return stored.Events, nil
}

func (s *Service) disputesPath() string {
	return filepath.Join(s.config.DataDir, "web", "disputes.json")
}

func (s *Service) recordDispute(e event.Event) error {
	s.disputes.Lock()
	defer s.disputes.Unlock()
	slog.Warn("a visit is reported as misnamed",
		"event", e.ID, "person", e.Person.ID, "score", e.Score, "granted", e.Granted)
	events, err := s.Disputed()
	if err != nil || slices.Contains(events, e.ID) {
		return err
	}
	events = append(events[max(len(events)+1-maxDisputes, 0):], e.ID)
	data, err := json.Marshal(disputesFile{Version: disputesVersion, Events: events})
	if err != nil {
		return err
	}
	if err := privatefile.MkdirAll(filepath.Dir(s.disputesPath())); err != nil {
		return err
	}
	return privatefile.Write(s.disputesPath(), data)
}

// enrolLookAlike adds the visitor as a disabled person. On their next visit that entry is the
// nearer match, or so near that nobody is named. Either way the door stays shut.
func (s *Service) enrolLookAlike(ctx context.Context, e event.Event, jpeg []byte) (models.Person, error) {
	if err := s.ReadOnly(); err != nil {
		return models.Person{}, err
	}
	if jpeg == nil {
		return models.Person{}, errors.New("the visit's picture is no longer kept")
	}
	name := fmt.Sprintf("Not %.60s (%s)", e.Person.Name, e.Time.Local().Format(time.DateTime))
	picture := Picture{Name: "visit.jpg", Data: jpeg}
	person, results, err := s.config.Store.Add(ctx, name, access.Rules{Disabled: true}, picture)
	if errors.Is(err, enrol.ErrNoFaces) {
		return person, fmt.Errorf("the visit's picture cannot be used: %s", results[0].Reason)
	} else if err == nil && len(person.Photos) == 0 {
		return person, errors.New("the look-alike was removed meanwhile")
	}
	return person, err
}
