package gallery

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"facegate/internal/privatefile"
)

// Folders on their way in or out carry this prefix, which hides them from Scan.
const transitPrefix = ".facegate-transit-"

// A Picture is a photo to store, exactly as the user gave it.
type Picture struct {
	Name string // only a suggestion: it is made safe and unique
	Data []byte
}

// An Editor changes the gallery in Dir. Each change takes effect through one rename, so a crash
// never leaves half a person. The caller keeps other editors out.
type Editor struct{ Dir string }

// Create adds a person, under a new id if they have none. It returns them with their pictures' files, in order.
func (e Editor) Create(person Person, pictures []Picture) (_ Person, err error) {
	if person.Folder, err = freeName(e.Dir, safeStem(person.Name), ""); err != nil {
		return Person{}, err
	}
	person.ID = cmp.Or(person.ID, uuid.NewString())
	transit := Person{Folder: transitPrefix + uuid.NewString()}
	if err := privatefile.MkdirAll(e.path(transit)); err != nil {
		return Person{}, err
	}
	if err = person.write(e.path(transit)); err == nil {
		person.Files, err = e.Store(transit, pictures)
	}
	if err == nil {
		err = e.move(transit, person)
	}
	if err != nil {
		return Person{}, errors.Join(err, os.RemoveAll(e.path(transit)))
	}
	return person, nil
}

// Store adds pictures to a person's folder. It never replaces a file.
func (e Editor) Store(person Person, pictures []Picture) ([]File, error) {
	var files []File
	for _, picture := range pictures {
		base := safeStem(strings.TrimSuffix(filepath.Base(picture.Name), filepath.Ext(picture.Name)))
		name, err := freeName(e.path(person), base, "."+safeStem(filepath.Ext(picture.Name)))
		if err != nil {
			return nil, err
		}
		path := filepath.Join(e.path(person), name)
		if err := privatefile.Write(path, picture.Data); err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		files = append(files, File{Name: name, Size: info.Size(), Modified: info.ModTime().UnixNano()})
	}
	return files, nil
}

// Save writes a person's rules and PIN.
func (e Editor) Save(person Person) error { return person.write(e.path(person)) }

// Rename gives a person a new display name, and their folder one to match. The id stays.
func (e Editor) Rename(person Person, name string) (Person, error) {
	// The id and the name go into the file first, so that the folder's name no longer matters.
	person.Name = name
	if err := person.write(e.path(person)); err != nil || safeStem(name) == person.Folder {
		return person, err
	}
	folder, err := freeName(e.Dir, safeStem(name), "")
	if err != nil {
		return person, err
	}
	moved := person
	moved.Folder = folder
	if err := e.move(person, moved); err != nil {
		return person, err
	}
	return moved, moved.write(e.path(moved))
}

// Remove erases a person's folder.
func (e Editor) Remove(person Person) error {
	transit := Person{Folder: transitPrefix + uuid.NewString()}
	if err := e.move(person, transit); err != nil {
		return err
	}
	return os.RemoveAll(e.path(transit))
}

// RemoveFile erases one of the files that Scan listed for a person.
func (e Editor) RemoveFile(person Person, file string) error {
	if err := os.Remove(filepath.Join(e.path(person), file)); err != nil {
		return err
	}
	return privatefile.SyncDir(e.path(person))
}

// Sweep erases the folders that a crash left on their way in or out.
func (e Editor) Sweep() error {
	entries, err := os.ReadDir(e.Dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), transitPrefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(e.Dir, entry.Name())))
		}
	}
	return err
}

func (e Editor) path(person Person) string { return filepath.Join(e.Dir, person.Folder) }

func (e Editor) move(from, to Person) error {
	if err := os.Rename(e.path(from), e.path(to)); err != nil {
		return err
	}
	return privatefile.SyncDir(e.Dir)
}
