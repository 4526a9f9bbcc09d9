// Package face holds the picture of one face that detect hands to recognize, and its geometry.
package face

import "image"

// A Point is a position in pixels. The centre of the top left pixel is (0, 0).
type Point struct{ X, Y float64 }

// Landmarks are the eyes, the nose tip and the mouth corners, each pair from the picture's left to its right.
type Landmarks [5]Point

// Canonical is where the marks of an upright, frontal face lie in the descriptor's 64x64 input.
var Canonical = Landmarks{{20.5, 27.8}, {43.0, 27.7}, {31.8, 40.6}, {22.6, 53.8}, {41.3, 53.7}}

// A Crop is a grey picture around one face. Its marks align it roughly.
type Crop struct {
	Image     *image.Gray // starts at (0, 0)
	Landmarks Landmarks
	// Assumed is set when the marks were assumed from the framing and not found in the picture.
	Assumed bool
}

// Tight maps a picture of this size, cut from brow to chin, to the canonical frame.
func Tight(width, height int) Affine { return Similarity(tightMarks(width, height), Canonical) }

func tightMarks(width, height int) Landmarks {
	return Affine{XX: float64(width), YY: float64(height)}.Landmarks(tightFraming)
}

// tightFraming holds the marks of a face cut from brow to chin, as fractions of the picture.
var tightFraming = Landmarks{{0.20, 0.23}, {0.79, 0.24}, {0.49, 0.53}, {0.22, 0.75}, {0.71, 0.76}}

// Whole treats a picture as a face that somebody has cropped already.
func Whole(img *image.Gray) Crop {
	return Crop{Image: img, Landmarks: tightMarks(img.Rect.Dx(), img.Rect.Dy()), Assumed: true}
}

// Pose maps the canonical frame to the crop's picture.
func (c Crop) Pose() Affine { return Similarity(c.Landmarks, Canonical).Inverse() }
