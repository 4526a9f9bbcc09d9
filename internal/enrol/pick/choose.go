package pick

import (
	"cmp"
	"fmt"
	"slices"

	"facegate/recognize"
)

type sighting struct {
	jpeg      []byte
	sharpness float64
	look      recognize.Embedding
}

// surelySame is the similarity from which two sightings, moments apart, are of one face.
const surelySame = 0.75

// onePerson returns the sightings that are surely of the person seen most. Odd ones, such as
// with a hand before the face, are left out. A second face that lasts is a reason to refuse.
func onePerson(all []sighting) ([]sighting, error) {
	const (
		lasting  = 3    // sightings
		sameHead = 0.65 // between the mean looks of one head in two poses
	)
	own, rest := largestGroup(all)
	rest = unlinked(own, rest)
	if rival, _ := largestGroup(rest); len(rival) >= lasting && meanLook(rival).Similarity(meanLook(own)) < sameHead {
		return nil, fmt.Errorf("%w: there seem to be two faces, one after the other; show one person, with the face uncovered", ErrUnclear)
	}
	if 2*len(rest) >= len(all) {
		return nil, fmt.Errorf("%w: the face kept changing; show one person, who turns their head only a little", ErrUnclear)
	}
	return own, nil
}

// largestGroup parts the sightings that are surely of one face from the rest.
func largestGroup(all []sighting) (group, rest []sighting) {
	for _, centre := range all {
		var near, far []sighting
		for _, s := range all {
			if centre.look.Similarity(s.look) >= surelySame {
				near = append(near, s)
			} else {
				far = append(far, s)
			}
		}
		if len(near) > len(group) {
			group, rest = near, far
		}
	}
	return group, rest
}

// unlinked returns those of rest that no chain of small steps joins to group, as a turning head would.
func unlinked(group, rest []sighting) []sighting {
	for reached := slices.Clone(group); len(reached) > 0; reached = reached[1:] {
		rest = slices.DeleteFunc(rest, func(s sighting) bool {
			linked := reached[0].look.Similarity(s.look) >= surelySame
			if linked {
				reached = append(reached, s)
			}
			return linked
		})
	}
	return rest
}

func meanLook(sightings []sighting) recognize.Embedding {
	looks := make([]recognize.Embedding, len(sightings))
	for i := range sightings {
		looks[i] = sightings[i].look
	}
	return recognize.MeanEmbedding(looks...)
}

// sharpAndVaried starts with the sharpest sighting, and then keeps adding, of the sharper two
// thirds, the one least like any that it has.
func sharpAndVaried(all []sighting) []sighting {
	const (
		most      = 6
		duplicate = 0.97 // a picture so like another adds nothing
	)
	slices.SortStableFunc(all, func(a, b sighting) int { return cmp.Compare(b.sharpness, a.sharpness) })
	sharp, chosen := all[:len(all)-len(all)/3], []sighting{all[0]}
	likeness := func(s sighting) (nearest float64) {
		for _, c := range chosen {
			nearest = max(nearest, c.look.Similarity(s.look))
		}
		return nearest
	}
	for len(chosen) < most {
		next := slices.MinFunc(sharp, func(a, b sighting) int { return cmp.Compare(likeness(a), likeness(b)) })
		if likeness(next) >= duplicate {
			break
		}
		chosen = append(chosen, next)
	}
	return chosen
}
