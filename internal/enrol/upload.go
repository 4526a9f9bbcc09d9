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
	keepHeld  bool
}

// A Result is what is made of one picture.
type Result struct {
	Name  string       // as given
	Photo models.Photo // has a Reason unless it is to be stored, and a File once it is
}

// An Upload is pictures for a person, who has no photos yet if they are new.
type Upload struct {
	Person   models.Person
	Pictures []Picture
}

// Prepare does the slow part of adding pictures, and returns a batch for each upload.
// It skips those without one clear face, and holds back those that may be of somebody else.
// Nobody for whom ignore is true counts as enrolled already.
func (s *Store) Prepare(ctx context.Context, ignore func(models.Person) bool, uploads ...Upload) ([]*Batch, error) {
	var jobs []job
	for _, upload := range uploads {
		for _, p := range upload.Pictures {
			jobs = append(jobs, job{data: p.Data})
		}
	}
	model := s.Model()
	if model.Framing == models.Cropped && len(jobs) > 0 {
		return nil, Refuse(ErrReadOnly, "the model was trained with --cropped, "+
			"so cropped faces must be put into the gallery by hand")
	}
	e := s.engine.Load()
	if err := e.read(ctx, jobs, backgroundBudget(0)); err != nil {
		return nil, err
	}
	checks := newChecker(e, func() *models.Model {
		others := *model
		others.People = slices.DeleteFunc(slices.Clone(model.People), ignore)
		return &others
	})
	batches := make([]*Batch, len(uploads))
	for i, upload := range uploads {
		batches[i] = newBatch(upload, jobs[:len(upload.Pictures)], checks)
		jobs = jobs[len(upload.Pictures):]
	}
	return batches, nil
}

// ReasonDuplicate skips a picture that the person has already.
const ReasonDuplicate = "this photo is enrolled already"

func newBatch(upload Upload, jobs []job, checks *checker) *Batch {
	b := &Batch{engine: checks.engine, pictures: make([]Picture, len(jobs))}
	person := upload.Person
	var fresh []models.Photo
	var places []int
	for i, j := range jobs {
		if j.photo.Reason == "" {
			b.pictures[i], j.photo.Reason = b.forStorage(upload.Pictures[i], j.turn)
		}
		isSame := func(p models.Photo) bool { return bytes.Equal(p.Template, j.photo.Template) }
		if j.photo.Reason == "" && (slices.ContainsFunc(fresh, isSame) || slices.ContainsFunc(person.Photos, isSame)) {
			j.photo.Reason = ReasonDuplicate
		}
		if j.photo.Reason == "" {
			fresh = append(fresh, j.photo)
			places = append(places, i)
		}
		b.Results = append(b.Results, Result{Name: upload.Pictures[i].Name, Photo: j.photo})
	}
	accepted := models.Person{ID: person.ID, Name: person.Name}
	for n, reason := range checks.check(person.ID, person.Name, person.Photos, fresh) {
		b.Results[places[n]].Photo.Reason = reason
		b.Results[places[n]].Photo.Held = reason != ""
		if reason == "" {
			accepted.Photos = append(accepted.Photos, fresh[n])
		}
	}
	checks.recent = append(checks.recent, accepted)
	return b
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

// KeepHeld has the pictures that are held back stored as such, for somebody to confirm later.
func (b *Batch) KeepHeld() { b.keepHeld = true }

// Usable counts the pictures that are to be stored.
func (b *Batch) Usable() int { return len(b.toStore()) }

func (b *Batch) isToStore(photo models.Photo) bool {
	return photo.Reason == "" || photo.Held && b.keepHeld
}

func (b *Batch) toStore() (pictures []Picture) {
	for i, result := range b.Results {
		if b.isToStore(result.Photo) {
			pictures = append(pictures, b.pictures[i])
		}
	}
	return pictures
}

// A Newcomer is somebody to add.
type Newcomer struct {
	ID    string // empty for a new one
	Name  string
	Rules access.Rules // hold from the first moment
	// Namesake allows a name that somebody else has.
	Namesake bool
}

// Add enrols a new person, and returns their id.
func (s *Store) Add(ctx context.Context, n Newcomer, b *Batch) (id string, err error) {
	if n.Name, err = CleanName(n.Name); err != nil {
		return "", err
	}
	err = s.edit(ctx, func(found scan) error {
		for _, other := range found.People {
			if other.ID == n.ID {
				return Refuse(ErrNameTaken, "%q has the id %s already", other.Name, n.ID)
			} else if other.Name == n.Name && !n.Namesake {
				return NameTaken(n.Name)
			}
		}
		person, err := s.create(gallery.Person{ID: n.ID, Name: n.Name, Rules: n.Rules}, b)
		id = person.ID
		return err
	})
	return id, err
}

func (s *Store) create(person gallery.Person, b *Batch) (gallery.Person, error) {
	if err := CheckRules(person.Rules); err != nil {
		return person, err
	}
	if err := gallery.CheckID(person.ID); err != nil && person.ID != "" {
		return person, Refuse(ErrInvalid, "the id %v", err)
	}
	person, err := s.editor().Create(person, b.toStore())
	if err != nil {
		return person, err
	}
	return person, s.stored(b, person, person.Files)
}

// AddPhotos gives a person more photos.
func (s *Store) AddPhotos(ctx context.Context, id string, b *Batch) error {
	return s.editPerson(ctx, id, func(person gallery.Person) error { return s.addPhotos(person, b) })
}

func (s *Store) addPhotos(person gallery.Person, b *Batch) error {
	files, err := s.editor().Store(person, b.toStore())
	return errors.Join(err, s.stored(b, person, files))
}

// stored notes the files that a batch's pictures became.
func (s *Store) stored(b *Batch, person gallery.Person, files []gallery.File) error {
	rest := files
	for i := range b.Results {
		if photo := &b.Results[i].Photo; b.isToStore(*photo) && len(rest) > 0 {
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
