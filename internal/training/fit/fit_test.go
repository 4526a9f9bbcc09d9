package fit

import (
	"context"
	"errors"
	"image"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/texture"
	"facegate/models/builtin"
	"facegate/recognize"
	"facegate/recognize/region"
	"facegate/recognize/verifier"
)

func madeUpPeople(regulars, singles int) [][]face.Crop {
	rng := rand.New(rand.NewPCG(1, 1))
	people := make([][]face.Crop, regulars+singles)
	for i := range people {
		for photo := 0; photo == 0 || photo < 3 && i < regulars; photo++ {
			img := distort.Ripple(texture.Face(uint64(i)), 1, rng)
			people[i] = append(people[i], face.Crop{Image: img, Landmarks: face.Whole(img).Landmarks})
		}
	}
	return people
}

// pixelNet stands in for the verifier: each row's embedding is the local contrast in its part of the picture.
type pixelNet struct{}

func (pixelNet) Embed(in *verifier.Input, out *verifier.Output) {
	const left, top, step, across, perRow = 30, 42, 3, 18, 54 // a grid inside a tightly cropped face
	for i := range verifier.Rows * perRow {
		at := 3 * ((top+i/across*step)*verifier.Side + left + i%across*step)
		out.Rows[i/perRow][i] = (float32(in[at]) - float32(in[at-3*step*verifier.Side])) / 16
	}
}

func TestFittedGraphsTellUnseenPeopleApart(t *testing.T) {
	for name, net := range map[string]region.Net{"without the verifier": nil, "with it": pixelNet{}} {
		t.Run(name, func(t *testing.T) {
			options := Options{Doors: minDoors, Tiles: Tiles(texture.Face(9)), Done: func() {}}
			base := &recognize.Params{Net: builtin.Net(), Verifier: net}
			result, err := Fit(t.Context(), base, madeUpPeople(12, 60), options)
			check.OK(t, err)
			params := &recognize.Params{Net: builtin.Net(), Verifier: net, Fitted: result.Fitted}
			rng := rand.New(rand.NewPCG(2, 2))
			crop := func(person uint64) face.Crop {
				img := distort.Ripple(texture.Face(1000+person), 1, rng)
				return face.Crop{Image: img, Landmarks: face.Whole(img).Landmarks}
			}
			gallery := params.NewGallery([][]recognize.Photo{{params.Enrol(crop(0))}, {params.Enrol(crop(1))}})
			for person := range uint64(2) {
				own, stranger := gallery.Match(crop(person)), gallery.Match(crop(2+person))
				if own.Person != int(person) || own.Score <= stranger.Score {
					t.Errorf("person %d is taken for %d with %.1f, and a stranger scores %.1f",
						person, own.Person, own.Score, stranger.Score)
				}
			}
		})
	}
}

func TestRefittingKeepsWhatTemplatesDependOnAndTheOtherScorer(t *testing.T) {
	old := builtin.Params().Fitted
	base := &recognize.Params{Net: builtin.Net(), Verifier: pixelNet{}, Fitted: old}
	result, err := Fit(t.Context(), base, madeUpPeople(12, 60), Options{Doors: minDoors, Done: func() {}})
	check.OK(t, err)
	got := result.Fitted
	if reflect.DeepEqual(got.VerifierScorer, old.VerifierScorer) {
		t.Error("the verifier's scorer was not fitted")
	}
	got.VerifierScorer = old.VerifierScorer
	got.Background.Regions = old.Background.Regions
	if !reflect.DeepEqual(got, old) {
		t.Error("more was changed than the verifier's scorer and its average faces")
	}
}

func TestWrongLabelsAreLeftOut(t *testing.T) {
	people := madeUpPeople(3, 1)
	people[0] = append(people[0], people[3][0]) // somebody else's photo
	people = append(people, people[1])          // one person under two names
	base := &recognize.Params{Net: builtin.Net(), Verifier: pixelNet{}}
	regulars, _ := describe(t.Context(), base, people, rand.New(rand.NewPCG(1, 1)))
	if photos := len(slices.Concat(regulars...)); len(regulars) != 3 || photos != 9 {
		t.Errorf("%d regulars with %d photos are left, want 3 with 9", len(regulars), photos)
	}
}

func TestFitRefusesTooFewPeopleAndStopsWhenAsked(t *testing.T) {
	base := &recognize.Params{Net: builtin.Net(), Verifier: pixelNet{}}
	_, err := Fit(t.Context(), base, madeUpPeople(2, 3), Options{Doors: 100})
	if err == nil || !strings.Contains(err.Error(), "has 2, 3") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err = Fit(ctx, base, madeUpPeople(12, 60), Options{Doors: 100, Done: cancel})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCalibrationRecoversAKnownTail(t *testing.T) {
	const tail, perPhotos = 0.8, 0.5
	rng := rand.New(rand.NewPCG(1, 1))
	doors := make([]outcome, 8)
	for i := range doors {
		doors[i] = outcome{people: 50, photos: i + 1}
		for range 25000 {
			score := tail*rng.ExpFloat64() + perPhotos*math.Log(float64(i+1))
			doors[i].trials = append(doors[i].trials, trial{candidates: []recognize.Candidate{{Score: score}}})
		}
	}
	got, err := measure(doors, 1)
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
