package main

import (
	"errors"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"facegate/detect/landmarks"
	"facegate/internal/face"
)

func fit(photos []labelledPhoto, rng *rand.Rand) (*landmarks.Regressor, error) {
	const examplesPerFace = 12
	r := new(landmarks.Regressor)
	for stage := range landmarks.Windows {
		// A stage does better on the examples it was fitted to than on others, so each gets fresh ones.
		if err := fitStage(r, stage, faceExamples(photos, examplesPerFace, rng)); err != nil {
			return nil, err
		}
	}
	fitFaceness(r, faceExamples(photos, examplesPerFace/2, rng), negativeExamples(photos, rng), rng)
	return r, nil
}

// advance runs the stages before the given one, and returns what that one sees.
func (e *example) advance(r *landmarks.Regressor, stage int) (*landmarks.Description, face.Affine) {
	d := new(landmarks.Description)
	for earlier, window := range landmarks.Windows[:stage] {
		e.at = r.Step(earlier, d, d.Describe(e.img, e.at, window), e.at)
	}
	return d, d.Describe(e.img, e.at, landmarks.Windows[min(stage, len(landmarks.Windows)-1)])
}

// fitStage is ridge regression from descriptions to the moves that remain.
func fitStage(r *landmarks.Regressor, stage int, examples []example) error {
	steps := &r.Steps[stage]
	seen, moves := mat.NewDense(len(examples), landmarks.Features, nil), mat.NewDense(len(examples), len(steps), nil)
	var residuals []float64
	for row, e := range examples {
		d, pose := e.advance(r, stage)
		at, truth := pose.Inverse().Landmarks(e.at), pose.Inverse().Landmarks(e.truth)
		var residual float64
		for i := range at {
			moves.Set(row, 2*i, truth[i].X-at[i].X)
			moves.Set(row, 2*i+1, truth[i].Y-at[i].Y)
			residual += math.Hypot(truth[i].X-at[i].X, truth[i].Y-at[i].Y) / float64(len(at))
		}
		residuals = append(residuals, residual)
		// An example whose error exceeds the stage's window is an outlier, so its row stays zero.
		if residual < landmarks.Windows[stage]/float64(2+stage) {
			for i, v := range d {
				seen.Set(row, i, float64(v))
			}
		}
	}
	slices.Sort(residuals)
	log.Printf("before stage %d: median residual %.2f canonical pixels, 95%% within %.2f",
		stage+1, residuals[len(residuals)/2], residuals[len(residuals)*95/100])

	return solveRidge(steps[:], seen, moves)
}

// solveRidge fits one linear function of the rows of seen to each column of targets.
func solveRidge(functions []landmarks.Description, seen, targets *mat.Dense) error {
	const ridge = 4e-4 // per example
	examples, _ := seen.Dims()
	var gram mat.SymDense
	gram.SymOuterK(1, seen.T())
	for i := range landmarks.Features - 1 {
		gram.SetSym(i, i, gram.At(i, i)+ridge*float64(examples))
	}
	var factors mat.Cholesky
	if !factors.Factorize(&gram) {
		return errors.New("the examples do not determine a regression")
	}
	var products, weights mat.Dense
	products.Mul(seen.T(), targets)
	if err := factors.SolveTo(&weights, &products); err != nil {
		return err
	}
	for output := range functions {
		for i := range functions[output] {
			functions[output][i] = float32(weights.At(i, output))
		}
	}
	return nil
}

// fitAspect regresses the logarithm of a stretch on the description at the landmarks that r finds.
func fitAspect(r *landmarks.Regressor, photos []labelledPhoto, rng *rand.Rand) (*landmarks.Description, error) {
	const examplesPerFace, widest = 8, 0.5
	count := examplesPerFace * len(photos)
	seen, targets := mat.NewDense(count, landmarks.Features, nil), mat.NewDense(count, 1, nil)
	for row := range count {
		l := photos[row%len(photos)]
		logAspect := widest * (2*rng.Float64() - 1)
		e := newExample(l.photo, l.faces[0], 0.3, logAspect, rng)
		d, _ := e.advance(r, len(landmarks.Windows))
		for i, v := range d {
			seen.Set(row, i, float64(v))
		}
		targets.Set(row, 0, logAspect)
	}
	var aspect [1]landmarks.Description
	return &aspect[0], solveRidge(aspect[:], seen, targets)
}

// fitFaceness is logistic regression, by stochastic gradient descent with a falling rate.
func fitFaceness(r *landmarks.Regressor, faces, negatives []example, rng *rand.Rand) {
	const rounds, rate, decay = 40, 0.3, 1e-5
	var seen []*landmarks.Description
	for _, e := range slices.Concat(faces, negatives) {
		d, _ := e.advance(r, len(landmarks.Windows)-1)
		seen = append(seen, d)
	}
	wrong := 0
	for round := range rounds {
		step := rate * float32(rounds-round) / rounds
		wrong = 0
		for _, n := range rng.Perm(len(seen)) {
			residual := float32(-1 / (1 + math.Exp(-r.Faceness.Dot(seen[n]))))
			if n < len(faces) {
				residual++
			}
			if residual*residual > 0.25 {
				wrong++
			}
			for i, v := range seen[n] {
				r.Faceness[i] += step * (residual*v - decay*r.Faceness[i])
			}
		}
	}
	log.Printf("faceness: %d wrong of %d faces and %d negatives", wrong, len(faces), len(negatives))
}
