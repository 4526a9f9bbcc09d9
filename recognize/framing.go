package recognize

import (
	"image"
	"math"
	"slices"

	"facegate/internal/face"
	"facegate/recognize/gradient"
)

// A framing says where a cropped picture's marks were found, relative to where they were assumed:
// x and y of each, in half pixels of the canonical frame. It is zero for a face that a detector found.
type framing [2 * len(face.Landmarks{})]int8

func newFraming(correction face.Affine) (f framing) {
	offset := func(d float64) int8 { return int8(min(max(math.Round(2*d), math.MinInt8), math.MaxInt8)) }
	for i, p := range correction.Landmarks(face.Canonical) {
		f[2*i], f[2*i+1] = offset(p.X-face.Canonical[i].X), offset(p.Y-face.Canonical[i].Y)
	}
	return f
}

// correct moves a pose that was assumed to where the face is.
func (f framing) correct(pose face.Affine) face.Affine {
	if f == (framing{}) {
		return pose
	}
	marks := face.Canonical
	for i := range marks {
		marks[i].X, marks[i].Y = marks[i].X+float64(f[2*i])/2, marks[i].Y+float64(f[2*i+1])/2
	}
	return face.Similarity(face.Canonical, marks).Then(pose)
}

// usualFraming is the median framing of a gallery, which its cropped probes are taken to share.
func usualFraming(members []member) (usual framing) {
	var values []int8
	for i := range usual {
		values = values[:0]
		for m := range members {
			for photo := range members[m].photos {
				values = append(values, members[m].photos[photo].framing()[i])
			}
		}
		if slices.Sort(values); len(values) > 0 {
			usual[i] = values[len(values)/2]
		}
	}
	return usual
}

// frame finds how loosely a picture was cropped, by how well it matches the average faces and how clearly
// the descriptor sees it. The assumed tight framing stands unless another is plainly better.
func (p *Params) frame(img *image.Gray, pose face.Affine) framing {
	const finalists, clarityWeight, leastLead = 3, 0.2, 0.09
	stacks := p.prepared().stacks
	var gradients gradient.Map
	var matches gradient.Matches
	// try gives the coherence under a warp, and the warp refined.
	try := func(warp face.Affine) (coherence float32, refined face.Affine) {
		gradients.Extract(img, rewarp(pose, warp))
		probe, refined := gradients.Probe(), warp
		for i := range stacks {
			matches.Search(&probe, &stacks[i])
			if leader := top(make([]ranked, 1), new(matches.Coherence())[:stacks[i].Len()])[0]; leader.value > coherence {
				coherence, refined = leader.value, fitShifts(&matches, leader.index).Then(warp)
			}
		}
		return coherence, refined
	}
	merit := func(f framing, coherence float32) float32 {
		return coherence + clarityWeight*new(p.Net.Describe(img, f.correct(pose))).Length()
	}
	tight, _ := try(face.Identity)
	var coherences []float32
	var warps []face.Affine
	for _, zoom := range []float64{0.85, 0.72, 0.6, 0.5} {
		for _, down := range []float64{0, 4.5, 9} {
			coherence, refined := try(face.About(mapCentre, zoom, zoom, 0).Then(face.Shift(0, down)))
			coherences, warps = append(coherences, coherence), append(warps, refined)
		}
	}
	best, most := framing{}, merit(framing{}, tight)+leastLead
	for _, finalist := range top(make([]ranked, finalists), coherences) {
		coherence, refined := try(warps[finalist.index])
		f := newFraming(rewarp(face.Identity, refined))
		if m := merit(f, coherence); m > most {
			best, most = f, m
		}
	}
	return best
}
