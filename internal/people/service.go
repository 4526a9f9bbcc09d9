// Package people is the one service through which the people command and the HTTP API read and
// change who is enrolled. Its errors wrap those of package enrol.
package people

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/enrol"
	"facegate/internal/people/access"
	"facegate/models"
)

// Config is what a Service works on.
type Config struct {
	Store     *enrol.Store // nil on a door that gets its people from a fleet
	Door      string       // this door's id
	DataDir   string
	AuditDir  string // empty without an audit log
	ModelsDir string // of the ONNX files; empty for the default folders
}

// A Service is safe for concurrent use.
type Service struct {
	config     Config
	thumbnails thumbnailCache
	disputes   sync.Mutex // guards the disputes file
}

// New returns a Service. It opens nothing, and needs no closing.
func New(config Config) *Service { return &Service{config: config} }

// ReadOnly returns an enrol.ErrReadOnly that says why people cannot be changed here, or nil.
func (s *Service) ReadOnly() error {
	if s.config.Store == nil {
		return fmt.Errorf("%w: this door gets them from its fleet", enrol.ErrReadOnly)
	}
	return s.config.Store.ReadOnly()
}

// Count is the number of people enrolled.
func (s *Service) Count() int { return len(s.model().People) }

// List returns everybody, sorted by folder.
func (s *Service) List(context.Context) ([]Person, error) {
	everybody := []Person{}
	for _, person := range s.model().People {
		everybody = append(everybody, s.describe(person))
	}
	return everybody, nil
}

// Get returns one person.
func (s *Service) Get(id string) (Person, error) {
	person, err := s.person(id)
	return s.describe(person), err
}

// Change renames a person or changes their rules.
func (s *Service) Change(ctx context.Context, id string, change Change) (Person, error) {
	if err := s.ReadOnly(); err != nil {
		return Person{}, err
	}
	// Rules go first, so that a name that is refused does not hold up a revocation.
	if change.Rules != nil {
		if err := s.config.Store.ChangeRules(ctx, id, change.Rules.Apply); err != nil {
			return Person{}, err
		}
	}
	if change.Name != nil {
		if err := s.config.Store.Rename(ctx, id, *change.Name); err != nil {
			return Person{}, err
		}
	}
	return s.Get(id)
}

// Remove erases a person's photos, templates and snapshots.
func (s *Service) Remove(ctx context.Context, id string) error {
	if err := s.ReadOnly(); err != nil {
		return err
	}
	err := s.config.Store.Remove(ctx, id)
	s.thumbnails.forget(id)
	// Even a removal that reports an error may have taken the person out.
	if _, remains := s.model().Person(id); !remains && s.config.AuditDir != "" {
		err = errors.Join(err, audit.Forget(s.config.AuditDir, id))
	}
	return err
}

func (s *Service) model() *models.Model {
	if s.config.Store == nil {
		return &models.Model{}
	}
	return s.config.Store.Model()
}

func (s *Service) person(id string) (models.Person, error) {
	person, found := s.model().Person(id)
	if !found {
		return person, fmt.Errorf("person %q: %w", id, enrol.ErrNotFound)
	}
	return person, nil
}

func (s *Service) describe(person models.Person) Person {
	described := Person{
		ID:      person.ID,
		Name:    person.Name,
		Rules:   person.Rules,
		Refusal: person.Rules.Refusal(time.Now(), access.ClockSet(), s.config.Door),
		Problem: person.Problem,
		Photos:  []string{},
		Skipped: []Skipped{},
	}
	for _, photo := range person.Photos {
		described.Photos = append(described.Photos, photo.File.Name)
	}
	for _, photo := range person.Skipped {
		described.Skipped = append(described.Skipped, Skipped{File: photo.File.Name, Reason: photo.Reason})
	}
	return described
}
