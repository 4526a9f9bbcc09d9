package recognize

import (
	"slices"

	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
)

// In a gallery of more people than crowded, the descriptor may narrow the survey to this many.
const crowded, likeliest = 256, 12

// survey extracts the gradient map at the present pose and compares it with every member's mean map.
func (s *sighting) survey() {
	s.extract()
	s.resemblances = s.resemble(s.resemblances[:0], &s.probe, s.gallery.means)
}

// surveyLikeliest compares the map only with the members whose looks are nearest, and those stacked with them.
// The descriptor would veto the others, or put a rival far ahead of them.
func (s *sighting) surveyLikeliest() {
	s.extract()
	s.resemblances = slices.Grow(s.resemblances[:0], len(s.cosines))[:len(s.cosines)]
	clear(s.resemblances)
	var room [likeliest]ranked
	stacks := make([]int, 0, likeliest)
	for _, r := range top(room[:], s.cosines) {
		stacks = append(stacks, r.index/kernel.Lanes)
	}
	slices.Sort(stacks)
	for _, stack := range slices.Compact(stacks) {
		s.resemble(s.resemblances[:stack*kernel.Lanes], &s.probe, s.gallery.means[stack:stack+1])
	}
}

func (s *sighting) extract() {
	s.gradients.Extract(s.img, s.pose)
	s.probe = s.gradients.Probe()
}

// resemble appends to dst the coherence of a probe with each map in the stacks.
func (s *sighting) resemble(dst []float32, probe *gradient.Probe, stacks []gradient.Stack) []float32 {
	for i := range stacks {
		s.matches.Search(probe, &stacks[i])
		dst = append(dst, new(s.matches.Coherence())[:stacks[i].Len()]...)
	}
	return dst
}
