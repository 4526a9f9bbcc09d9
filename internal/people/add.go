package people

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"facegate/daemon/audit"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
)

// Add enrols a new person. If no picture can be used, the error is an UnusableError.
func (s *Service) Add(ctx context.Context, name string, rules access.Rules, upload Upload) (Enrolment, error) {
	if err := s.ReadOnly(); err != nil {
		return Enrolment{}, err
	}
	person, results, err := s.config.Store.Add(ctx, name, rules, upload.Pictures...)
	return s.enrolled(person.ID, upload, results, err)
}

// AddPhotos gives a person more photos. If no picture can be used, the error is an UnusableError.
func (s *Service) AddPhotos(ctx context.Context, id string, upload Upload) (Enrolment, error) {
	if err := s.ReadOnly(); err != nil {
		return Enrolment{}, err
	}
	results, err := s.config.Store.AddPhotos(ctx, id, upload.Pictures...)
	return s.enrolled(id, upload, results, err)
}

// enrolled turns what the store returned for an upload into the service's answer.
func (s *Service) enrolled(id string, upload Upload, results []enrol.Result, err error) (Enrolment, error) {
	answer := Enrolment{Added: []string{}, Skipped: []Skipped{}}
	for _, result := range results {
		if result.Reason != "" {
			answer.Skipped = append(answer.Skipped, Skipped{File: result.Name, Reason: result.Reason})
		} else {
			answer.Added = append(answer.Added, result.File)
		}
	}
	if errors.Is(err, enrol.ErrNoFaces) {
		return Enrolment{}, UnusableError{Skipped: answer.Skipped}
	} else if err != nil {
		return Enrolment{}, err
	}
	person, err := s.person(id)
	answer.Person = s.describe(person)
	answer.Warnings = warnings(s.model(), person)
	for _, visit := range upload.Visits {
		err = errors.Join(err, s.eraseSnapshot(visit))
	}
	return answer, err
}

// eraseSnapshot is for a stranger who has been enrolled: the snapshot is not filed under
// them, and so would outlive their removal.
func (s *Service) eraseSnapshot(visit event.Event) error {
	path, err := audit.SnapshotPath(s.config.AuditDir, visit.ID)
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
