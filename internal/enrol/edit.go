package enrol

import (
	"context"
	"errors"
	"slices"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
)

// SetRules replaces a person's access rules.
func (s *Store) SetRules(ctx context.Context, id string, rules access.Rules) error {
	return s.Change(ctx, id, func(_ *string, old *access.Rules) error {
		*old = rules
		return nil
	})
}

// Change lets change alter a person's name and rules as they are now, with other editors kept out.
// The rules are saved first, so that a name that is refused does not hold up a revocation.
func (s *Store) Change(ctx context.Context, id string, change func(name *string, rules *access.Rules) error) error {
	return s.editPerson(ctx, id, func(person gallery.Person) error {
		_, err := s.change(person, change)
		return err
	})
}

func (s *Store) change(person gallery.Person, change func(*string, *access.Rules) error) (gallery.Person, error) {
	person, err := editable(person)
	if err != nil {
		return person, err
	}
	name := person.Name
	rules := person.Rules.Clone()
	if err := change(&name, &rules); err != nil {
		return person, err
	}
	if !rules.Equal(person.Rules) || person.Problem != "" {
		if err := CheckRules(rules); err != nil {
			return person, err
		}
		person.Rules = rules
		if err := s.editor().Save(person); err != nil {
			return person, err
		}
	}
	if name == person.Name {
		return person, nil
	}
	name, err = CleanName(name)
	if err != nil {
		return person, err
	}
	delete(s.history.folders, person.Folder)
	return s.editor().Rename(person, name)
}

// editable keeps a file that could not be understood from being overwritten.
func editable(person gallery.Person) (gallery.Person, error) {
	if person.Problem == problemNewFolder {
		person.Rules = access.Rules{}
	} else if person.Problem != "" {
		return person, Refuse(ErrProblem, "%s stays disabled, and cannot be changed yet: %s", person.Name,
			person.Problem)
	}
	return person, nil
}

// SetPINHash replaces a person's PIN. An empty hash removes it.
func (s *Store) SetPINHash(ctx context.Context, id, hash string) error {
	return s.editPerson(ctx, id, func(person gallery.Person) error {
		person, err := editable(person)
		if err != nil {
			return err
		}
		person.PINHash = hash
		return s.editor().Save(person)
	})
}

// CheckRules returns an ErrInvalid for rules that cannot be stored.
func CheckRules(rules access.Rules) error {
	return invalid(errors.Join(rules.Validate(), rules.CheckStart()))
}

// Remove erases a person's folder, and their templates from the model file.
func (s *Store) Remove(ctx context.Context, id string) error {
	return s.editPerson(ctx, id, func(person gallery.Person) error {
		delete(s.history.folders, person.Folder)
		return s.editor().Remove(person)
	})
}

// RemovePhoto erases one of a person's files, used or skipped, and its template.
func (s *Store) RemovePhoto(ctx context.Context, id, name string) error {
	return s.editPhoto(ctx, id, name, func(person gallery.Person, file gallery.File) error {
		return s.editor().RemoveFile(person, file.Name)
	})
}

// ConfirmPhoto puts to use a photo that is held back.
func (s *Store) ConfirmPhoto(ctx context.Context, id, name string) error {
	return s.editPhoto(ctx, id, name, func(person gallery.Person, file gallery.File) error {
		if photo := s.cache.entry(id, file).photo; photo.Reason != "" && !photo.Held {
			return Refuse(ErrInvalid, "that photo cannot be used: %s", photo.Reason)
		}
		return s.confirm(person, file)
	})
}

// confirm records the photos in use too, or a new model would compare those with the confirmed ones alone.
func (s *Store) confirm(person gallery.Person, files ...gallery.File) error {
	for _, file := range person.Files {
		if entry := s.cache.entry(person.ID, file); entry.checked && !entry.photo.Held {
			files = append(files, file)
		}
	}
	return s.editor().Confirm(person, files...)
}

func (s *Store) editor() gallery.Editor { return gallery.Editor{Dir: s.config.Gallery} }

func (s *Store) edit(ctx context.Context, change func(scan) error) error {
	return s.sync(ctx, syncOptions{edit: change, sweep: true})
}

func (s *Store) editPerson(ctx context.Context, id string, change func(gallery.Person) error) error {
	return s.edit(ctx, func(found scan) error {
		i := slices.IndexFunc(found.People, func(p gallery.Person) bool { return p.ID == id })
		if i < 0 {
			return ErrNoPerson
		}
		return change(found.People[i])
	})
}

func (s *Store) editPhoto(ctx context.Context, id, name string, change func(gallery.Person, gallery.File) error) error {
	return s.editPerson(ctx, id, func(person gallery.Person) error {
		i := slices.IndexFunc(person.Files, func(f gallery.File) bool { return f.Name == name })
		if i < 0 {
			return NoPhoto(name)
		}
		return change(person, person.Files[i])
	})
}

// CleanName is gallery.CleanName with an ErrInvalid.
func CleanName(name string) (string, error) {
	name, err := gallery.CleanName(name)
	if err != nil {
		return "", Refuse(ErrInvalid, "%v", err)
	}
	return name, nil
}

// NameTaken returns the ErrNameTaken for a name.
func NameTaken(name string) error { return Refuse(ErrNameTaken, "%q is enrolled already", name) }
