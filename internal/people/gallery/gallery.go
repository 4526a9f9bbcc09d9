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
	"sync"
	"syscall"

	"facegate/internal/people/access"
)

// A Person is one folder of a gallery.
type Person struct {
	ID, Name string
	Folder   string // its name within the gallery
	Rules    access.Rules
	PINHash  string // empty without a PIN
	Files    []File // everything that might be a photo, sorted by name
	// Problem says why the folder's id or rules are in doubt. Such a person is disabled.
	Problem string
	Content []byte // of the person file; nil without one
	Changed int64  // when the folder or a file in it last changed, in Unix nanoseconds
	Copying bool   // the folder holds a copying tool's temporary file

	confirmed map[string]int64
}

// A File is a name in a person's folder, with enough to tell when its content has changed.
type File struct {
	Name     string
	Size     int64
	Modified int64 // Unix nanoseconds
}

// A Listing is what a gallery holds.
type Listing struct {
	People      []Person // sorted by folder
	Loose       []string // files outside any person's folder
	Site        access.Site
	HolidaysErr error // why their file is there but cannot be used
	// Stamps cover everything that ids and rules were read from, and which files there are.
	Stamps []Stamp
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
	listing := Listing{Stamps: []Stamp{StampOf(dir)}}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return listing, fmt.Errorf("gallery: %w", err)
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case IsClutter(name):
		case isFolder(dir, entry):
			listing.People = append(listing.People, Person{Folder: name, Name: nameOf(name)})
		default:
			listing.Loose = append(listing.Loose, name)
			listing.Stamps = append(listing.Stamps, StampOf(filepath.Join(dir, name))) // a group, or a broken link
		}
	}
	listing.readSite(dir)
	s.last = cmp.Or(s.next, new(sync.Map))
	s.next = new(sync.Map)
	var scanning sync.WaitGroup
	var mutex sync.Mutex
	for share := range slices.Chunk(listing.People, len(listing.People)/runtime.GOMAXPROCS(0)+1) {
		scanning.Go(func() {
			for i := range share {
				stamps := s.scanPerson(&share[i], filepath.Join(dir, share[i].Folder))
				mutex.Lock()
				listing.Stamps = append(listing.Stamps, stamps...)
				mutex.Unlock()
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

// scanPerson stamps what it reads before it reads it, so that no change falls between the two.
func (s *Scanner) scanPerson(person *Person, dir string) (stamps []Stamp) {
	stamps = append(stamps, StampOf(dir))
	person.Changed = stamps[0].state.changed
	entries, err := os.ReadDir(dir)
	if err != nil {
		person.SetProblem(err.Error())
	}
	leftover := ""
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		if name == PersonFile {
			stamp := StampOf(path)
			stamp.Notify = stamp.Notify || entry.Type()&fs.ModeSymlink != 0
			stamps = append(stamps, stamp)
			person.Changed = max(person.Changed, stamp.state.changed)
			if err := s.read(person, path); err != nil {
				person.SetProblem(err.Error())
			}
			continue
		}
		file := File{Name: name}
		// A broken link stays listed, so that the attempt to read it reports why.
		if info, err := os.Stat(path); err == nil {
			file.Size = info.Size()
			file.Modified = info.ModTime().UnixNano()
			person.Changed = max(person.Changed, info.Sys().(*syscall.Stat_t).Ctim.Nano())
		}
		person.Copying = person.Copying || partialCopy.MatchString(name)
		if derivesFromPersonFile(name) {
			leftover = path
		}
		switch {
		case name == confirmedFile && entry.Type().IsRegular():
			person.confirmed = readConfirmed(path)
		case IsClutter(name):
		case resemblesPersonFile(name):
			person.SetProblem(fmt.Sprintf("%s: rules are read only from a file named %s", path, PersonFile))
		default:
			person.Files = append(person.Files, file)
		}
	}
	if leftover != "" && person.Content == nil && person.Problem == "" {
		person.SetProblem(fmt.Sprintf("%s is there, but %s itself is missing: restore it, or delete the other",
			leftover, PersonFile))
	}
	person.Rules.Disabled = person.Rules.Disabled || person.Problem != ""
	return stamps
}

// SetProblem disables the person, and records why.
func (p *Person) SetProblem(problem string) {
	p.Problem = problem
	p.Rules.Disabled = true
}
