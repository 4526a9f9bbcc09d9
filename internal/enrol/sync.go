package enrol

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"facegate/internal/people/gallery"
	"facegate/internal/privatefile"
	"facegate/models"
)

var errUnsaved = errors.New("the gallery's state is in use, but the model file could not be updated")

// fullBudget reads everything. Each worker may hold a 48 MP picture, so there are few.
func fullBudget() budget { return budget{workers: min(runtime.GOMAXPROCS(0), 4), bar: true} }

// briefBudget leaves cores to the cameras, and ends after a second, so that a revocation never
// waits for a thousand photos that somebody has just copied in.
func briefBudget() budget {
	start := time.Now()
	return budget{
		workers:   min(max(runtime.GOMAXPROCS(0)/2, 1), 2),
		exhausted: func() bool { return time.Since(start) > time.Second },
	}
}

// syncOptions describe one pass that brings the model in step with the gallery.
type syncOptions struct {
	budget budget
	// edit, unless nil, changes the gallery first. It adds the templates that it has to cache.
	edit func(people []gallery.Person, cache templateCache) error
	// sweep erases what crashes left half written.
	sweep bool
}

func (s *Store) sync(ctx context.Context, r syncOptions) error {
	source, unlock, err := s.lockGallery(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	s.mutex.Lock()
	defer s.mutex.Unlock()

	var listing gallery.Listing
	if source.Inode != 0 {
		if listing, err = s.scanner.Scan(source.Path); err != nil {
			return err
		}
	}
	stored, err := s.loadStored()
	if err != nil && !s.mayRebuild(err, source, listing) {
		return err
	}
	// Once in step, a model follows the folder even if that is replaced by an empty one.
	if stored != nil && (!s.following() || stored.Source != s.Model().Source) &&
		!compiledFrom(stored, source, listing) {
		if err := s.useWithoutGallery(stored); err != nil || r.edit == nil {
			return err
		}
		return s.ReadOnly()
	}
	return s.follow(ctx, r, source, listing)
}

func (s *Store) following() bool { return s.Model() != nil && s.ReadOnly() == nil }

// lockGallery keeps other editors out. The source has no inode if there is no gallery.
func (s *Store) lockGallery(ctx context.Context) (source models.Source, unlock func(), err error) {
	if s.config.Gallery == "" {
		return source, func() {}, nil
	}
	if _, err := os.Stat(s.config.Model); errors.Is(err, fs.ErrNotExist) && s.Model() == nil { // a fresh install
		if err := errors.Join(privatefile.MkdirAll(s.config.Gallery),
			privatefile.MkdirAll(filepath.Dir(s.config.Model))); err != nil {
			return source, nil, fmt.Errorf("there is no model at %s, and no gallery to make one from: %w",
				s.config.Model, err)
		}
	}
	source, err = sourceOf(s.config.Gallery)
	if errors.Is(err, fs.ErrNotExist) && !s.following() {
		return source, func() {}, nil
	} else if err != nil {
		return source, nil, fmt.Errorf("gallery: %w", err)
	}
	unlock, err = privatefile.Lock(ctx, source.Path)
	return source, unlock, err
}

// loadStored returns the model file's content, and reads it only if it has changed.
func (s *Store) loadStored() (*models.Model, error) {
	info, err := os.Stat(s.config.Model)
	if err == nil && s.file != nil && os.SameFile(info, s.file) && info.ModTime().Equal(s.file.ModTime()) &&
		info.Size() == s.file.Size() {
		return s.saved, nil
	}
	s.file = nil
	s.saved = nil
	if err != nil {
		return nil, fmt.Errorf("model: %w", err)
	}
	model, err := models.Load(s.config.Model)
	if err == nil {
		s.file = info
		s.saved = model
	}
	return model, err
}

// mayRebuild decides whether a model file that cannot be loaded is the gallery's to replace.
// What a damaged file came from is unknown, so it must lie beside the gallery or have been in step with it.
func (s *Store) mayRebuild(cause error, source models.Source, listing gallery.Listing) bool {
	if source.Inode == 0 || errors.Is(cause, fs.ErrNotExist) {
		return source.Inode != 0
	}
	path, _ := filepath.Abs(s.config.Model)
	beside := filepath.Dir(path) == filepath.Dir(source.Path) && len(listing.People) > 0
	unusable := errors.Is(cause, models.ErrDamaged) || errors.Is(cause, models.ErrNewer)
	// A model that was in step keeps following the gallery whatever happened to its file, or revocations would stop.
	if s.following() || s.Model() == nil && beside && unusable {
		slog.Warn("rebuilding the model from the gallery", "cause", cause)
		return true
	}
	return false
}

// compiledFrom reports whether a model came from this gallery, perhaps before it was moved or restored.
func compiledFrom(model *models.Model, source models.Source, listing gallery.Listing) bool {
	switch {
	case source.Inode == 0 || model.Method != models.LSGM:
		return false
	case model.Source == source:
		return true
	case len(listing.People) == 0:
		// An empty folder at the same path may be another machine's, or a disk that is not mounted.
		return len(model.People) == 0
	case model.Source.Path == source.Path:
		return true
	}
	type photo struct {
		person, name string
		size         int64
	}
	present := map[photo]bool{}
	for _, person := range listing.People {
		for _, file := range person.Files {
			present[photo{person.ID, file.Name, file.Size}] = true
		}
	}
	return slices.ContainsFunc(model.People, func(person models.Person) bool {
		return slices.ContainsFunc(person.Photos, func(p models.Photo) bool {
			return present[photo{person.ID, p.File.Name, p.File.Size}]
		})
	})
}

func (s *Store) useWithoutGallery(model *models.Model) error {
	if err := model.Check(); err != nil {
		return fmt.Errorf("%s: %w", s.config.Model, err)
	}
	why := fmt.Errorf("%w: the model %s is used without a gallery", ErrReadOnly, s.config.Model)
	if s.config.Gallery != "" {
		why = fmt.Errorf("%w: the model %s was made from %s, so the gallery %s is not used; "+
			"to use it, delete the model",
			ErrReadOnly, s.config.Model, model.Source.Path, s.config.Gallery)
		if s.ReadOnly() == nil {
			slog.Warn(why.Error())
		}
	}
	s.publish(&state{model: model, readOnly: why})
	return nil
}

func (s *Store) follow(ctx context.Context, r syncOptions, source models.Source, listing gallery.Listing) error {
	var previous *models.Model
	if s.following() {
		previous = s.Model()
	}
	e := s.engine
	cache := templateCache{}
	e.framing = keptFraming(e.framing, s.saved, previous)
	e.cacheTemplates(cache, s.saved)
	if previous != s.saved {
		e.cacheTemplates(cache, previous)
	}
	if s.saved != nil && !e.canReuse(s.saved) && previous == nil {
		slog.Info("rebuilding the model from the gallery, as it was made by another release or detector", "gallery",
			source.Path)
	}

	var editErr, err error
	if r.edit != nil {
		// Even an edit that fails may have changed something.
		editErr = r.edit(listing.People, cache)
		ctx = context.WithoutCancel(ctx)
		if listing, err = s.scanner.Scan(source.Path); err != nil {
			return errors.Join(editErr, err)
		}
	}
	if r.sweep {
		if err := errors.Join(gallery.Editor{Dir: source.Path}.Sweep(), privatefile.Sweep(s.config.Model)); err != nil {
			slog.Warn("what an interrupted change left behind cannot be erased", "error", err)
		}
	}
	result, failure := e.compile(ctx, source, listing.People, cache, r.budget)
	// A detector that fails keeps new photos out, but must not keep removed people in.
	if failure != nil && !e.canReuse(previous) {
		return errors.Join(editErr, failure)
	}
	model := result.model
	if previous.Equal(model) {
		model = previous
	} else {
		logNewNotes(previous, s.saved, model)
	}
	s.publish(&state{model: model, unfinished: result.unread > 0 && failure == nil})
	// Saving after every round of a long import would wear the SD card.
	if result.unread == 0 || r.edit != nil {
		err = s.save(model)
	}
	return errors.Join(editErr, failure, err)
}

// keptFraming stays with a model's framing, unless YuNet can now improve on the cascade's.
func keptFraming(available string, candidates ...*models.Model) string {
	for _, model := range candidates {
		if model != nil && (model.Framing == models.Cropped || model.Framing == framedByYuNet) {
			return model.Framing
		}
	}
	return available
}

func (s *Store) save(model *models.Model) error {
	if !s.saved.Equal(model) {
		if err := model.Save(s.config.Model); err != nil {
			return fmt.Errorf("%w: %w", errUnsaved, err)
		}
		s.file, _ = os.Stat(s.config.Model) // without it, the file is merely read again
	}
	s.saved = model
	return nil
}

func (s *Store) publish(next *state) {
	if last := s.current.Swap(next); last.model != next.model || next.unfinished {
		s.changed.Send()
	}
}

// logNewNotes logs the problems and skipped photos that are new. Problems are also logged at each start.
func logNewNotes(previous, saved, next *models.Model) {
	logged := map[Note]bool{}
	for _, note := range notesOf(previous) {
		logged[note] = true
	}
	for _, note := range notesOf(saved) {
		logged[note] = logged[note] || note.Kind != Disabled
	}
	for _, note := range notesOf(next) {
		if !logged[note] {
			slog.Warn("gallery", string(note.Kind), note.Path, "reason", note.Reason)
		}
	}
}
