package enrol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"facegate/internal/people/gallery"
	"facegate/internal/privatefile"
	"facegate/models"
)

// lockTimeout bounds how long another process can delay a change made by hand.
const lockTimeout = time.Second

// syncOptions describe one pass that brings the model in step with the gallery.
type syncOptions struct {
	// edit, unless nil, changes the gallery first.
	edit func(scan) error
	// retry has the photos that could not be opened read again.
	retry bool
	// sweep erases what crashes left half written.
	sweep bool
}

// sync is the one place that decides who is enrolled, and under which rules.
func (s *Store) sync(ctx context.Context, o syncOptions) error {
	unlock, lockErr := s.lock(ctx, o.edit != nil)
	if lockErr == nil {
		defer unlock()
	} else if ctx.Err() != nil {
		return lockErr
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()

	found, err := s.load()
	if s.followed == nil {
		return s.useAlone(found, err, o)
	}
	last := s.followed
	if errors.Is(err, fs.ErrNotExist) { // deleting the model confirms that the gallery is empty
		last = nil
	}
	if fault := found.fault(last, s.config.Model); fault != nil {
		return s.suspend(found, fault)
	}

	var editErr error
	if o.edit != nil {
		if lockErr != nil {
			return lockErr
		}
		s.history.apply(found.People, s.options.now())
		editErr = o.edit(found) // even one that fails may have changed something
		found = scanGallery(&s.scanner, s.config.Gallery)
		if fault := found.fault(last, s.config.Model); fault != nil {
			return errors.Join(editErr, s.suspend(found, fault))
		}
	}
	next := s.compile(found, o.retry)
	if lockErr != nil { // the rules hold now, and are saved later
		next.due = s.options.now().Add(lockTimeout)
		s.publish(next)
		return nil
	}
	s.publish(next)
	return errors.Join(editErr, s.persist(*next, o))
}

// lock keeps other editors out.
func (s *Store) lock(ctx context.Context, required bool) (unlock func(), err error) {
	if s.config.Gallery == "" {
		return func() {}, nil
	}
	if !required {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lockTimeout)
		defer cancel()
	}
	return privatefile.Lock(ctx, s.config.Gallery)
}

// load reads both sides, and sets s.followed if the model is the gallery's. The error is the model file's.
func (s *Store) load() (found scan, err error) {
	fresh, err := s.file.load()
	if s.config.Gallery == "" {
		return found, err
	}
	found = scanGallery(&s.scanner, s.config.Gallery)
	switch {
	case err == nil && (fresh || s.followed == nil):
		if found.compiledInto(s.file.model) {
			s.follow(s.file.model)
		} else {
			s.followed = nil
		}
	case err == nil, s.followed != nil:
		// Whatever happens to its file, the model keeps following the gallery, or revocations would stop.
	case found.err == nil && errors.Is(err, fs.ErrNotExist):
		s.follow(&models.Model{})
	case s.Model() == nil && found.mayReplace(s.config.Model, err):
		slog.Warn("rebuilding the model from the gallery", "cause", err)
		s.follow(&models.Model{})
	}
	return found, err
}

// follow takes over what a model from the gallery knows.
func (s *Store) follow(model *models.Model) {
	if s.followed == nil {
		s.cache = templateCache{}
		s.history = newHistory(model, s.options.settle)
	}
	s.followed = model
	s.cache.addModel(model, s.engine.Load())
}

// useAlone publishes the model file as it is. If that is unusable, the old model stays in use.
func (s *Store) useAlone(found scan, err error, o syncOptions) error {
	next := &state{model: s.file.model, stamps: append(found.Stamps, s.file.stamp)}
	if err == nil {
		if err = next.model.Check(); err != nil {
			err = fmt.Errorf("%s: %w", s.config.Model, err)
		}
	}
	if err != nil {
		next.model = s.Model()
		if next.model == nil {
			return err
		}
		next.health.Warning = err
		if s.ReadOnly() == nil || s.Fault() != nil { // the gallery's model was replaced by an unusable one
			next.model = disableAll(next.model, "the model file is unusable")
			next.health.Fault = err
		}
	}
	next.readOnly = fmt.Errorf("%w: the model %s is used without a gallery", ErrReadOnly, s.config.Model)
	if s.config.Gallery != "" {
		next.readOnly = fmt.Errorf("%w: the model %s was not made from the gallery %s, so that is not used; "+
			"to use it, delete the model", ErrReadOnly, s.config.Model, s.config.Gallery)
		if s.ReadOnly() == nil {
			slog.Warn(next.readOnly.Error())
		}
		if len(found.People) > 0 { // changes to these people have no effect
			next.health.Warning = cmp.Or(err, next.readOnly)
		}
	}
	s.publish(next)
	if o.edit != nil {
		return next.readOnly
	}
	return err
}

// suspend disables everybody until the gallery is back. They keep their ids, and the model file
// stays as it is, so that nothing takes them for removed.
func (s *Store) suspend(found scan, fault error) error {
	next := &state{
		model:    disableAll(s.followed, "the gallery is missing"),
		readOnly: fmt.Errorf("%w: %w", ErrReadOnly, fault),
		health:   Health{Fault: fault},
		stamps:   append(found.Stamps, s.file.stamp),
	}
	s.publish(next)
	return next.readOnly
}

func disableAll(model *models.Model, problem string) *models.Model {
	disabled := *model
	disabled.People = slices.Clone(model.People)
	for i := range disabled.People {
		disabled.People[i].Rules.Disabled = true
		disabled.People[i].Problem = problem
	}
	return &disabled
}

// compile makes the state for a scan out of the photos that have been read so far.
func (s *Store) compile(found scan, retry bool) *state {
	next := &state{site: found.Site, stamps: append(found.Stamps, s.file.stamp)}
	next.due = s.history.apply(found.People, s.options.now())
	e := s.engine.Load()
	next.unread = s.cache.update(found, e, retry)
	next.model = s.cache.assemble(found, e)
	for _, person := range next.model.People {
		if person.Problem != "" && !isSettling(person.Problem) {
			next.health.Problems++
		}
		for _, photo := range person.Skipped {
			if photo.Held {
				next.health.Held++
			}
		}
	}
	logNewNotes(s.Model(), s.file.model, next.model)
	if s.followed.Equal(next.model) {
		next.model = s.followed
	}
	s.followed = next.model
	return next
}

// persist saves the model after it has been published, so that a slow disk does not delay it.
func (s *Store) persist(next state, o syncOptions) error {
	if o.sweep {
		err := errors.Join(gallery.Editor{Dir: s.config.Gallery}.Sweep(), privatefile.Sweep(s.config.Model))
		if err != nil {
			slog.Warn("what an interrupted change left behind cannot be erased", "error", err)
		}
	}
	// Saving after every round of a long import would wear the SD card.
	if len(next.unread) > 0 && o.edit == nil && s.readFailure.Load() == nil {
		return nil
	}
	s.file.failure = s.file.save(s.followed)
	next.stamps = append(slices.Clone(next.stamps[:len(next.stamps)-1]), s.file.stamp)
	s.publish(&next)
	return s.file.failure
}

func (s *Store) publish(next *state) {
	last := s.current.Load()
	if last.model.Equal(next.model) {
		next.model = last.model
	}
	if next.readOnly == nil {
		next.health.Warning = errors.Join(s.file.failure, siteWarning(next.site))
	}
	logNewError(last.health.Fault, next.health.Fault)
	logNewError(last.health.Warning, next.health.Warning)
	s.current.Store(next)
	s.scanned.Send()
	if last.model != next.model {
		s.changed.Send()
	}
	if len(next.unread) > 0 && s.readFailure.Load() == nil {
		s.unread.Send()
	}
}

func logNewError(last, next error) {
	if next != nil && (last == nil || last.Error() != next.Error()) {
		slog.Error("the people are not in step with their files", "error", next)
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
		if !logged[note] && !isSettling(note.Reason) {
			slog.Warn("gallery", string(note.Kind), note.Path, "reason", note.Reason)
		}
	}
}
