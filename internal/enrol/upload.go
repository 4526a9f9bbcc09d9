package enrol

import (
	"bytes"
	"context"
	"errors"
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

// A Batch is pictures that have been read, and are ready to store.
type Batch struct {
	Results   []Result // one for each picture
	engine    *engine
	pictures  []Picture
	confirmed bool
}

// A Result is what is made of one picture.
type Result struct {
	Name  string       // as given
	Photo models.Photo // has a Reason unless it is to be stored, and a File once it is
}

// Prepare does the slow part of adding pictures to a person, who has no id yet if they are new.
// It skips those without one clear face, and holds back those that may be of somebody else.
// Nobody for whom ignore is true counts as enrolled already.
func (s *Store) Prepare(
	ctx context.Context, person models.Person, pictures []Picture, ignore func(models.Person) bool,
) (*Batch, error) {
	model := s.Model()
	if model.Framing == models.Cropped {
		return nil, Refuse(ErrReadOnly, "the model was trained with --cropped, "+
			"so cropped faces must be put into the gallery by hand")
	}
	b := &Batch{engine: s.engine.Load(), pictures: make([]Picture, len(pictures))}
	jobs := make([]job, len(pictures))
	for i, p := range pictures {
		jobs[i].data = p.Data
	}
	if err := b.engine.read(ctx, jobs, backgroundBudget(0)); err != nil {
		return nil, err
	}
	var fresh []models.Photo
	var places []int
	for i, j := range jobs {
		if j.photo.Reason == "" {
			b.pictures[i], j.photo.Reason = b.forStorage(pictures[i], j.turn)
		}
		isSame := func(p models.Photo) bool { return bytes.Equal(p.Template, j.photo.Template) }
		if j.photo.Reason == "" && (slices.ContainsFunc(fresh, isSame) || slices.ContainsFunc(person.Photos, isSame)) {
			j.photo.Reason = "this photo is enrolled already"
		}
		if j.photo.Reason == "" {
			fresh = append(fresh, j.photo)
			places = append(places, i)
		}
		b.Results = append(b.Results, Result{Name: pictures[i].Name, Photo: j.photo})
	}
	checks := newChecker(b.engine, func() *models.Model {
		others := *model
		others.People = slices.DeleteFunc(slices.Clone(model.People), ignore)
		return &others
	})
	for n, reason := range checks.check(person.ID, person.Name, person.Photos, fresh) {
		b.Results[places[n]].Photo.Reason = reason
		b.Results[places[n]].Photo.Held = reason != ""
	}
	return b, nil
}

// forStorage returns a picture upright and without its place and other metadata, or why it cannot be stored.
func (b *Batch) forStorage(p Picture, turn int) (stored Picture, reason string) {
	data, err := b.engine.forStorage(p.Data, turn)
	if err != nil {
		return p, err.Error()
	}
	return Picture{Name: strings.TrimSuffix(p.Name, filepath.Ext(p.Name)) + picture.Extension(data), Data: data}, ""
}

// Confirm has the pictures that are held back stored too.
func (b *Batch) Confirm() {
	for i := range b.Results {
		if photo := &b.Results[i].Photo; photo.Held {
			photo.Held = false
			photo.Reason = ""
			b.confirmed = true
		}
	}
}

// Usable counts the pictures that are to be stored.
func (b *Batch) Usable() int { return len(b.toStore()) }

func (b *Batch) toStore() (pictures []Picture) {
	for i, result := range b.Results {
		if result.Photo.Reason == "" {
			pictures = append(pictures, b.pictures[i])
		}
	}
	return pictures
}

// Add enrols a new person, with rules that hold from the first moment, and returns their id.
func (s *Store) Add(ctx context.Context, name string, rules access.Rules, b *Batch) (id string, err error) {
	if err := CheckRules(rules); err != nil {
		return "", err
	}
	err = s.edit(ctx, func(people []gallery.Person) error {
		name, err := freeName(people, name, "")
		if err != nil {
			return err
		}
		person, err := s.editor().Create(name, rules, b.toStore())
		if err != nil {
			return err
		}
		id = person.ID
		return s.stored(b, person, person.Files)
	})
	return id, err
}

// AddPhotos gives a person more photos.
func (s *Store) AddPhotos(ctx context.Context, id string, b *Batch) error {
	return s.editPerson(ctx, id, func(person gallery.Person, _ []gallery.Person) error {
		files, err := s.editor().Store(person, b.toStore())
		return errors.Join(err, s.stored(b, person, files))
	})
}

// stored notes the files that a batch's pictures became.
func (s *Store) stored(b *Batch, person gallery.Person, files []gallery.File) error {
	rest := files
	for i := range b.Results {
		if photo := &b.Results[i].Photo; photo.Reason == "" && len(rest) > 0 {
			photo.File = rest[0]
			rest = rest[1:]
			*s.cache.entry(person.ID, photo.File) = cacheEntry{photo: *photo, usable: true, engine: b.engine,
				checked: true}
		}
	}
	if !b.confirmed {
		return nil
	}
	return s.confirm(person, files...)
}
