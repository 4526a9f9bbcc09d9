package baseline

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"facegate/recognize/baseline/svm"
)

const (
	metaCost, metaGamma = 10, 0.1
	// ratioScale softens the logistic that bounds LSGM's ratios: unbounded, a disguise
	// moves them so far from every training face that the RBF kernel is zero.
	ratioScale = 5
)

// softOutputs holds LSGM's score for each class, and then LHML's.
func (s *state) softOutputs(codes localCodes, lhml []float64) []float64 {
	outputs := s.ratios(codes)
	for class, ratio := range outputs {
		outputs[class] = 1 / (1 + math.Exp(-ratio/ratioScale))
	}
	return append(outputs, lhml...)
}

// metaSample codes a face for the SVM, without the training face that is left out.
func (c localCoder) metaSample(p *pixels, leftOut int) []float64 {
	codes := c.code(p, c.Blocks, leftOut)
	small := codes
	if c.Blocks != everyBlock {
		small = c.code(p, everyBlock, leftOut)
	}
	return c.softOutputs(codes, likelihoods(small.residuals))
}

func learnMeta(s *state, progress func()) error {
	if err := learnPaper(s, func() {}); err != nil {
		return err
	}
	coder := newLocalCoder(s, true)
	members := s.members()
	samples := mat.NewDense(len(s.Faces), 2*len(s.Persons), nil)
	for i := range s.Faces {
		leftOut := i
		if len(members[s.Classes[i]]) == 1 {
			leftOut = noFace // it has no other to resemble
		}
		samples.SetRow(i, coder.metaSample(&s.Faces[i], leftOut))
		progress()
	}
	s.SVM = svm.Train(samples, s.Classes, svm.Options{Cost: metaCost, Gamma: metaGamma})
	return nil
}

func openMeta(s *state) (scorer, error) {
	if !s.hasGraphs() || !s.SVM.Fits(2*len(s.Persons), len(s.Persons)) {
		return nil, errDamaged
	}
	coder := newLocalCoder(s, true)
	return func(p *pixels) (int, float64) { return highest(s.SVM.Decide(coder.metaSample(p, noFace))) }, nil
}
