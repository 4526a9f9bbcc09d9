package enrol

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"facegate/internal/people/gallery"
	"facegate/internal/privatefile"
	"facegate/models"
)

// A scan is a gallery at one moment.
type scan struct {
	gallery.Listing
	source models.Source
	err    error // why it could not be listed
}

func scanGallery(scanner *gallery.Scanner, dir string) (s scan) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return scan{err: err}
	}
	s.Listing, s.err = scanner.Scan(path)
	s.source.Path = path
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat) == nil {
		s.source.Inode = stat.Ino
		s.source.Created = stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)
	}
	// A disk that was unmounted meanwhile leaves a listing of one folder, and the inode of another.
	if s.err == nil && len(s.People) == 0 && s.Stamps[0].Outdated() {
		s.source = models.Source{Path: path}
	}
	return s
}

// createFolders prepares a fresh install.
func (s *Store) createFolders() error {
	if _, err := os.Stat(s.config.Model); s.config.Gallery == "" || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := errors.Join(privatefile.MkdirAll(s.config.Gallery), privatefile.MkdirAll(filepath.Dir(s.config.Model)))
	if err != nil {
		return fmt.Errorf("there is no model at %s, and no gallery to make one from: %w", s.config.Model, err)
	}
	return nil
}

// compiledInto reports whether a model came from this gallery, perhaps before it was moved or restored.
func (s scan) compiledInto(model *models.Model) bool {
	switch {
	case model.Method != models.LSGM:
		return false
	case model.Source.Path == s.source.Path:
		return true
	case len(s.People) == 0:
		return s.err == nil && len(model.People) == 0
	}
	type photo struct {
		person, name string
		size         int64
	}
	present := map[photo]bool{}
	for _, person := range s.People {
		for _, file := range person.Files {
			present[photo{person: person.ID, name: file.Name, size: file.Size}] = true
		}
	}
	return slices.ContainsFunc(model.People, func(person models.Person) bool {
		return slices.ContainsFunc(person.Photos, func(p models.Photo) bool {
			return present[photo{person: person.ID, name: p.File.Name, size: p.File.Size}]
		})
	})
}

// mayReplace decides whether a model file that cannot be loaded is the gallery's to replace.
// What a damaged file came from is unknown, so it must lie beside a gallery that has people.
func (s scan) mayReplace(path string, cause error) bool {
	path, _ = filepath.Abs(path)
	beside := filepath.Dir(path) == filepath.Dir(s.source.Path) && len(s.People) > 0
	return beside && (errors.Is(cause, models.ErrDamaged) || errors.Is(cause, models.ErrNewer))
}

// fault says why the scan cannot be taken for the gallery that last gave this model, which may be nil.
// Only the very folder that had people in it can say that there are none now.
func (s scan) fault(last *models.Model, modelPath string) error {
	cause := s.err
	if failure, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = failure.Err
	}
	// Nothing tells a model that was copied from another door's data folder from one whose gallery has gone.
	const ifCopied = "; to use a model from another machine alone, set `gallery` to another, empty folder"
	if cause != nil {
		return fmt.Errorf("the gallery %s cannot be read (%w), so nobody is let in: mount or restore it, "+
			"or create it empty and delete %s to start with nobody"+ifCopied, s.source.Path, cause, modelPath)
	}
	if last == nil || len(last.People) == 0 || len(s.People) > 0 || last.Source.SameFolder(s.source) {
		return nil
	}
	return fmt.Errorf("the gallery %s is empty, and not the folder that had people in it, so nobody is let in: "+
		"mount or restore it, or delete %s to start with nobody"+ifCopied, s.source.Path, modelPath)
}
