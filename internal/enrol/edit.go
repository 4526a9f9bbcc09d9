package enrol

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"facegate/detect/picture"
	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/models"
)

// A Picture is a photo file's name and content. Its extension is set from its content.
type Picture = gallery.Picture

// A Result is what became of one picture.
type Result struct {
	Name   string // as given
	File   string // its name in the person's folder; empty if it was skipped
	Reason string // why it was skipped
}

// Add enrols a new person, with rules that hold from the first moment. Pictures without one clear
// face are skipped, and not stored. If all are, the error is ErrNoFaces, nobody is added, and the
// results still say why. With no pictures at all, the person is added without photos.
func (s *Store) Add(
	ctx context.Context, name string, rules access.Rules, pictures ...Picture,
) (models.Person, []Result, error) {
	name, err := gallery.CleanName(name)
	if err = errors.Join(err, rules.Validate()); err != nil {
		return models.Person{}, nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	batch, err := s.prepare(ctx, pictures, nil)
	if err != nil {
		return models.Person{}, batch.results, err
	}
	var id string
	err = s.edit(ctx, func(people []gallery.Person, cache templateCache) error {
		if err := checkFree(people, name, ""); err != nil {
			return err
		}
		person, err := s.editor().Create(name, rules, batch.pictures)
		id = person.ID
		batch.stored(cache, id, person.Files)
		return err
	})
	person, _ := s.Model().Person(id)
	return person, batch.results, err
}

// AddPhotos gives a person more photos. It skips pictures as Add does.
func (s *Store) AddPhotos(ctx context.Context, id string, pictures ...Picture) ([]Result, error) {
	enrolled, _ := s.Model().Person(id)
	batch, err := s.prepare(ctx, pictures, enrolled.Photos)
	if err != nil {
		return batch.results, err
	}
	return batch.results, s.editPerson(ctx, id,
		func(person gallery.Person, _ []gallery.Person, cache templateCache) error {
			files, err := s.editor().Store(person, batch.pictures)
			batch.stored(cache, id, files)
			return err
		})
}

// Rename changes a person's display name. Their id stays.
func (s *Store) Rename(ctx context.Context, id, name string) error {
	name, err := gallery.CleanName(name)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return s.editPerson(ctx, id, func(person gallery.Person, people []gallery.Person, _ templateCache) error {
		if err := errors.Join(checkReadable(person), checkFree(people, name, id)); err != nil {
			return err
		}
		return s.editor().Rename(person, name)
	})
}

// SetRules replaces a person's access rules.
func (s *Store) SetRules(ctx context.Context, id string, rules access.Rules) error {
	return s.ChangeRules(ctx, id, func(old *access.Rules) { *old = rules })
}

// ChangeRules changes some of a person's rules, and keeps what others changed meanwhile.
func (s *Store) ChangeRules(ctx context.Context, id string, change func(*access.Rules)) error {
	return s.editPerson(ctx, id, func(person gallery.Person, _ []gallery.Person, _ templateCache) error {
		if err := checkReadable(person); err != nil {
			return err
		}
		change(&person.Rules)
		if err := person.Rules.Validate(); err != nil {
			return fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		return s.editor().SetRules(person, person.Rules)
	})
}

// Remove erases a person's folder, and their templates from the model file.
func (s *Store) Remove(ctx context.Context, id string) error {
	return s.editPerson(ctx, id, func(person gallery.Person, _ []gallery.Person, _ templateCache) error {
		return s.editor().Remove(person)
	})
}

// RemovePhoto erases one of a person's files, used or skipped, and its template.
func (s *Store) RemovePhoto(ctx context.Context, id, file string) error {
	return s.editPerson(ctx, id, func(person gallery.Person, _ []gallery.Person, _ templateCache) error {
		if !slices.ContainsFunc(person.Files, func(f gallery.File) bool { return f.Name == file }) {
			return fmt.Errorf("photo %q: %w", file, ErrNotFound)
		}
		return s.editor().RemoveFile(person, file)
	})
}

func (s *Store) editor() gallery.Editor { return gallery.Editor{Dir: s.config.Gallery} }

func (s *Store) edit(ctx context.Context, change func([]gallery.Person, templateCache) error) error {
	return s.sync(ctx, syncOptions{budget: briefBudget(), edit: change, sweep: true})
}

func (s *Store) editPerson(
	ctx context.Context, id string, change func(gallery.Person, []gallery.Person, templateCache) error,
) error {
	return s.edit(ctx, func(people []gallery.Person, cache templateCache) error {
		i := slices.IndexFunc(people, func(p gallery.Person) bool { return p.ID == id })
		if i < 0 {
			return fmt.Errorf("person %q: %w", id, ErrNotFound)
		}
		return change(people[i], people, cache)
	})
}

// checkReadable protects a person file that could not be understood from being overwritten.
func checkReadable(person gallery.Person) error {
	if person.Problem != "" {
		return fmt.Errorf("%w: %s", ErrProblem, person.Problem)
	}
	return nil
}

func checkFree(people []gallery.Person, name, ownID string) error {
	if slices.ContainsFunc(people, func(p gallery.Person) bool { return p.Name == name && p.ID != ownID }) {
		return fmt.Errorf("%q: %w", name, ErrNameTaken)
	}
	return nil
}

// A batch is the pictures of one call, read and ready to store.
type batch struct {
	results   []Result
	pictures  []Picture // the usable ones
	templates [][]byte  // of those
	places    []int     // of those, in results
}

// prepare does the slow part of adding pictures, before any lock is taken.
func (s *Store) prepare(ctx context.Context, pictures []Picture, enrolled []models.Photo) (batch, error) {
	var b batch
	if len(pictures) > 0 && s.Model().Framing == models.Cropped {
		return b, fmt.Errorf("%w: the model was trained with --cropped, so cropped faces "+
			"must be put into the gallery by hand", ErrReadOnly)
	}
	jobs := make([]*job, len(pictures))
	for i, p := range pictures {
		jobs[i] = &job{data: p.Data}
	}
	if err := s.engine.read(ctx, jobs, budget{workers: briefBudget().workers}); err != nil {
		return b, err
	}
	for i, j := range jobs {
		result, template := Result{Name: pictures[i].Name, Reason: j.photo.Reason}, j.photo.Template
		switch {
		case result.Reason != "":
		case slices.ContainsFunc(b.templates, func(t []byte) bool { return bytes.Equal(t, template) }),
			slices.ContainsFunc(enrolled, func(p models.Photo) bool { return bytes.Equal(p.Template, template) }):
			result.Reason = "this photo is enrolled already"
		default:
			stem := strings.TrimSuffix(result.Name, filepath.Ext(result.Name))
			b.pictures = append(b.pictures, Picture{Name: stem + picture.Extension(j.data), Data: j.data})
			b.templates, b.places = append(b.templates, template), append(b.places, i)
		}
		b.results = append(b.results, result)
	}
	if len(pictures) > 0 && len(b.pictures) == 0 {
		return b, ErrNoFaces
	}
	return b, nil
}

// stored notes the files that the batch's pictures became.
func (b batch) stored(cache templateCache, person string, files []gallery.File) {
	for i, file := range files {
		cache[photoKey{person, file}] = models.Photo{File: file, Template: b.templates[i]}
		b.results[b.places[i]].File = file.Name
	}
}
