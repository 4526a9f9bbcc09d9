package landmarks

import (
	_ "embed" // the weights
	"image"
	"sync"

	"facegate/internal/face"
)

//go:embed aspect.bin
var fittedAspect []byte

var builtinAspect = sync.OnceValue(func() *Description { return load[Description](fittedAspect) })

// LogAspect estimates the logarithm of the factor by which a face has been widened, in a picture of Side pixels with
// these refined landmarks. It is linear in the last stage's description.
func LogAspect(img *image.Gray, points face.Landmarks) float64 {
	var d Description
	d.Describe(img, points, Windows[len(Windows)-1])
	return builtinAspect().Dot(&d)
}
