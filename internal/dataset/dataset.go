// Package dataset reads labelled pictures of faces, and splits them into enrolment and probes.
package dataset

import (
	"fmt"
	"os"
	"path/filepath"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/people/gallery"
)

// A Set is a number of people and their photos.
type Set struct {
	Root   string
	People []string
	Photos []Photo
	// Protocol is the split that came with the set, if any did.
	Protocol []Episode

	people map[string]int
}

// A Photo is one picture of one person.
type Photo struct {
	File   string // relative to the set's root
	Person int

	// Load sets the rest.
	Face    detect.Face // its crop has no image if no face was found
	Problem error       // why train would skip it
	Read    bool        // the file holds a picture
}

// An Episode is one gallery and the pictures that are shown to it, as indices into a set's photos.
type Episode struct{ Enrol, Probes, Strangers []int }

// Open lists a folder of photos or a protocol file, whose paths start at root, or beside it if that is empty.
func Open(path, root string) (*Set, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir():
		return openProtocol(path, root)
	case root != "":
		return nil, fmt.Errorf("--root goes with a protocol file, and %s is a folder", path)
	}
	return openFolder(path)
}

func openFolder(dir string) (*Set, error) {
	listing, err := gallery.Scan(dir)
	if err != nil {
		return nil, err
	}
	s := &Set{Root: dir}
	for _, name := range listing.Loose {
		if person := personInName(name); person != "" && isFace(name) {
			s.add(name, s.person(person, person))
		}
	}
	for _, folder := range listing.People {
		for _, file := range folder.Files {
			key, name := folder.Folder, folder.Name
			// AR's folders are the discs that it came on.
			if person, _, ok := parseAR(file.Name); ok {
				key, name = person, person
			}
			if isFace(file.Name) {
				s.add(filepath.Join(folder.Folder, file.Name), s.person(key, name))
			}
		}
	}
	if len(s.Photos) == 0 {
		return nil, fmt.Errorf("%s holds no photos: it should have one folder of them for each person", dir)
	}
	return s, nil
}

func isFace(name string) bool {
	return isRawAR(name) || picture.IsPicture(name) && !yaleAmbient.MatchString(name)
}

// person finds or adds somebody. Two people may share a name, but not a key.
func (s *Set) person(key, name string) int {
	if s.people == nil {
		s.people = map[string]int{}
	}
	if _, known := s.people[key]; !known {
		s.people[key] = len(s.People)
		s.People = append(s.People, name)
	}
	return s.people[key]
}

func (s *Set) add(file string, person int) {
	s.Photos = append(s.Photos, Photo{File: file, Person: person})
}

func (s *Set) path(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(s.Root, file)
}
