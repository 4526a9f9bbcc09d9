package baseline

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"facegate/recognize/baseline/svm"
)

// The best settings of the subspace methods depend on the gallery. So training tries each of these on two thirds of
// every person's photos, and keeps the one that names most of the other third. Of equals it keeps the first.
var (
	eigenfaceCounts = []int{120, 240, 60}
	spans           = []int{9, 5, 15, 0}
	linearCosts     = []int{10, 100, 1}
)

// A subspaceMethod has one setting besides the number of eigenfaces.
type subspaceMethod struct {
	project  projection
	settings []int
	fit      func(s *state, setting int)
	open     func(*state) (scorer, error)
}

func learnSubspaces(project projection) func(*state, func()) error {
	fit := func(s *state, span int) { s.Span = span }
	return subspaceMethod{project: project, settings: spans, fit: fit, open: openNearestSubspace}.learn
}

func learnSVM(project projection) func(*state, func()) error {
	fit := func(s *state, cost int) { s.SVM = svm.Train(s.features(), s.Classes, svm.Options{Cost: float64(cost)}) }
	return subspaceMethod{project: project, settings: linearCosts, fit: fit, open: openProjectedSVM}.learn
}

func (m subspaceMethod) learn(s *state, _ func()) (err error) {
	count, setting := m.choose(s)
	if s.Axes, err = eigenfaces(s, count); err != nil {
		return err
	}
	if err := m.project(s); err != nil {
		return err
	}
	m.fit(s, setting)
	return nil
}

// choose passes over settings that cannot be trained on the smaller gallery.
func (m subspaceMethod) choose(s *state) (count, setting int) {
	count, setting = eigenfaceCounts[0], m.settings[0]
	part, heldOut := s.split()
	all, err := eigenfaces(part, slices.Max(eigenfaceCounts))
	if err != nil {
		return count, setting
	}
	best := 0
	for _, n := range eigenfaceCounts {
		rows, columns := all.Dims()
		part.Axes = mat.DenseCopyOf(all.Slice(max(0, rows-n), rows, 0, columns))
		if m.project(part) != nil {
			continue
		}
		for _, candidate := range m.settings {
			m.fit(part, candidate)
			if right := m.countRight(part, s, heldOut); right > best {
				best = right
				count, setting = n, candidate
			}
		}
	}
	return count, setting
}

func (m subspaceMethod) countRight(part, whole *state, heldOut []int) (right int) {
	score, err := m.open(part)
	if err != nil {
		return 0
	}
	for _, i := range heldOut {
		if class, _ := score(&whole.Faces[i]); class == whole.Classes[i] {
			right++
		}
	}
	return right
}

// split holds out every third face of each class, and gives a state of the others.
func (s *state) split() (part *state, heldOut []int) {
	part = &state{Persons: s.Persons}
	for class, faces := range s.members() {
		for nth, i := range faces {
			if nth%heldOutEvery == heldOutEvery-1 {
				heldOut = append(heldOut, i)
				continue
			}
			part.Faces = append(part.Faces, s.Faces[i])
			part.Classes = append(part.Classes, class)
		}
	}
	return part, heldOut
}
