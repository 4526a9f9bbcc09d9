package enrol

import (
	"context"
	"errors"
	"slices"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
)

// An Update adds or changes one person of a staff list.
type Update struct {
	ID     string
	New    bool
	Change func(name *string, rules *access.Rules) error
	// Photos, unless nil, are stored even if held back. Origins has one for each.
	Photos  *Batch
	Origins []gallery.Origin
	// Replaced are imported photos that the list no longer has.
	Replaced []string

	Err error // set by Apply
}

// Apply makes many updates in one pass. One that fails does not stop the others.
func (s *Store) Apply(ctx context.Context, updates []*Update) error {
	return s.edit(ctx, func(found scan) error {
		people := make(map[string]gallery.Person, len(found.People))
		for _, person := range found.People {
			people[person.ID] = person
		}
		for _, u := range updates {
			if person, exists := people[u.ID]; exists == u.New {
				u.Err = ErrStale
			} else if u.New {
				u.Err = s.applyNew(u)
			} else {
				u.Err = s.applyChange(u, person)
			}
		}
		return nil
	})
}

// Origins maps the names of the imported photos in a folder to their origins.
func (s *Store) Origins(folder string) map[string]gallery.Origin { return s.editor().Origins(folder) }

func (s *Store) applyNew(u *Update) error {
	person := gallery.Person{ID: u.ID}
	if err := u.Change(&person.Name, &person.Rules); err != nil {
		return err
	}
	person, err := s.create(person, u.Photos)
	if err != nil {
		return err
	}
	return s.recordOrigins(u, person)
}

func (s *Store) applyChange(u *Update, person gallery.Person) (err error) {
	if u.Change != nil {
		if person, err = s.change(person, u.Change); err != nil {
			return err
		}
	}
	if u.Photos != nil {
		if err := s.addPhotos(person, u.Photos); err != nil {
			return err
		}
	}
	for _, file := range person.Files {
		if slices.Contains(u.Replaced, file.Name) {
			err = errors.Join(err, s.editor().RemoveFile(person, file.Name))
		}
	}
	return errors.Join(err, s.recordOrigins(u, person))
}

func (s *Store) recordOrigins(u *Update, person gallery.Person) error {
	if len(u.Origins)+len(u.Replaced) == 0 {
		return nil
	}
	origins := s.Origins(person.Folder)
	for _, name := range u.Replaced {
		delete(origins, name)
	}
	for i, origin := range u.Origins {
		if name := u.Photos.Results[i].Photo.File.Name; name != "" {
			origins[name] = origin
		}
	}
	return s.editor().SetOrigins(person.Folder, origins)
}
