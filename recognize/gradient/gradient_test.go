package gradient

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/texture"
	"facegate/recognize/kernel"
)

func extract(img *image.Gray) *Map {
	m := new(Map)
	m.Extract(img, face.Whole(img).Pose())
	return m
}

func cosine(a, b *Map) float64 {
	return float64(kernel.Dot(a[:], b[:])) / math.Sqrt(float64(kernel.Dot(a[:], a[:]))*float64(kernel.Dot(b[:], b[:])))
}

func search(reach Reach, probe *Map, maps ...*Map) (*Matches, []Entry) {
	var entries []Entry
	for _, m := range maps {
		entries = append(entries, Entry{Map: m, Weights: m.Probe().Weights})
	}
	var stack Stack
	stack.Fill(reach, entries)
	matches := new(Matches)
	matches.Search(new(probe.Probe()), &stack)
	return matches, entries
}

func TestSearchEqualsTheMaterialisedDictionary(t *testing.T) {
	for reach, lanes := range map[Reach]uint64{Near: 5, Far: kernel.Lanes} {
		probe := extract(texture.Face(0)).Probe()
		var maps []*Map
		for seed := range lanes {
			maps = append(maps, extract(texture.Face(seed)))
		}
		matches, entries := search(reach, probe.Map, maps...)
		var signal, atom [AtomSize]int8
		for block := range Blocks {
			probe.Map.Atom(&signal, block, image.Point{})
			for lane, entry := range entries {
				correlation := func(shift image.Point) float64 {
					entry.Map.Atom(&atom, block, shift)
					product := float32(kernel.Dot(signal[:], atom[:]))
					return float64(product * probe.Weights[block] * entry.Weights[block])
				}
				best := math.Inf(-1)
				for _, shift := range windows[reach].shifts[:reach.shifts()*reach.shifts()] {
					best = max(best, correlation(image.Pt(int(shift[0]), int(shift[1]))))
				}
				got := float64(matches.Correlations[block][lane])
				if math.Abs(got-best) > 1e-3 || math.Abs(correlation(matches.Shift(block, lane))-best) > 1e-3 {
					t.Fatalf("reach %d, block %d, lane %d: correlation %g, want %g", reach, block, lane, got, best)
				}
			}
		}
	}
}

func TestWindowsAbsorbAShiftAndCoherenceTellsFacesApart(t *testing.T) {
	img := texture.Face(1)
	matches, _ := search(Far, extract(distort.Warp(img, face.Shift(4, -6))), extract(img), extract(texture.Face(2)))
	if shift := matches.Shift(Blocks/2, 0); shift != image.Pt(-2, 3) {
		t.Errorf("the block was found at %v", shift)
	}
	if coherence := matches.Coherence(); coherence[0] < 0.8 || coherence[1] > 0.25 {
		t.Errorf("coherence is %.2f with the same face and %.2f with another", coherence[0], coherence[1])
	}
}

func TestDerivedMapsMatchThoseOfChangedPictures(t *testing.T) {
	img := texture.Face(3)
	rng := rand.New(rand.NewPCG(1, 1))
	m := extract(img)
	centre := distort.Centre(img)
	var mirrored, turned, mean Map
	mirrored.Mirror(m)
	turned.Warp(m, face.About(face.Point{X: (Width - 1) / 2.0, Y: (Height - 1) / 2.0}, 1, 1, -15))
	mean.Average(m, m)
	for name, c := range map[string]struct {
		derived *Map
		picture *image.Gray
		least   float64
	}{
		"mirrored": {derived: &mirrored, picture: distort.Warp(img, face.About(centre, -1, 1, 0)), least: 0.999},
		"turned":   {derived: &turned, picture: distort.Warp(img, face.About(centre, 1, 1, 15)), least: 0.8},
		"averaged": {derived: &mean, picture: img, least: 0.999},
		"dimmed":   {derived: m, picture: distort.Expose(img, 0.2, 0, rng), least: 0.98},
		"side-lit": {derived: m, picture: distort.Relight(face.Whole(img), 40, 0.3, rng), least: 0.9},
	} {
		if got := cosine(c.derived, extract(c.picture)); got < c.least {
			t.Errorf("%s: cosine %.3f, want at least %.3f", name, got, c.least)
		}
	}
	if got, want := new(m.Probe().Weights).Mirrored(), mirrored.Probe().Weights; got != want {
		t.Errorf("mirrored weights are %v, want %v", got, want)
	}
}
