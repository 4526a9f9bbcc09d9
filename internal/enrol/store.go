package enrol

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"facegate/detect/picture"
	"facegate/internal/people/gallery"
	"facegate/internal/wake"
	"facegate/models"
)

// Config says where a Store's files are.
type Config struct {
	Gallery string // empty: the model is used alone
	Model   string
	Models  string // the folder of ONNX files; empty for the default folders
}

// The errors of a Store that are the caller's fault.
var (
	ErrNotFound  = errors.New("not found")
	ErrInvalid   = errors.New("invalid")
	ErrNameTaken = errors.New("somebody of that name is enrolled already")
	ErrNoFaces   = errors.New("none of the pictures can be used")
	ErrReadOnly  = errors.New("people cannot be changed here")
	// ErrProblem refuses to change somebody whose folder needs correcting by hand. They can still be removed.
	ErrProblem = errors.New("this person's folder needs mending first")
)

// A Store keeps a gallery and its model file in step. The gallery is authoritative, and the model
// follows it. A model that did not come from the gallery is used alone, and never overwritten.
// Any number of goroutines and processes may use the same files at once.
type Store struct {
	config  Config
	engine  engine
	current atomic.Pointer[state]
	opened  *models.Model
	changed wake.Signal // wakes Watch

	mutex   sync.Mutex // guards what follows; taken after the gallery's lock
	scanner gallery.Scanner
	file    os.FileInfo   // of the model file, when it was last read or written
	saved   *models.Model // its content then
}

type state struct {
	model      *models.Model
	readOnly   error // why the gallery is not followed
	unfinished bool  // photos are left for another syncOptions
}

// OpenStore loads the model and brings it in step with the gallery. Where there is no model
// yet it makes one, and the gallery's folder if need be.
func OpenStore(ctx context.Context, config Config) (*Store, error) {
	return open(ctx, config, newEngine(config.Models))
}

func open(ctx context.Context, config Config, e engine) (*Store, error) {
	s := &Store{config: config, engine: e, changed: wake.New()}
	s.current.Store(&state{})
	if err := s.sync(ctx, syncOptions{budget: fullBudget(), sweep: true}); errors.Is(err, errUnsaved) {
		slog.Error("carrying on from memory", "error", err)
	} else if err != nil {
		return nil, err
	}
	s.opened = s.Model()
	return s, nil
}

// Model returns the current model. It is for LSGM, and its templates are never stale.
func (s *Store) Model() *models.Model { return s.current.Load().model }

// People lists everybody, sorted by folder. The caller must not change the result.
func (s *Store) People() []models.Person { return s.Model().People }

// ReadOnly returns an ErrReadOnly that says why the model is used alone, or nil.
func (s *Store) ReadOnly() error { return s.current.Load().readOnly }

// Reload looks at the files again. Where they cannot be read, the old model stays in use.
func (s *Store) Reload(ctx context.Context) error {
	return s.sync(ctx, syncOptions{budget: briefBudget()})
}

// Photo returns the content of one of a person's files, used or skipped.
func (s *Store) Photo(id, file string) ([]byte, error) {
	now := s.current.Load()
	if person, ok := now.model.Person(id); ok && now.readOnly == nil && picture.IsPicture(file) {
		for _, photos := range [][]models.Photo{person.Photos, person.Skipped} {
			for _, photo := range photos {
				if photo.File.Name == file {
					return picture.ReadFile(filepath.Join(s.config.Gallery, person.Folder, file))
				}
			}
		}
	}
	return nil, fmt.Errorf("photo %q: %w", file, ErrNotFound)
}
