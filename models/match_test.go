package models

import (
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"facegate/internal/face"
	"facegate/internal/people/gallery"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models/builtin"
	"facegate/recognize"
)

// noise is a picture that resembles no other.
func noise(seed int) face.Crop {
	coarse := image.NewGray(image.Rect(0, 0, 21, 24))
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(coarse.Pix)
	return face.Whole(coarse)
}

// populated has five photos of each person. The first few are distinct.
func populated(people int) *Model {
	var templates [8]*recognize.Template
	for i := range templates {
		templates[i] = builtin.Params().Enrol(noise(i)).Template
	}
	model := &Model{
		Method: LSGM, Fingerprint: builtin.Fingerprint(), VerifierFingerprint: builtin.VerifierFingerprint(),
	}
	for i := range people {
		person := Person{ID: fmt.Sprintf("%036d", i), Name: fmt.Sprint("person ", i), Folder: fmt.Sprint("person ", i)}
		for n := range 5 {
			file := gallery.File{Name: fmt.Sprintf("IMG_%04d.jpg", n), Size: 3 << 20, Modified: 1_800_000_000e9}
			person.Photos = append(person.Photos, Photo{
				File: file, Template: templates[i%len(templates)][:],
				VerifierTemplate: make([]byte, recognize.VerifierTemplateSize),
			})
		}
		model.People = append(model.People, person)
	}
	return model
}

func TestAGalleryKeepsTheModelsOrder(t *testing.T) {
	model := populated(4)
	model.People[1].Photos = nil
	if got := model.NewGallery(builtin.Params()).Match(noise(2)).Person; got != 2 {
		t.Errorf("person 2 was taken for %d", got)
	}
}

func TestStaleTemplatesAreNeverScored(t *testing.T) {
	stale, cut := populated(2), populated(2)
	stale.Fingerprint = "old"
	cut.People[1].Photos[0].Template = []byte("short")
	for want, model := range map[error]*Model{ErrStale: stale, ErrDamaged: cut} {
		if err := model.Check(); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		if got := model.NewGallery(builtin.Params()).Match(noise(0)).Person; got != -1 {
			t.Errorf("%v: person %d was matched", want, got)
		}
	}
}

func TestModelsStaySmall(t *testing.T) {
	for people, limit := range map[int]int{50: 2e6, 1000: 32e6} {
		if size := len(populated(people).Encode()); size > limit {
			t.Errorf("%d people take %d bytes", people, size)
		}
	}
}

// BenchmarkLoad is the time from a model file to a gallery that is ready to match.
func BenchmarkLoad(b *testing.B) {
	for _, people := range []int{50, 1000, 10_000} {
		b.Run(fmt.Sprint(people), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "model")
			model := populated(people)
			check.OK(b, model.Save(path))
			b.ReportAllocs()
			report := fixture.ReportCPU(b)
			for b.Loop() {
				check.Value(Load(path)).NewGallery(builtin.Params())
			}
			report()
			b.ReportMetric(float64(len(model.Encode()))/1e6, "MB/file")
		})
	}
}

func TestVerifierTemplatesAreUsedOnlyIfAllAreCurrent(t *testing.T) {
	params := check.Value(builtin.Open(fixture.Data(t, "models")))
	for name, c := range map[string]struct {
		change func(*Model)
		want   bool
	}{
		"current": {change: func(*Model) {}, want: true},
		"stale":   {change: func(m *Model) { m.VerifierFingerprint = "old" }},
		"missing": {change: func(m *Model) { m.People[1].Photos[2].VerifierTemplate = nil }},
		"cut":     {change: func(m *Model) { m.People[0].Photos[0].VerifierTemplate = []byte("short") }},
	} {
		model := populated(2)
		c.change(model)
		gallery := model.NewGallery(params)
		if model.Verified() != c.want || gallery.Verified() != c.want || model.Check() != nil {
			t.Errorf("%s: the model is verified: %t; its gallery: %t", name, model.Verified(), gallery.Verified())
		}
	}
}
