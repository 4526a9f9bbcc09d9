// Package people is the one service through which the people command and the HTTP API read and
// change who is enrolled. Its errors wrap those of package enrol.
package people

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"
	"time"

	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/people/pin"
	"facegate/models"
)

// Config is what a Service works on.
type Config struct {
	Store     *enrol.Store // nil on a door that gets its people from a fleet
	Door      string       // this door's id
	DataDir   string
	AuditDir  string // empty without an audit log
	ModelsDir string // of the third-party models; empty for the default folders
	// EraseRecent, unless nil, drops those of the visitors' pictures in memory for which shows is true.
	// shows is slow, and not for concurrent use.
	EraseRecent func(shows func(jpeg []byte) bool)
	Publisher   bool               // this is a fleet's publisher, and no door
	Audit       func(event.Change) // unless nil, it is told of each change; see WithOperator
}

// A Service is safe for concurrent use.
type Service struct {
	config     Config
	thumbnails thumbnailCache
	reports    sync.Mutex // guards their file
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
	doors := s.siteDoors()
	for _, person := range s.model().People {
		everybody = append(everybody, s.describe(person, doors))
	}
	return everybody, nil
}

// Has reports whether somebody is enrolled.
func (s *Service) Has(id string) bool {
	_, found := s.model().Person(id)
	return found
}

// Get returns one person, with any doubts about their photos.
func (s *Service) Get(id string) (Person, error) {
	person, err := s.person(id)
	if err != nil {
		return Person{}, err
	}
	described := s.describe(person, s.siteDoors())
	doubts, warnings := s.review(person)
	described.Doubts = doubts
	described.Warnings = append(described.Warnings, warnings...)
	return described, nil
}

// Change renames a person or changes their rules.
func (s *Service) Change(ctx context.Context, id string, change Change) (Person, error) {
	if err := s.ReadOnly(); err != nil {
		return Person{}, err
	}
	var taken error
	var before models.Person
	var accepted bool
	err := s.config.Store.Change(ctx, id, func(name *string, rules *access.Rules) error {
		before = models.Person{ID: id, Name: *name, Rules: rules.Clone()}
		if change.Revision != "" && change.Revision != revisionOf(before) {
			return enrol.ErrStale
		}
		if change.Name != nil {
			*name = *change.Name
		}
		if change.Rules != nil {
			change.Rules.Apply(rules)
		}
		if questions := s.questions(before, *name, *rules); change.Ask && !change.Confirm && len(questions) > 0 {
			return cmp.Or[error](enrol.CheckRules(*rules), UnconfirmedError{Questions: questions})
		}
		if clean, _ := enrol.CleanName(*name); clean != before.Name && !change.Confirm &&
			slices.Contains(s.model().Names(), clean) {
			*name = before.Name // the rules are saved all the same
			taken = enrol.NameTaken(clean)
		}
		accepted = true
		return nil
	})
	if after, found := s.model().Person(id); found && accepted { // an error may have left a part saved
		s.auditChange(ctx, before, after)
	}
	if err == nil && change.PIN != nil {
		err = s.setPIN(ctx, id, *change.PIN)
	}
	if err := cmp.Or(err, taken); err != nil {
		return Person{}, err
	}
	return s.Get(id)
}

func (s *Service) setPIN(ctx context.Context, id, digits string) (err error) {
	hash := ""
	details := "PIN removed"
	if digits != "" {
		details = "PIN set"
		if hash, err = pin.Hash(digits); err != nil {
			return enrol.Refuse(enrol.ErrInvalid, "%v", err)
		}
	}
	if err := s.config.Store.SetPINHash(ctx, id, hash); err != nil {
		return err
	}
	s.auditID(ctx, "pin", id, details)
	return nil
}

// refusal is, on a publisher, empty if any door would let the person in now.
func (s *Service) refusal(rules access.Rules, doors []string) string {
	if !s.config.Publisher {
		return rules.Refusal(time.Now(), access.ClockSet(), s.config.Door)
	}
	refusal := event.ReasonWrongDoor
	for _, door := range append(slices.Clip(doors), access.AllDoors) {
		switch reason := rules.Refusal(time.Now(), true, door); reason {
		case event.ReasonWrongDoor:
		case event.ReasonOutOfHours:
			refusal = reason
		default:
			return reason
		}
	}
	return refusal
}

func revisionOf(person models.Person) string {
	person.Rules.Grants = nil
	sum := sha256.Sum256(append([]byte(person.Name+"\n"), person.Rules.Encode()...))
	return hex.EncodeToString(sum[:8])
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
		return person, enrol.ErrNoPerson
	}
	return person, nil
}

func (s *Service) describe(person models.Person, doors []string) Person {
	described := Person{
		ID:        person.ID,
		Name:      person.Name,
		Rules:     person.Rules,
		Refusal:   s.refusal(person.Rules, doors),
		Revision:  revisionOf(person),
		HasPIN:    person.PINHash != "",
		LookAlike: lookAlikeOf(person) != "",
		Warnings:  s.doubtsAbout(person.Rules, doors),
		Problem:   person.Problem,
		Photos:    []string{},
		Skipped:   []Skipped{},
	}
	described.Rules.Grants = nil
	for _, photo := range person.Photos {
		described.Photos = append(described.Photos, photo.File.Name)
	}
	for _, photo := range person.Skipped {
		described.Skipped = append(described.Skipped,
			Skipped{File: photo.File.Name, Reason: photo.Reason, Held: photo.Held})
	}
	return described
}
