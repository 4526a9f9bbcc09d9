// Package gallery reads and changes the user's folder of people: one folder of photos per person,
// with an optional person.yaml for the id, the display name and the access rules.
package gallery

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"facegate/internal/people/access"
)

// A Person is one folder of a gallery.
type Person struct {
	ID, Name string
	Folder   string // its name within the gallery
	Rules    access.Rules
	Files    []File // everything that might be a photo, sorted by name
	// Problem says why the folder's id or rules are in doubt. Such a person is disabled.
	Problem string
}

// A File is a name in a person's folder, with enough to tell when its content has changed.
type File struct {
	Name     string
	Size     int64
	Modified int64 // Unix nanoseconds
}

// A Listing is what a gallery holds.
type Listing struct {
	People []Person // sorted by folder
	Loose  []string // files outside any person's folder
}

// Scan lists the gallery in dir. It writes nothing.
func Scan(dir string) (Listing, error) { return new(Scanner).Scan(dir) }

// A Scanner is faster than Scan from its second use on. It is not for concurrent use.
type Scanner struct {
	// Parsing is most of a scan's work. The key is a file's content, so no change can be missed.
	last, next *sync.Map // of personFile
}

// Scan lists the gallery in dir. It writes nothing.
func (s *Scanner) Scan(dir string) (Listing, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return Listing{}, fmt.Errorf("gallery: %w", err)
	}
	var listing Listing
	for _, entry := range entries {
		switch name := entry.Name(); {
		case IsClutter(name):
		case isFolder(dir, entry):
			listing.People = append(listing.People, Person{Folder: name, Name: nameOf(name)})
		default:
			listing.Loose = append(listing.Loose, name)
		}
	}
	s.last = cmp.Or(s.next, new(sync.Map))
	s.next = new(sync.Map)
	var scanning sync.WaitGroup
	for share := range slices.Chunk(listing.People, len(listing.People)/runtime.GOMAXPROCS(0)+1) {
		scanning.Go(func() {
			for i := range share {
				s.scanPerson(&share[i], filepath.Join(dir, share[i].Folder))
			}
		})
	}
	scanning.Wait()
	assignIDs(listing.People)
	return listing, nil
}

func isFolder(dir string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(filepath.Join(dir, entry.Name()))
	return err == nil && info.IsDir()
}

func (s *Scanner) scanPerson(person *Person, dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		person.setProblem(err.Error())
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == PersonFile:
			if err := s.read(person, filepath.Join(dir, name)); err != nil {
				person.setProblem(err.Error())
			}
		case IsClutter(name):
		case resemblesPersonFile(name):
			person.setProblem(fmt.Sprintf("%s: rules are read only from a file named %s", filepath.Join(dir, name),
				PersonFile))
		default:
			file := File{Name: name}
			// A broken link stays listed, so that the attempt to read it reports why.
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
				file.Size = info.Size()
				file.Modified = info.ModTime().UnixNano()
			}
			person.Files = append(person.Files, file)
		}
	}
	person.Rules.Disabled = person.Rules.Disabled || person.Problem != ""
}

func (p *Person) setProblem(problem string) {
	p.Problem = problem
	p.Rules.Disabled = true
}

// IsClutter reports whether a name is one that systems, editors and file servers leave in folders.
func IsClutter(name string) bool {
	switch strings.ToLower(name) {
	case "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir", "#recycle",
		"$recycle.bin", "system volume information", "lost+found":
		return true
	}
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || strings.HasSuffix(name, ":Zone.Identifier")
}
