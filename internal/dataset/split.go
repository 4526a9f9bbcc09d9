package dataset

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
)

const folds = 5

// A Split divides each person's photos, which it is given in a random order.
type Split struct {
	name     string
	episodes int
	role     func(episode, nth, of int, file string) role
}

type role int

const (
	unused role = iota
	enrolled
	probed
)

func enrolledIf(condition bool) role {
	if condition {
		return enrolled
	}
	return probed
}

// ParseSplit takes folds, half, a number of photos to enrol, Yale's light or mild, or AR's sunglasses or scarf.
// The empty name is a set's own protocol, or else folds.
func ParseSplit(name string) (Split, error) {
	split := Split{name: name, episodes: 1}
	switch name {
	case "", "folds":
		split.episodes = folds
		split.role = func(episode, nth, of int, _ string) role { return enrolledIf(nth%folds != episode || of == 1) }
	case "half":
		split.role = func(_, nth, of int, _ string) role { return enrolledIf(2*nth < of) }
	case "light":
		split.role = byLight(180)
	case "mild":
		split.role = byLight(52) // the third of Yale's subsets
	case "sunglasses":
		split.role = byDisguise(arSunglasses)
	case "scarf":
		split.role = byDisguise(arScarf)
	default:
		n, err := strconv.Atoi(name)
		if err != nil || n < 1 {
			return Split{}, fmt.Errorf("the split %q is not folds, half, light, mild, sunglasses, scarf "+
				"or a number of photos to enrol", name)
		}
		split.role = func(_, nth, _ int, _ string) role { return enrolledIf(nth < n) }
	}
	return split, nil
}

// byLight enrols the first two of Yale's subsets, which are lit from near the camera,
// and probes those lit from up to an angle.
func byLight(most float64) func(_, _, _ int, file string) role {
	const frontal, rounding = 25, 1e-6
	return func(_, _, _ int, file string) role {
		degrees, ok := yaleLight(file)
		if !ok || degrees > most+rounding {
			return unused
		}
		return enrolledIf(degrees <= frontal+rounding)
	}
}

// byDisguise enrols AR's expressions, and probes the three shots of one disguise.
func byDisguise(first int) func(_, _, _ int, file string) role {
	return func(_, _, _ int, file string) role {
		switch _, shot, _ := parseAR(file); {
		case shot >= arExpression && shot < arLight:
			return enrolled
		case shot >= first && shot < first+3:
			return probed
		}
		return unused
	}
}

// SplitName says how a set is split.
func (s *Set) SplitName(split Split) string {
	switch {
	case split.name != "":
		return split.name
	case s.Protocol != nil:
		return "protocol"
	}
	return "folds"
}

// Episodes splits the photos that could be read. The same seed gives the same episodes.
func (s *Set) Episodes(split Split, seed uint64) ([]Episode, error) {
	if s.Protocol != nil && split.name == "" {
		return s.Protocol, nil
	}
	owned := make([][]int, len(s.People))
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(s.Photos)) {
		if photo := s.Photos[i]; photo.Read {
			owned[photo.Person] = append(owned[photo.Person], i)
		}
	}
	episodes := make([]Episode, split.episodes)
	for e := range episodes {
		for _, photos := range owned {
			var byRole [probed + 1][]int
			for nth, i := range photos {
				r := split.role(e, nth, len(photos), filepath.Base(s.Photos[i].File))
				byRole[r] = append(byRole[r], i)
			}
			if len(byRole[enrolled]) > 0 {
				episodes[e].Enrol = append(episodes[e].Enrol, byRole[enrolled]...)
				episodes[e].Probes = append(episodes[e].Probes, byRole[probed]...)
			}
		}
	}
	if episodes = withProbes(episodes); len(episodes) == 0 {
		return nil, fmt.Errorf("the split %q leaves nothing to test: "+
			"somebody needs a photo to enrol and another to probe, "+
			"and splits by light or disguise need Yale's or AR's file names", s.SplitName(split))
	}
	return episodes, nil
}

func withProbes(episodes []Episode) []Episode {
	return slices.DeleteFunc(episodes, func(e Episode) bool { return len(e.Probes) == 0 })
}

// HasStrangers tells whether any episode has them.
func HasStrangers(episodes []Episode) bool {
	return slices.ContainsFunc(episodes, func(e Episode) bool { return len(e.Strangers) > 0 })
}

// WithStrangers leaves a random half of the people out of the galleries, which makes their probes strangers.
func (s *Set) WithStrangers(episodes []Episode, seed uint64) ([]Episode, error) {
	order := rand.New(rand.NewPCG(seed, 1)).Perm(len(s.People))
	isStranger := func(photo int) bool { return order[s.Photos[photo].Person] < len(s.People)/2 }
	without := func(photos []int, drop func(int) bool) []int { return slices.DeleteFunc(slices.Clone(photos), drop) }
	var halved []Episode
	for _, e := range episodes {
		halved = append(halved, Episode{
			Enrol: without(e.Enrol, isStranger), Probes: without(e.Probes, isStranger),
			Strangers: without(e.Probes, func(photo int) bool { return !isStranger(photo) }),
		})
	}
	if halved = withProbes(halved); !HasStrangers(halved) {
		return nil, errors.New("the outlier test turns half of the people into strangers, " +
			"so it needs more people with two photos or more")
	}
	return halved, nil
}
