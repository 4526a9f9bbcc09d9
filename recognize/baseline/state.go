package baseline

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"gonum.org/v1/gonum/mat"

	"facegate/internal/face"
	"facegate/recognize/baseline/svm"
	"facegate/recognize/graph"
)

const (
	stateVersion     = 2
	maxShadingDegree = 4
	maxWarps         = 32
)

// A state is what training leaves behind. Its classes are the people who have photos.
// The names of its fields, and of theirs, are part of the stored format.
type state struct {
	Method  string
	People  int
	Persons []int // the person of each class
	Faces   []pixels
	Classes []int // the class of each face

	Blocks int // a key of layouts, or zero for a method that has none

	ShadingDegree int    // of the polynomial that is taken out of each block
	Warps         []warp // of the distorted copies in the local dictionaries

	Graph  *graph.Graph  // for every class
	Graphs []graph.Graph // one for each class, in place of Graph in version 1
	Axes   *mat.Dense    // eigenfaces or fisherfaces, one to a row
	Span   int           // the most dimensions of a class's subspace; zero for no limit
	SVM    *svm.Machine
}

var errDamaged = errors.New("the method's stored state is damaged: train the model again")

func newState(method string, people [][]face.Crop) *state {
	s := &state{Method: method, People: len(people)}
	for person, crops := range people {
		for _, crop := range crops {
			s.Faces = append(s.Faces, *cut(crop))
			s.Classes = append(s.Classes, len(s.Persons))
		}
		if len(crops) > 0 {
			s.Persons = append(s.Persons, person)
		}
	}
	return s
}

// check covers the fields that every method has.
func (s *state) check() error {
	if len(s.Persons) < 2 {
		return fmt.Errorf("%s tells people apart, so it needs photos of at least two", s.Method)
	}
	if len(s.Faces) > MaxPhotos {
		return fmt.Errorf("%s takes at most %d photos, and there are %d", s.Method, MaxPhotos, len(s.Faces))
	}
	classes := slices.Compact(slices.Sorted(slices.Values(s.Classes)))
	if len(s.Classes) != len(s.Faces) || len(classes) != len(s.Persons) ||
		classes[0] != 0 || classes[len(classes)-1] != len(classes)-1 ||
		len(s.Warps) > maxWarps || s.ShadingDegree < 0 || s.ShadingDegree > maxShadingDegree ||
		s.Span < 0 || slices.Min(s.Persons) < 0 || slices.Max(s.Persons) >= s.People {
		return errDamaged
	}
	return nil
}

// members lists the faces of each class.
func (s *state) members() [][]int {
	members := make([][]int, len(s.Persons))
	for i, class := range s.Classes {
		members[class] = append(members[class], i)
	}
	return members
}

// Encode stores a classifier as a version byte, its state in gob, and a CRC-32 of both.
func Encode(c Classifier) []byte {
	data := bytes.NewBuffer([]byte{stateVersion})
	if err := gob.NewEncoder(data).Encode(c.learned()); err != nil {
		panic(err) // only a type that gob cannot store fails here
	}
	return binary.BigEndian.AppendUint32(data.Bytes(), crc32.ChecksumIEEE(data.Bytes()))
}

// Decode undoes Encode.
func Decode(name string, data []byte) (c Classifier, err error) {
	// gonum panics on a stored matrix whose size overflows.
	defer func() {
		if recover() != nil {
			c, err = nil, errDamaged
		}
	}()
	m, err := find(name)
	if err != nil {
		return nil, err
	}
	end := len(data) - crc32.Size
	if end < 1 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, errDamaged
	}
	if data[0] > stateVersion {
		return nil, fmt.Errorf("the method's stored state has version %d, from a newer release", data[0])
	}
	var s state
	if gob.NewDecoder(bytes.NewReader(data[1:end])).Decode(&s) != nil || s.Method != name || s.check() != nil ||
		!m.takes(s.Blocks) {
		return nil, errDamaged
	}
	return m.classifier(&s)
}
