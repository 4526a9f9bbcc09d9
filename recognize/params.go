package recognize

import (
	"sync"

	"facegate/recognize/descriptor"
	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
	"facegate/recognize/region"
)

// Params are everything that is learned from other people's faces. Enrolment changes none of it.
// They must not change once they are in use.
type Params struct {
	Net      *descriptor.Net
	Verifier region.Net // nil if it is not installed
	Fitted

	once       sync.Once
	background backgroundIndex
}

// Fitted holds what package fit learns.
type Fitted struct {
	Background Background
	// Scorer decides without the verifier, and VerifierScorer with it.
	Scorer, VerifierScorer Scorer
}

// The Background is a set of average faces, each of several people who are not enrolled.
type Background struct {
	// Maps code the blocks that resemble nobody enrolled. They also frame cropped photos, so templates depend on them.
	Maps []gradient.Map
	// Embeddings show how common an embedding is.
	Embeddings []Embedding
	// RegionMeans is the mean of each of the verifier's regions. Verifier templates depend on it.
	RegionMeans region.Vectors
	// Regions code what a region shares with many people: their age or sex, a mask, a poor camera.
	Regions []VerifierTemplate
}

// A backgroundIndex is the Background, laid out for searching.
type backgroundIndex struct {
	stacks     []gradient.Stack
	embeddings table
	regions    [region.Count]table
}

func (p *Params) index() *backgroundIndex {
	p.once.Do(func() {
		maps := p.Background.Maps
		p.background.stacks = stack(gradient.Far, len(maps), func(i int, dst *gradient.Map) { *dst = maps[i] })
		for i := range p.Background.Embeddings {
			p.background.embeddings.add(p.Background.Embeddings[i][:])
		}
		for i := range p.Background.Regions {
			for r := range region.Count {
				p.background.regions[r].add(p.Background.Regions[i].Region(r))
			}
		}
	})
	return &p.background
}

// stack lays out count maps, which draw makes one by one, for searching.
func stack(reach gradient.Reach, count int, draw func(i int, dst *gradient.Map)) []gradient.Stack {
	stacks := make([]gradient.Stack, (count+kernel.Lanes-1)/kernel.Lanes)
	maps := make([]gradient.Map, kernel.Lanes)
	entries := make([]gradient.Entry, kernel.Lanes)
	for s := range stacks {
		lanes := min(kernel.Lanes, count-s*kernel.Lanes)
		for lane := range lanes {
			draw(s*kernel.Lanes+lane, &maps[lane])
			entries[lane] = gradient.Entry{Map: &maps[lane], Weights: maps[lane].Probe().Weights}
		}
		stacks[s].Fill(reach, entries[:lanes])
	}
	return stacks
}

// commonness is an embedding's mean cosine with its nearest average faces. Strangers often match a common one.
func commonness(background *table, embedding []int8, scratch *[]float32) (sum float32) {
	*scratch = background.cosines(*scratch, embedding)
	var nearest [8]ranked
	for _, r := range top(nearest[:], *scratch) {
		sum += r.value / float32(len(nearest))
	}
	return sum
}
