package pick

import (
	"cmp"
	"fmt"
	"slices"

	"facegate/recognize"
)

type observation struct {
	jpeg      []byte
	sharpness float64
	embedding recognize.Embedding
}

// surelySame is the similarity from which two observations, moments apart, are of one face.
const surelySame = 0.75

// onePerson returns the observations that are surely of the person seen most. Odd ones, such as
// with a hand before the face, are left out. A second face that lasts is a reason to refuse.
func onePerson(all []observation) ([]observation, error) {
	const (
		lasting  = 3    // observations
		sameHead = 0.65 // between the mean embeddings of one head in two poses
	)
	own, rest := largestGroup(all)
	rest = unlinked(own, rest)
	if second, _ := largestGroup(rest); len(second) >= lasting &&
		meanEmbedding(second).Similarity(meanEmbedding(own)) < sameHead {
		return nil, fmt.Errorf("%w: there seem to be two faces, one after the other; "+
			"show one person, with the face uncovered", ErrUnclear)
	}
	if 2*len(rest) >= len(all) {
		return nil, fmt.Errorf("%w: the face kept changing; show one person, who turns their head only a little",
			ErrUnclear)
	}
	return own, nil
}

// largestGroup separates the observations that are surely of one face from the rest.
func largestGroup(all []observation) (group, rest []observation) {
	for _, centre := range all {
		var near, far []observation
		for _, s := range all {
			if centre.embedding.Similarity(s.embedding) >= surelySame {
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
func unlinked(group, rest []observation) []observation {
	for reached := slices.Clone(group); len(reached) > 0; reached = reached[1:] {
		rest = slices.DeleteFunc(rest, func(s observation) bool {
			linked := reached[0].embedding.Similarity(s.embedding) >= surelySame
			if linked {
				reached = append(reached, s)
			}
			return linked
		})
	}
	return rest
}

func meanEmbedding(observations []observation) recognize.Embedding {
	embeddings := make([]recognize.Embedding, len(observations))
	for i := range observations {
		embeddings[i] = observations[i].embedding
	}
	return recognize.MeanEmbedding(embeddings...)
}

// sharpAndVaried starts with the sharpest observation, and then keeps adding, of the sharper two
// thirds, the one least like any that it has.
func sharpAndVaried(all []observation) []observation {
	const (
		most      = 6
		duplicate = 0.97 // a picture so like another adds nothing
	)
	slices.SortStableFunc(all, func(a, b observation) int { return cmp.Compare(b.sharpness, a.sharpness) })
	sharp := all[:len(all)-len(all)/3]
	chosen := []observation{all[0]}
	similarity := func(s observation) (nearest float64) {
		for _, c := range chosen {
			nearest = max(nearest, c.embedding.Similarity(s.embedding))
		}
		return nearest
	}
	for len(chosen) < most {
		next := slices.MinFunc(sharp, func(a, b observation) int { return cmp.Compare(similarity(a), similarity(b)) })
		if similarity(next) >= duplicate {
			break
		}
		chosen = append(chosen, next)
	}
	return chosen
}
