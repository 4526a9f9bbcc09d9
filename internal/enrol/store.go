package enrol

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"facegate/detect/picture"
	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/wake"
	"facegate/models"
)

// Config says where a Store's files are.
type Config struct {
	Gallery string // empty: the model is used alone
	Model   string
	Models  string // the folder of third-party models; empty for the default folders
}

// A Store keeps a gallery and its model file in step: the model is derived from the gallery.
// A model that did not come from the gallery is used alone, and never overwritten.
// Any number of goroutines and processes may use the same files at once.
//
// Photos are never read under a lock, so a change of rules does not wait for them.
type Store struct {
	config  Config
	options options
	engine  atomic.Pointer[engine]
	current atomic.Pointer[state]
	opened  *models.Model // the last one before Watch

	changed, scanned, unread, refresh wake.Signal // wake the goroutines of Watch
	lastPoll                          atomic.Pointer[time.Time]
	readFailure                       atomic.Pointer[error]

	mutex    sync.Mutex // guards what follows; taken after the gallery's lock
	scanner  gallery.Scanner
	file     modelFile
	followed *models.Model // the last one compiled from the gallery; nil while the model is used alone
	cache    templateCache
	history  history
}

// options are what tests replace.
type options struct {
	openEngine func() (*engine, error)
	now        func() time.Time
	settle     settleTimes
}

// A state is the outcome of one sync.
type state struct {
	model    *models.Model
	readOnly error // why the gallery is not followed
	site     access.Site
	health   Health
	unread   []job
	stamps   []gallery.Stamp
	due      time.Time // when to sync again even if nothing changes; zero for never
}

// Health is what keeps a Store from doing its job. It names no person.
type Health struct {
	// Fault means that the gallery's present state is unknown.
	Fault error
	// Warning means that the model file cannot be read or written, that new photos cannot be read,
	// or that a group is damaged.
	Warning  error
	Problems int // people who are disabled until their folder is corrected
	Held     int // photos that are held back until they are confirmed
}

// OpenStore is Open and then Complete.
func OpenStore(ctx context.Context, config Config) (*Store, error) {
	s, err := Open(ctx, config)
	if err != nil {
		return nil, err
	}
	return s, s.Complete(ctx)
}

// Open loads the model and applies the gallery's rules to it, but reads no photo.
// Where there is no model yet it makes one, and the gallery's folder if need be.
func Open(ctx context.Context, config Config) (*Store, error) {
	return open(ctx, config, options{
		openEngine: func() (*engine, error) { return newEngine(config.Models) },
		now:        time.Now,
		settle:     defaultSettleTimes,
	})
}

func open(ctx context.Context, config Config, options options) (*Store, error) {
	e, err := options.openEngine()
	if err != nil {
		return nil, err
	}
	s := &Store{
		config:  config,
		options: options,
		changed: wake.New(),
		scanned: wake.New(),
		unread:  wake.New(),
		refresh: wake.New(),
		file:    modelFile{path: config.Model},
	}
	s.engine.Store(e)
	s.current.Store(&state{})
	if err := s.createFolders(); err != nil {
		return nil, err
	}
	if err := s.sync(ctx, syncOptions{sweep: true}); s.Model() == nil {
		return nil, err
	}
	s.opened = s.Model()
	return s, nil
}

// Complete reads all new photos, and waits a few seconds at most for folders that have only just changed.
func (s *Store) Complete(ctx context.Context) error {
	deadline := s.options.now().Add(s.options.settle.quiet)
	for {
		switch now := s.current.Load(); {
		case len(now.unread) > 0:
			if err := s.readPhotos(ctx, fullBudget()); err != nil {
				return err
			}
		case !now.due.IsZero() && !now.due.After(deadline):
			select {
			case <-time.After(now.due.Sub(s.options.now())):
			case <-ctx.Done():
				return ctx.Err()
			}
		default:
			s.opened = now.model
			return nil
		}
		if err := s.sync(ctx, syncOptions{}); ctx.Err() != nil {
			return err // any other is in Health
		}
	}
}

// Model returns the current model. It is for LSGM. During a Fault everybody in it is disabled.
func (s *Store) Model() *models.Model { return s.current.Load().model }

// People lists everybody, sorted by folder. The caller must not change the result.
func (s *Store) People() []models.Person { return s.Model().People }

// ReadOnly returns an ErrReadOnly that says why the gallery is not followed, or nil.
func (s *Store) ReadOnly() error { return s.current.Load().readOnly }

// Fault is that of Health.
func (s *Store) Fault() error { return s.Health().Fault }

// Health never blocks.
func (s *Store) Health() Health {
	health := s.current.Load().health
	if failure := s.readFailure.Load(); failure != nil {
		health.Warning = errors.Join(health.Warning, *failure)
	}
	if last := s.lastPoll.Load(); last != nil && s.options.now().Sub(*last) > stallTime {
		health.Fault = fmt.Errorf("the disk with the people has not answered for over %v", stallTime)
	}
	return health
}

// Reload looks at the files again. It reads no photo: Watch and Complete do.
func (s *Store) Reload(ctx context.Context) error { return s.sync(ctx, syncOptions{retry: true}) }

// Refresh makes Watch look again for the networks' files, and Reload. It never blocks.
func (s *Store) Refresh() { s.refresh.Send() }

// Photo returns the content of one of a person's files, used or skipped.
func (s *Store) Photo(id, file string) ([]byte, error) {
	now := s.current.Load()
	person, _ := now.model.Person(id)
	listed := slices.ContainsFunc(slices.Concat(person.Photos, person.Skipped), func(photo models.Photo) bool {
		return photo.File.Name == file
	})
	if !listed || now.readOnly != nil || !picture.IsPicture(file) {
		return nil, NoPhoto(file)
	}
	return picture.ReadFile(filepath.Join(s.config.Gallery, person.Folder, file))
}
