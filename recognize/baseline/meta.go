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

func learnMeta(s *state, progress func()) error {
	coder := newLocalCoder(s)
	lhml, codes := make([][]float64, len(s.Faces)), make([]localCodes, len(s.Faces))
	for i := range s.Faces {
		lhml[i] = likelihoods(coder.code(&s.Faces[i], everyBlock, s.leftOut(i)).residuals)
		codes[i] = coder.code(&s.Faces[i], s.Blocks, s.leftOut(i))
		progress()
	}
	if err := s.learnGraphs(codes); err != nil {
		return err
	}
	samples := mat.NewDense(len(s.Faces), 2*len(s.Persons), nil)
	for i := range s.Faces {
		samples.SetRow(i, s.softOutputs(codes[i], lhml[i]))
	}
	s.SVM = svm.Train(samples, s.Classes, svm.Options{Cost: metaCost, Gamma: metaGamma})
	return nil
}

func openMeta(s *state) (scorer, error) {
	if !s.hasGraphs() || !s.SVM.Fits(2*len(s.Persons), len(s.Persons)) {
		return nil, errDamaged
	}
	coder := newLocalCoder(s)
	return func(p *pixels) (int, float64) {
		lhml := likelihoods(coder.code(p, everyBlock, noFace).residuals)
		return highest(s.SVM.Decide(s.softOutputs(coder.code(p, s.Blocks, noFace), lhml)))
	}, nil
}
