package models

import (
	"errors"
	"fmt"

	"facegate/models/builtin"
	"facegate/recognize"
)

// ErrStale marks a model whose templates this release cannot score.
var ErrStale = errors.New("the model was made by another release of facegate, with other features")

// Check says why a model cannot decide at a door, or returns nil.
func (m *Model) Check() error {
	if m.Method != LSGM {
		return fmt.Errorf("the model's method, %q, has no calibrated threshold: train it with --method %s",
			m.Method, LSGM)
	}
	if m.Fingerprint != builtin.Fingerprint() {
		return fmt.Errorf("%w: train it again from its gallery", ErrStale)
	}
	for i := range m.People {
		for _, photo := range m.People[i].Photos {
			if len(photo.Template) != recognize.TemplateSize {
				return fmt.Errorf("%w: a template has %d bytes, not %d",
					ErrDamaged, len(photo.Template), recognize.TemplateSize)
			}
		}
	}
	return nil
}

// Gallery prepares the model for matching, with people and photos in the model's order.
// A model that fails Check gives a gallery that matches nobody.
func (m *Model) Gallery() *recognize.Gallery {
	people := make([][]recognize.Template, len(m.People))
	if m.Check() == nil {
		for i, person := range m.People {
			people[i] = make([]recognize.Template, len(person.Photos))
			for n, photo := range person.Photos {
				copy(people[i][n][:], photo.Template)
			}
		}
	}
	return recognize.NewGallery(builtin.Params(), people)
}
