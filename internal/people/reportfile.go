package people

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"facegate/internal/privatefile"
	"facegate/models"
)

const (
	reportsVersion = 1
	maxReports     = 1000
)

// reports is what people have said about past visits. It holds ids and no names: the audit log has the details.
type reports struct {
	Version int      `json:"version"`
	Events  []string `json:"events"` // that named the wrong person, oldest first
	// Entries are the look-alike entries made for those, by event. The oldest entries are not listed.
	Entries map[string]lookAlikeEntry `json:"entries,omitempty"`
	// Enrolled maps a visit to the person who was enrolled from its picture.
	Enrolled map[string]string `json:"enrolled,omitempty"`
}

type lookAlikeEntry struct {
	ID    string `json:"id"`
	Named string `json:"named"` // the id of the person whom the visitor was taken for
}

func (r reports) eventOf(entry models.Person) (eventID string, listed bool) {
	for eventID, listed := range r.Entries {
		if listed.ID == entry.ID {
			return eventID, true
		}
	}
	return "", false
}

// isAbout reports whether entry is that of a visitor who was taken for person.
func (r reports) isAbout(entry, person models.Person) bool {
	if eventID, listed := r.eventOf(entry); listed {
		return r.Entries[eventID].Named == person.ID && lookAlikeOf(entry) != ""
	}
	return lookAlikeOf(entry) == fmt.Sprintf("%.60s", person.Name)
}

func (r *reports) drop(eventID string) {
	r.Events = slices.DeleteFunc(r.Events, func(id string) bool { return id == eventID })
	delete(r.Entries, eventID)
}

// forget drops all that refers to a person. Removing a look-alike entry undoes its report.
func (r *reports) forget(id string) {
	for eventID, entry := range r.Entries {
		if entry.ID == id {
			r.drop(eventID)
		} else if entry.Named == id {
			delete(r.Entries, eventID)
		}
	}
	maps.DeleteFunc(r.Enrolled, func(_, person string) bool { return person == id })
}

func (s *Service) reportsPath() string {
	return filepath.Join(s.config.DataDir, "web", "disputes.json")
}

func (s *Service) readReports() (reports, error) {
	stored := reports{Version: reportsVersion, Entries: map[string]lookAlikeEntry{}, Enrolled: map[string]string{}}
	data, err := os.ReadFile(s.reportsPath())
	if s.config.DataDir == "" || errors.Is(err, fs.ErrNotExist) {
		return stored, nil
	} else if err != nil {
		return stored, err
	}
	if json.Unmarshal(data, &stored) != nil || stored.Version != reportsVersion {
		return reports{}, fmt.Errorf("%s is damaged or from a newer facegate", s.reportsPath())
	}
	return stored, nil
}

// changeReports saves what change has altered, even if it then fails. If the file is unreadable,
// change still runs, since it may have a face to keep out or to erase.
func (s *Service) changeReports(change func(*reports) error) error {
	s.reports.Lock()
	defer s.reports.Unlock()
	stored, err := s.readReports()
	if err != nil {
		return errors.Join(err, change(&reports{Entries: map[string]lookAlikeEntry{}, Enrolled: map[string]string{}}))
	}
	before, _ := json.Marshal(stored) // strings cannot fail
	err = change(&stored)
	for len(stored.Events) > maxReports {
		stored.drop(stored.Events[0])
	}
	after, _ := json.Marshal(stored)
	if bytes.Equal(before, after) || s.config.DataDir == "" {
		return err
	}
	return errors.Join(err, privatefile.MkdirAll(filepath.Dir(s.reportsPath())),
		privatefile.Write(s.reportsPath(), after))
}
