package dataset

import (
	"fmt"
	"os"

	"facegate/detect/picture"
	"facegate/internal/face"
)

// OpenUnlabelled lists a folder of loose pictures, each of another person.
func OpenUnlabelled(dir string) (*Set, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	s := &Set{Root: dir}
	for _, entry := range entries {
		if picture.IsPicture(entry.Name()) {
			s.add(entry.Name(), s.person(entry.Name(), entry.Name()))
		}
	}
	if len(s.Photos) == 0 {
		return nil, fmt.Errorf("%s holds no pictures", dir)
	}
	return s, nil
}

// Crops gives each person's usable faces, once the set is loaded.
func (s *Set) Crops() [][]face.Crop {
	people := make([][]face.Crop, len(s.People))
	for _, photo := range s.Photos {
		if photo.Problem == nil {
			people[photo.Person] = append(people[photo.Person], photo.Face.Crop)
		}
	}
	return people
}
