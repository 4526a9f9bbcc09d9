package recognize

import (
	"slices"

	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
)

// In a gallery of more than largeGallery people, only the mean maps of the nearestPeople may be compared.
const largeGallery, nearestPeople = 256, 12

// compareAll extracts the gradient map at the present pose and compares it with every member's mean map.
func (w *workspace) compareAll() {
	w.extract()
	w.coherences = w.appendCoherences(w.coherences[:0], &w.probe, w.gallery.means)
}

// compareNearest compares the map only with the members whose cosines are highest, and those stacked with them.
// The others could not be named.
func (w *workspace) compareNearest(cosines []float32) {
	w.extract()
	w.coherences = resize(w.coherences, len(cosines))
	clear(w.coherences)
	var nearest [nearestPeople]ranked
	stacks := make([]int, 0, nearestPeople)
	for _, r := range top(nearest[:], cosines) {
		stacks = append(stacks, r.index/kernel.Lanes)
	}
	slices.Sort(stacks)
	for _, stack := range slices.Compact(stacks) {
		w.appendCoherences(w.coherences[:stack*kernel.Lanes], &w.probe, w.gallery.means[stack:stack+1])
	}
}

func (w *workspace) extract() {
	w.gradients.Extract(w.img, w.pose)
	w.probe = w.gradients.Probe()
}

// appendCoherences appends to dst the coherence of a probe with each map in the stacks.
func (w *workspace) appendCoherences(dst []float32, probe *gradient.Probe, stacks []gradient.Stack) []float32 {
	for i := range stacks {
		w.matches.Search(probe, &stacks[i])
		dst = append(dst, new(w.matches.Coherence())[:stacks[i].Len()]...)
	}
	return dst
}
