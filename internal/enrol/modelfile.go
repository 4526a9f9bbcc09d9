package enrol

import (
	"errors"
	"fmt"

	"facegate/internal/people/gallery"
	"facegate/models"
)

var errUnsaved = errors.New("the gallery's state is in use, but the model file could not be updated")

// A modelFile is read and written only when it or the model has changed.
type modelFile struct {
	path    string
	stamp   gallery.Stamp // from when it was last read or written
	model   *models.Model // its content then; nil if it could not be read
	failure error         // of the last save
}

// load also reports whether the content was read anew.
func (f *modelFile) load() (fresh bool, err error) {
	if f.model != nil && !f.stamp.Outdated() {
		return false, nil
	}
	f.stamp = gallery.StampOf(f.path)
	f.model, err = models.Load(f.path)
	if err != nil {
		return false, fmt.Errorf("model: %w", err)
	}
	return true, nil
}

func (f *modelFile) save(model *models.Model) error {
	if !f.model.Equal(model) {
		if err := model.Save(f.path); err != nil {
			return fmt.Errorf("%w: %w", errUnsaved, err)
		}
		f.stamp = gallery.StampOf(f.path)
	}
	f.model = model
	return nil
}
