package models

import (
	"errors"
	"fmt"
	"slices"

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

// Verified reports whether every photo has a verifier template that this release can score.
func (m *Model) Verified() bool {
	if m.VerifierFingerprint != builtin.VerifierFingerprint() {
		return m.PhotoCount() == 0
	}
	for i := range m.People {
		if slices.ContainsFunc(m.People[i].Photos, func(p Photo) bool { return p.Features().Verifier == nil }) {
			return false
		}
	}
	return true
}

// Features gives a photo's templates, without copying them. One of the wrong length is nil.
// The caller checks the model's fingerprints.
func (p Photo) Features() (features recognize.Photo) {
	if len(p.Template) == recognize.TemplateSize {
		features.Template = (*recognize.Template)(p.Template)
	}
	if len(p.VerifierTemplate) == recognize.VerifierTemplateSize {
		features.Verifier = (*recognize.VerifierTemplate)(p.VerifierTemplate)
	}
	return features
}

// NewGallery prepares the model for matching, with people and photos in the model's order.
// A model that fails Check gives a gallery that matches nobody. One that is not Verified does without the verifier.
func (m *Model) NewGallery(params *recognize.Params) *recognize.Gallery {
	people := make([][]recognize.Photo, len(m.People))
	if m.Check() != nil {
		return params.NewGallery(people)
	}
	verified := m.Verified()
	for i := range m.People {
		for _, photo := range m.People[i].Photos {
			features := photo.Features()
			if !verified {
				features.Verifier = nil
			}
			people[i] = append(people[i], features)
		}
	}
	return params.NewGallery(people)
}
