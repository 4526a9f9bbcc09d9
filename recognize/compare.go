package recognize

import (
	"slices"

	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
)

// In a gallery of more than largeGallery people, only the mean maps of the nearestPeople may be compared.
const largeGallery, nearestPeople = 256, 12

// chooseAllStacks has the face compared with every member's mean map.
func (w *workspace) chooseAllStacks() {
	w.stacks = resize(w.stacks, len(w.gallery.means))
	for i := range w.stacks {
		w.stacks[i] = i
	}
}

// chooseNearestStacks has it compared only with the members whose cosines are highest, and those stacked with them.
// The others could not be named.
func (w *workspace) chooseNearestStacks(cosines []float32) {
	var nearest [nearestPeople]ranked
	w.stacks = w.stacks[:0]
	for _, r := range top(nearest[:], cosines) {
		w.stacks = append(w.stacks, r.index/kernel.Lanes)
	}
	slices.Sort(w.stacks)
	w.stacks = slices.Compact(w.stacks)
}

// compare extracts the gradient map at the present pose, and compares it with the chosen mean maps.
func (w *workspace) compare() {
	w.gradients.Extract(w.img, w.pose)
	w.probe = w.gradients.Probe()
	w.coherences = w.coherencesOf(w.coherences, &w.probe)
}

// coherencesOf reuses dst for a probe's coherence with each member's mean map. It is 0 for those not chosen.
func (w *workspace) coherencesOf(dst []float32, probe *gradient.Probe) []float32 {
	dst = resize(dst, len(w.gallery.members))
	clear(dst)
	for _, stack := range w.stacks {
		w.matches.Search(probe, &w.gallery.means[stack])
		copy(dst[stack*kernel.Lanes:], new(w.matches.Coherence())[:])
	}
	return dst
}
