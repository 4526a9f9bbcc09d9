package fit

import (
	"context"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/texture"
	"facegate/models/builtin"
	"facegate/recognize"
)

func madeUpPeople(regulars, singles int) [][]face.Crop {
	rng := rand.New(rand.NewPCG(1, 1))
	people := make([][]face.Crop, regulars+singles)
	for i := range people {
		for photo := 0; photo == 0 || photo < 3 && i < regulars; photo++ {
			img := texture.Face(uint64(i))
			people[i] = append(people[i], again(face.Crop{Image: img, Landmarks: face.Whole(img).Landmarks}, rng))
		}
	}
	return people
}

func TestFittedGraphsTellUnseenPeopleApart(t *testing.T) {
	options := Options{Doors: minDoors, Tiles: Tiles(texture.Face(9)), Done: func() {}}
	fitted, err := Fit(t.Context(), builtin.Net(), madeUpPeople(12, 60), options)
	if err != nil {
		t.Fatal(err)
	}
	params := &recognize.Params{Net: builtin.Net(), Fitted: fitted}
	rng := rand.New(rand.NewPCG(2, 2))
	crop := func(person uint64) face.Crop {
		img := distort.Ripple(texture.Face(1000+person), 1, rng)
		return face.Crop{Image: img, Landmarks: face.Whole(img).Landmarks}
	}
	people := [][]recognize.Template{{params.Template(crop(0))}, {params.Template(crop(1))}}
	gallery := recognize.NewGallery(params, people)
	for person := range uint64(2) {
		own, stranger := gallery.Match(crop(person)), gallery.Match(crop(2+person))
		if own.Person != int(person) || own.Score <= stranger.Score {
			t.Errorf("person %d is taken for %d with %.1f, and a stranger scores %.1f",
				person, own.Person, own.Score, stranger.Score)
		}
	}
}

func TestFitRefusesTooFewPeopleAndStopsWhenAsked(t *testing.T) {
	_, err := Fit(t.Context(), builtin.Net(), madeUpPeople(2, 3), Options{Doors: 100})
	if err == nil || !strings.Contains(err.Error(), "has 2, 3") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err = Fit(ctx, builtin.Net(), madeUpPeople(12, 60), Options{Doors: 100, Done: cancel})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCalibrationRecoversAKnownTail(t *testing.T) {
	const tail, perPhotos = 0.8, 0.5
	rng := rand.New(rand.NewPCG(1, 1))
	doors := make([]door, 8)
	for i := range doors {
		doors[i].photos = i + 1
		for range 25000 {
			score := tail*rng.ExpFloat64() + perPhotos*math.Log(float64(i+1))
			doors[i].trials = append(doors[i].trials, trial{candidates: []recognize.Candidate{{Score: score}}})
		}
	}
	got, err := calibrate(doors)
	base := tail * math.Log(recognize.Caution/recognize.DefaultFalseAccept)
	if err != nil || math.Abs(got.Base-base) > 0.25 || math.Abs(got.PerPhotos-perPhotos) > 0.1 ||
		math.Abs(got.Tail-tail) > 0.1 {
		t.Errorf("got %+v and %v, want base %.2f", got, err, base)
	}
}

func TestTilesCutWholeFacesOnly(t *testing.T) {
	sheet := image.NewGray(image.Rect(0, 0, 70, 64))
	sheet.Pix[sheet.PixOffset(33, 34)] = 9
	if tiles := Tiles(sheet); len(tiles) != 4 || tiles[3].Image.GrayAt(1, 2).Y != 9 {
		t.Errorf("got %d tiles", len(tiles))
	}
}
