package recognize_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/texture"
	"facegate/models/builtin"
	"facegate/recognize"
)

// found is a picture whose landmarks count as detected.
func found(img *image.Gray) face.Crop {
	return face.Crop{Image: img, Landmarks: face.Whole(img).Landmarks}
}

func enrol(people, photos int) [][]recognize.Photo {
	rng := rand.New(rand.NewPCG(1, 1))
	all := make([][]recognize.Photo, people)
	for person := range all {
		for range photos {
			img := distort.Expose(texture.Face(uint64(person)), 1, 6, rng)
			all[person] = append(all[person], builtin.Params().Enrol(found(img)))
		}
	}
	return all
}

func TestBadlyFramedSpoiledFacesAreRankedFirst(t *testing.T) {
	gallery := builtin.Params().NewGallery(enrol(20, 2))
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 60 {
		img := texture.Face(uint64(trial % 20))
		switch trial % 3 {
		case 0:
			img = distort.Band(img, 0.15, 0.42, 10, 40, rng)
		case 1:
			img = distort.Relight(face.Whole(img), 60, 0.2, rng)
		}
		scale := 0.9 + 0.35*rng.Float64()
		img = distort.Warp(img, face.About(distort.Centre(img), scale, scale, 36*rng.Float64()-18))
		if trial%3 == 2 {
			img = distort.Corrupt(img, 0.4, rng)
		}
		if match := gallery.Match(face.Whole(img)); match.Person != trial%20 {
			t.Errorf("trial %d: nearest is %d, want %d", trial, match.Person, trial%20)
		}
	}
}

func TestLargeGalleryFindsFacesInEveryStack(t *testing.T) {
	gallery := builtin.Params().NewGallery(enrol(300, 1))
	for person := 11; person < 300; person += 16 {
		match := gallery.Match(found(texture.Face(uint64(person))))
		if e := match.Candidates[0].Evidence; match.Person != person || e.Own.Mean < 0.5 {
			t.Errorf("person %d is taken for %d, on %+v", person, match.Person, e)
		}
	}
}

func TestPeopleWithoutPhotosKeepTheirIndexAndNeverMatch(t *testing.T) {
	crop := face.Whole(texture.Face(0))
	for _, people := range [][][]recognize.Photo{nil, {nil, nil}} {
		gallery := builtin.Params().NewGallery(people)
		if e := gallery.Explain(crop); e.Person != -1 || e.Clears(math.Inf(-1)) || e.Blocks != nil {
			t.Errorf("an empty gallery gives %+v", e.Match)
		}
	}
	e := builtin.Params().NewGallery([][]recognize.Photo{nil, enrol(1, 1)[0]}).Explain(crop)
	if e.Person != 1 || len(e.Blocks) != 42 || e.Blocks[20].Person != 1 {
		t.Errorf("nearest is %d, with blocks %+v", e.Person, e.Blocks)
	}
}

func TestFeaturelessPicturesAndTwinsAreNotNamed(t *testing.T) {
	people := enrol(3, 2)
	gallery := builtin.Params().NewGallery(append(people, people[0]))
	for name, img := range map[string]*image.Gray{
		"black":          image.NewGray(image.Rect(0, 0, 84, 96)),
		"one pixel":      image.NewGray(image.Rect(0, 0, 1, 1)),
		"enrolled twice": texture.Face(0),
	} {
		match := gallery.Match(face.Whole(img))
		if math.IsNaN(match.Score) || match.Clears(gallery.Threshold(recognize.DefaultFalseAccept)) {
			t.Errorf("%s: scores %g", name, match.Score)
		}
	}
}

func TestMatchesDependOnNeitherOrderNorConcurrency(t *testing.T) {
	people := enrol(9, 6)
	galleries := []*recognize.Gallery{
		builtin.Params().NewGallery(people), builtin.Params().NewGallery(people[:1]),
	}
	match := func(i int) recognize.Match { return galleries[i%2].Match(face.Whole(texture.Face(uint64(i)))) }
	var group sync.WaitGroup
	for i := range 12 {
		want := match(i)
		group.Go(func() {
			if got := match(i); !reflect.DeepEqual(got, want) {
				t.Errorf("face %d: got %+v, then %+v", i, want, got)
			}
		})
	}
	group.Wait()
}

func TestThresholdRisesWithPeopleAndRarity(t *testing.T) {
	photos := enrol(1, 1)[0]
	threshold := func(people int, falseAccept float64) float64 {
		all := slices.Repeat([][]recognize.Photo{photos}, people)
		return builtin.Params().NewGallery(all).Threshold(falseAccept)
	}
	usual := threshold(50, 1e-3)
	if threshold(1, 1e-3) != usual || threshold(500, 1e-3) < usual+math.Log(10)-1e-9 ||
		threshold(50, 1e-4) <= usual || threshold(50, 1e-2) >= usual {
		t.Errorf("thresholds: %g alone, %g among 50, %g among 500", threshold(1, 1e-3), usual, threshold(500, 1e-3))
	}
}

// BenchmarkMatch repeats a few templates, so that it starts quickly under an emulator too.
func BenchmarkMatch(b *testing.B) {
	photos := slices.Concat(enrol(7, 1)...)
	for _, people := range []int{1, 50, 1000} {
		b.Run(fmt.Sprint("people=", people), func(b *testing.B) {
			all := make([][]recognize.Photo, people)
			for i := range all {
				all[i] = photos[i%3:][:5]
			}
			gallery := builtin.Params().NewGallery(all)
			crop := found(texture.Face(0))
			b.ReportAllocs()
			for b.Loop() {
				gallery.Match(crop)
			}
		})
	}
}
