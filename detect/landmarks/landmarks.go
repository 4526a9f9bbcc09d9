// Package landmarks moves rough landmarks onto a face's eyes, nose and mouth, and tells whether it is a face at all.
//
// It is a cascade of linear regressions on gradient histograms (Xiong and De la Torre, "Supervised Descent Method
// and its Applications to Face Alignment"). The built-in one is fitted to YuNet's landmarks on 1,546 photos of
// Labeled Faces in the Wild (Huang, Ramesh, Berg and Learned-Miller). `go generate` fits it again.
package landmarks

//go:generate go run facegate/internal/training/landmarks -data $FACEGATE_EVAL_DATA

import (
	_ "embed" // the regressor
	"encoding/binary"
	"image"
	"math"
	"sync"

	"gonum.org/v1/gonum/blas/blas32"

	"facegate/internal/face"
)

// Side is that of the square pictures on which the regressor works.
const Side = 88

// Start is the initial estimate of the landmarks in such a picture.
var Start = face.Shift(12, 5).Landmarks(face.Canonical)

// Windows are the sides of the patches that each stage sees, in canonical pixels.
var Windows = [...]float64{40, 32, 23, 23}

// A Regressor holds linear functions of descriptions.
type Regressor struct {
	// Steps give each stage's move of each landmark's x and y, in canonical pixels.
	Steps [len(Windows)][2 * len(face.Landmarks{})]Description
	// Faceness gives the log odds of a face, from the last stage's description.
	Faceness Description
}

//go:embed regressor.bin
var fitted []byte

// Builtin is the regressor that comes with facegate.
var Builtin = sync.OnceValue(func() *Regressor { return load[Regressor](fitted) })

func load[T any](data []byte) *T {
	weights := new(T)
	if n, err := binary.Decode(data, binary.LittleEndian, weights); err != nil || n != len(data) {
		panic("landmarks: the embedded weights do not fit this code; run go generate")
	}
	return weights
}

// Refine finds the landmarks in a picture of Side pixels, whose face is roughly at Start,
// and the probability that it is a face.
func (r *Regressor) Refine(img *image.Gray) (face.Landmarks, float64) {
	points := Start
	var d Description
	for stage, window := range Windows {
		points = r.Step(stage, &d, d.Describe(img, points, window), points)
	}
	return points, 1 / (1 + math.Exp(-r.Faceness.Dot(&d)))
}

// Step applies one stage to landmarks, given their description and the pose in which it was taken.
func (r *Regressor) Step(stage int, d *Description, pose face.Affine, points face.Landmarks) face.Landmarks {
	upright := pose.Inverse().Landmarks(points)
	for i := range upright {
		upright[i].X += r.Steps[stage][2*i].Dot(d)
		upright[i].Y += r.Steps[stage][2*i+1].Dot(d)
	}
	return pose.Landmarks(upright)
}

// Dot is the inner product.
func (d *Description) Dot(other *Description) float64 {
	return float64(blas32.Implementation().Sdot(Features, d[:], 1, other[:], 1))
}
