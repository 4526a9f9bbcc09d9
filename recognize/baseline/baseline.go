// Package baseline holds the published methods that the default one is compared with.
// They see 32x28 grey pixels, learn from the gallery alone, and have no calibrated threshold.
package baseline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"facegate/internal/face"
)

// MaxPhotos bounds a gallery, because training time and memory grow with the square of its size.
const MaxPhotos = 5000

// A Classifier is a trained method. It is safe for concurrent use.
type Classifier interface {
	// Scores gives the nearest person, as an index into the people it was trained on, and a score
	// that is higher when it is surer.
	Scores(crop face.Crop) (nearest int, score float64)
	// People is the number of people it was trained on, with or without photos.
	People() int

	learned() *state
}

// A scorer picks one of a state's classes for a face.
type scorer func(*pixels) (class int, score float64)

type method struct {
	name   string
	blocks int // by default; zero if the method has no local dictionaries
	// robust methods take corrupted pixels out of a probe.
	robust bool
	// learn fills in the parts of a state that are slow to compute, and may call progress once per face.
	learn func(s *state, progress func()) error
	// open checks those parts and derives the rest.
	open func(s *state) (scorer, error)
}

var methods = []method{
	{name: "lsgm-paper", blocks: everyBlock, robust: true, learn: learnPaper, open: openPaper},
	{name: "vote", blocks: everyBlock, robust: true, open: openFusion(votes)},
	{name: "lhml", blocks: everyBlock, robust: true, open: openFusion(likelihoods)},
	{name: "meta", blocks: everyBlock, robust: true, learn: learnMeta, open: openMeta},
	{name: "src", robust: true, open: openSRC},
	{name: "eigen-ns", learn: learnSubspaces(eigenAxes), open: openNearestSubspace},
	{name: "eigen-svm", learn: learnSVM(eigenAxes), open: openProjectedSVM},
	{name: "fisher-ns", learn: learnSubspaces(fisherAxes), open: openNearestSubspace},
	{name: "fisher-svm", learn: learnSVM(fisherAxes), open: openProjectedSVM},
}

// Names lists the methods.
var Names = func() []string {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.name
	}
	return names
}()

func find(name string) (method, error) {
	i := slices.Index(Names, name)
	if i < 0 {
		return method{}, fmt.Errorf("no published method is called %q: there are %s", name, strings.Join(Names, ", "))
	}
	return methods[i], nil
}

// HasBlocks tells whether TrainBlocks can vary a method's number of blocks.
func HasBlocks(name string) bool {
	m, _ := find(name)
	return m.blocks > 0
}

func (m method) takes(blocks int) bool {
	return blocks == m.blocks || m.blocks > 0 && layouts[blocks] != nil
}

// Train learns a method from each person's faces. A person without any is never the nearest.
// If progress is not nil, a training that succeeds calls it once per face.
func Train(name string, people [][]face.Crop, progress func()) (Classifier, error) {
	return TrainBlocks(name, 0, people, progress)
}

// TrainBlocks is Train with one of BlockCounts in place of the default number of blocks. Zero keeps that.
func TrainBlocks(name string, blocks int, people [][]face.Crop, progress func()) (Classifier, error) {
	m, err := find(name)
	if err != nil {
		return nil, err
	}
	s := newState(name, people)
	s.Blocks = cmp.Or(blocks, m.blocks)
	if !m.takes(s.Blocks) {
		return nil, fmt.Errorf("%s cannot divide a face into %d blocks", name, blocks)
	}
	if m.blocks > 0 {
		s.Warps = dictionaryWarps
		s.ShadingDegree = shadingDegree
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	left := len(s.Faces)
	step := func() {
		left--
		if progress != nil {
			progress()
		}
	}
	if m.learn != nil {
		if err := m.learn(s, step); err != nil {
			return nil, fmt.Errorf("training %s: %w", name, err)
		}
	}
	for left > 0 {
		step()
	}
	return m.classifier(s)
}

func (m method) classifier(s *state) (Classifier, error) {
	score, err := m.open(s)
	if err != nil {
		return nil, err
	}
	return classifier{state: s, score: score, robust: m.robust}, nil
}

type classifier struct {
	state  *state
	score  scorer
	robust bool
}

func (c classifier) Scores(crop face.Crop) (int, float64) {
	if c.robust {
		crop.Image = withoutImpulses(crop.Image)
	}
	class, score := c.score(cut(crop))
	return c.state.Persons[class], score
}

func (c classifier) People() int     { return c.state.People }
func (c classifier) learned() *state { return c.state }

// highest picks the class with the highest of the scores.
func highest(scores []float64) (class int, score float64) {
	class = floats.MaxIdx(scores)
	return class, scores[class]
}
