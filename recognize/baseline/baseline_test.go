package baseline

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
)

// portrait draws a made-up person, who is a pattern of waves, in a random light and with some noise.
func portrait(person int, rng *rand.Rand) *image.Gray {
	identity := rand.New(rand.NewPCG(uint64(person), 0))
	var waves [12][3]float64
	for i := range waves {
		waves[i] = [3]float64{identity.NormFloat64() / 4, identity.NormFloat64() / 4, 2 * math.Pi * identity.Float64()}
	}
	img := image.NewGray(image.Rect(0, 0, 2*width, 2*height))
	light, slant := 0.7+0.3*rng.Float64(), (rng.Float64()-0.5)/100
	for i := range img.Pix {
		x, y := float64(i%img.Stride), float64(i/img.Stride)
		grey := 110 + 3*rng.NormFloat64()
		for _, wave := range waves {
			grey += 12 * math.Sin(wave[0]*x+wave[1]*y+wave[2])
		}
		img.Pix[i] = uint8(min(max(grey*(light+slant*(x-width)), 0), 255))
	}
	return img
}

// gallery has the given number of photos of each person.
func gallery(rng *rand.Rand, photos ...int) [][]face.Crop {
	people := make([][]face.Crop, len(photos))
	for person, n := range photos {
		for range n {
			people[person] = append(people[person], face.Whole(portrait(person, rng)))
		}
	}
	return people
}

func train(t testing.TB, name string, blocks int, people [][]face.Crop) Classifier {
	t.Helper()
	c, err := TrainBlocks(name, blocks, people, nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryMethodNamesItsPeopleAndScoresStrangersLower(t *testing.T) {
	for _, name := range Names {
		t.Run(name, func(t *testing.T) {
			rng, steps := rand.New(rand.NewPCG(1, 1)), 0
			c, err := Train(name, gallery(rng, 4, 0, 5, 4, 4, 7, 1), func() { steps++ })
			if err != nil {
				t.Fatal(err)
			}
			if steps != 25 || c.People() != 7 {
				t.Errorf("%d steps of progress and %d people, want 25 and 7", steps, c.People())
			}
			var own, strangers float64
			for _, person := range []int{0, 2, 3, 4, 5, 6} {
				nearest, score := c.Scores(face.Whole(portrait(person, rng)))
				if nearest != person {
					t.Errorf("person %d is taken for %d", person, nearest)
				}
				_, strange := c.Scores(face.Whole(portrait(100+person, rng)))
				own, strangers = own+score, strangers+strange
			}
			if !(own > strangers) {
				t.Errorf("enrolled people score %g in all, strangers %g", own, strangers)
			}
		})
	}
}

func TestSearchWindowsAbsorbAShiftInEveryLayout(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	people := gallery(rng, 3, 3, 3, 3, 3, 3)
	for _, blocks := range BlockCounts {
		if len(layouts[blocks]) != blocks {
			t.Errorf("the layout of %d blocks has %d", blocks, len(layouts[blocks]))
		}
		c := train(t, "lhml", blocks, people)
		for person := range people {
			nearest, _ := c.Scores(face.Whole(distort.Warp(portrait(person, rng), face.Shift(6, -4))))
			if nearest != person {
				t.Errorf("with %d blocks, person %d is taken for %d", blocks, person, nearest)
			}
		}
	}
}

func TestDistortedCopiesAbsorbAStretchAndATurn(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 9))
	c := train(t, "lsgm-paper", 0, gallery(rng, 3, 3, 3, 3, 3, 3))
	for person := range c.People() {
		for _, w := range []warp{{ScaleX: 1.36, ScaleY: 1.31}, {ScaleX: 1, ScaleY: 1, Degrees: -20}} {
			probe := stretch(portrait(person, rng), w.ScaleX, w.ScaleY, w.Degrees)
			if nearest, _ := c.Scores(face.Whole(probe)); nearest != person {
				t.Errorf("under %+v, person %d is taken for %d", w, person, nearest)
			}
		}
	}
}

func TestShortlistsMatchABruteForceSearch(t *testing.T) {
	const most, leftOut = 5, 17
	rng := rand.New(rand.NewPCG(1, 3))
	faces := newState("", gallery(rng, 7, 7, 7)).Faces
	blocks := slices.Concat(layouts[5], layouts[8][:2], layouts[everyBlock][40:])
	probe := edgesOf(&faces[leftOut])
	for b, list := range newSearch(faces, nil).shortlists(probe, blocks, most, leftOut) {
		correlate := func(e *edges, shift image.Point) (sum float64) {
			for y := blocks[b].Min.Y; y < blocks[b].Max.Y; y++ {
				for x := blocks[b].Min.X; x < blocks[b].Max.X; x++ {
					i, j := 2*offset(x, y), 2*offset(x+shift.X, y+shift.Y)
					sum += float64(probe[i])*float64(e[j]) + float64(probe[i+1])*float64(e[j+1])
				}
			}
			return sum
		}
		peaks := make([]float64, len(faces))
		for i := range faces {
			for shift, e := 0, edgesOf(&faces[i]); shift < shifts && i != leftOut; shift++ {
				peaks[i] = max(peaks[i], correlate(e, image.Pt(shift%window-reach, shift/window-reach)))
			}
		}
		slices.Sort(peaks)
		rounding := float64(blocks[b].Dx() * blocks[b].Dy() / cell) // under 4 a cell
		for rank := range most {
			got, want := correlate(edgesOf(&faces[list[rank].source]), list[rank].shift), peaks[len(peaks)-1-rank]
			if math.Abs(got-want) > rounding {
				t.Errorf("block %v, rank %d: %+v correlates %g, want %g", blocks[b], rank, list[rank], got, want)
			}
		}
	}
}

func TestSRCSeesThroughADisguise(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 4))
	c := train(t, "src", 0, gallery(rng, 3, 3, 3, 3, 3))
	for person := range c.People() {
		nearest, _ := c.Scores(face.Whole(distort.Band(portrait(person, rng), 0.5, 1, 0, 255, rng)))
		if nearest != person {
			t.Errorf("person %d is taken for %d", person, nearest)
		}
	}
}

func TestFusionRulesFollowTheirDefinitions(t *testing.T) {
	// Class 0 wins two blocks narrowly; class 1 wins one by far.
	residuals := [][]float64{{0.4, 0.5}, {0.4, 0.5}, {0.9, 0.1}, {1, 1}}
	if class, _ := highest(votes(residuals)); class != 0 {
		t.Errorf("voting picks class %d", class)
	}
	want := math.Log(2*4.0/9*2*4.0/9*2*0.9) / 4
	if class, score := highest(likelihoods(residuals)); class != 1 || math.Abs(score-want) > 1e-12 {
		t.Errorf("LHML picks class %d with %g, want 1 with %g", class, score, want)
	}
	if one, even := concentration([]float64{0, 3, 0}), concentration([]float64{2, 2, 2}); one != 1 || even != 0 {
		t.Errorf("SCI is %g for one class and %g for an even spread", one, even)
	}
}

func TestFoundLandmarksGiveTheSameFramingAsACroppedPicture(t *testing.T) {
	cropped := face.Whole(portrait(0, rand.New(rand.NewPCG(1, 5))))
	place := face.About(face.Point{}, 2, 2, 15).Then(face.Shift(60, 20))
	scene := image.NewGray(image.Rect(0, 0, 200, 200))
	face.Sample(scene, cropped.Image, place.Inverse())
	want, got := cut(cropped), cut(face.Crop{Image: scene, Landmarks: place.Landmarks(cropped.Landmarks)})
	var difference float64
	for i := range want {
		difference += math.Abs(float64(want[i])-float64(got[i])) / float64(len(want))
	}
	if difference > 5 {
		t.Errorf("the cuts differ by %.1f greys a pixel", difference)
	}
}

func TestBlackAndRepeatedPicturesKeepScoresFinite(t *testing.T) {
	black := face.Whole(image.NewGray(image.Rect(0, 0, 1, 1)))
	people := gallery(rand.New(rand.NewPCG(1, 6)), 1, 0)
	people[0], people[1] = append(people[0], people[0][0]), []face.Crop{black}
	for _, name := range Names {
		c := train(t, name, 0, people)
		for _, crop := range []face.Crop{black, people[0][0]} {
			if _, score := c.Scores(crop); math.IsNaN(score) || math.IsInf(score, 0) {
				t.Errorf("%s scores %g", name, score)
			}
		}
	}
}

func TestUnfitGalleriesAreRefusedWithTheReason(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 7))
	two := gallery(rng, 2, 1)
	for _, test := range []struct {
		name   string
		blocks int
		people [][]face.Crop
		want   string
	}{
		{"eigenface", 0, two, "there are lsgm-paper, vote"},
		{"src", 0, nil, "at least two"},
		{"vote", 0, gallery(rng, 3, 0), "at least two"},
		{"lsgm-paper", 0, gallery(rng, 1, 1), "two or more of somebody"},
		{"lhml", 7, two, "7 blocks"},
		{"src", 42, two, "42 blocks"},
		{"eigen-ns", 0, [][]face.Crop{two[1], two[1]}, "all the same"},
		{"src", 0, slices.Repeat([][]face.Crop{two[1]}, MaxPhotos+1), "at most 5000 photos"},
	} {
		if _, err := TrainBlocks(test.name, test.blocks, test.people, nil); err == nil ||
			!strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.want)
		}
	}
}

func BenchmarkScores(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 8))
	people, probe := gallery(rng, slices.Repeat([]int{5}, 50)...), face.Whole(portrait(0, rng))
	for _, name := range Names {
		b.Run(name, func(b *testing.B) {
			c := train(b, name, 0, people)
			for b.Loop() {
				c.Scores(probe)
			}
		})
	}
}
