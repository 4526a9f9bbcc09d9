package recognize_test

import (
	"math"
	"slices"
	"testing"

	"facegate/models/builtin"
	"facegate/recognize"
	"facegate/recognize/descriptor"
)

// photosAt makes templates whose embeddings lie at the given angles, in degrees, in a plane of their own.
func photosAt(plane int, angles ...float64) (photos []recognize.Photo) {
	for _, degrees := range angles {
		var v descriptor.Vector
		var t recognize.Template
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		v[2*plane], v[2*plane+1] = float32(cos), float32(sin)
		*t.Embedding() = recognize.NewEmbedding(&v)
		photos = append(photos, recognize.Photo{Template: &t})
	}
	return photos
}

func TestReview(t *testing.T) {
	findings := builtin.Params().NewGallery([][]recognize.Photo{
		photosAt(0, 0, 10), photosAt(0, 15), nil,
		photosAt(1, 0), photosAt(1, 40),
		photosAt(2, 0, 5), append(photosAt(3, 0, 5, 10), photosAt(2, 3)...),
		photosAt(4, 0, 5, 10, 100),
	}).Review()
	for i := range findings {
		findings[i].Similarity = 0
	}
	want := []recognize.Finding{
		{Kind: recognize.SamePerson, Person: 0, Photo: -1, Other: 1},
		{Kind: recognize.LookAlike, Person: 3, Photo: -1, Other: 4},
		{Kind: recognize.WrongPerson, Person: 6, Photo: 3, Other: 5},
		{Kind: recognize.WrongPerson, Person: 7, Photo: 3, Other: -1},
	}
	if !slices.Equal(findings, want) {
		t.Errorf("got %+v, want %+v", findings, want)
	}
}
