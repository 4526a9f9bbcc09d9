// Package models holds the model: a gallery compiled into one versioned, checksummed file.
// Its sub-packages hold the embedded parameters and the pinned downloads.
package models

import (
	"bytes"
	"slices"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
)

// LSGM is the default method, and the only one with calibrated thresholds.
const LSGM = "lsgm"

// A Model is everything needed to recognise the people of one gallery. Once made it is shared
// between goroutines and never changed.
type Model struct {
	Method string
	// Fingerprint names the features, descriptor and graph that the templates were made for.
	Fingerprint string
	// VerifierFingerprint does the same for the verifier templates. It is empty if there are none.
	VerifierFingerprint string
	// Framing names what found the faces in the photos: a detector, or Cropped.
	Framing string
	Source  Source
	People  []Person
	State   []byte // what a method other than LSGM has learned
}

// Cropped is the Framing of photos that were faces already.
const Cropped = "cropped"

// A Source is the gallery folder that a model was compiled from.
type Source struct {
	Path string // absolute
	// These tell the folder from another one at the same path, such as a mount point.
	Inode   uint64
	Created int64 // Unix nanoseconds; 0 where unknown
}

// SameFolder reports whether a later source is this very folder.
func (s Source) SameFolder(later Source) bool {
	return s.Inode != 0 && s.Inode == later.Inode && (s.Created == 0 || s.Created == later.Created)
}

// A Person is somebody enrolled. Without photos they are never recognised.
type Person struct {
	ID, Name string
	Folder   string // within the gallery
	Rules    access.Rules
	PINHash  string  // for pin.Matches; empty without a PIN
	Problem  string  // why the person is disabled until their folder is corrected
	Photos   []Photo // those in use
	Skipped  []Photo // the other files in their folder
	LastSave []byte  // their last whole person file, by which to tell that a later one is cut off
}

// A Photo is a file of a person's folder, and what was made of it.
type Photo struct {
	File             gallery.File
	Template         []byte // for LSGM: a recognize.Template, as of the model's fingerprint
	VerifierTemplate []byte // a recognize.VerifierTemplate; nil if made without the verifier
	Reason           string // why it was skipped
	Held             bool   // it is skipped only until somebody confirms whom it shows, and has its templates
}

// Person finds somebody by id.
func (m *Model) Person(id string) (Person, bool) {
	for i := range m.People {
		if m.People[i].ID == id {
			return m.People[i], true
		}
	}
	return Person{}, false
}

// Names lists the display names in the order of People.
func (m *Model) Names() []string {
	names := make([]string, len(m.People))
	for i := range m.People {
		names[i] = m.People[i].Name
	}
	return names
}

// PhotoCount is the number of photos in use.
func (m *Model) PhotoCount() int {
	count := 0
	for i := range m.People {
		count += len(m.People[i].Photos)
	}
	return count
}

// Equal reports whether two models, either of which may be nil, have the same content.
func (m *Model) Equal(other *Model) bool {
	if m == nil || other == nil || m == other {
		return m == other
	}
	return m.Method == other.Method && m.Fingerprint == other.Fingerprint && m.Framing == other.Framing &&
		m.VerifierFingerprint == other.VerifierFingerprint && m.Source == other.Source &&
		bytes.Equal(m.State, other.State) && slices.EqualFunc(m.People, other.People, Person.equal)
}

func (p Person) equal(other Person) bool {
	return p.ID == other.ID && p.Name == other.Name && p.Folder == other.Folder && p.Rules.Equal(other.Rules) &&
		p.Problem == other.Problem && p.PINHash == other.PINHash &&
		slices.EqualFunc(p.Photos, other.Photos, Photo.equal) &&
		slices.EqualFunc(p.Skipped, other.Skipped, Photo.equal) && bytes.Equal(p.LastSave, other.LastSave)
}

func (p Photo) equal(other Photo) bool {
	return p.File == other.File && p.Reason == other.Reason && p.Held == other.Held &&
		bytes.Equal(p.Template, other.Template) &&
		bytes.Equal(p.VerifierTemplate, other.VerifierTemplate)
}
