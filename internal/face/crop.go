// Package face holds the picture of one face that detect hands to recognize, and its geometry.
package face

import "image"

// A Point is a position in pixels. The centre of the top left pixel is (0, 0).
type Point struct{ X, Y float64 }

// Landmarks are the eyes, the nose tip and the mouth corners, each pair from the picture's left to its right.
type Landmarks [5]Point

// Canonical is where the landmarks of an upright, frontal face lie in the descriptor's 64x64 input.
var Canonical = Landmarks{
	{X: 20.5, Y: 27.8}, {X: 43.0, Y: 27.7}, {X: 31.8, Y: 40.6}, {X: 22.6, Y: 53.8}, {X: 41.3, Y: 53.7},
}

// A Crop is a picture around one face. Its landmarks align it roughly.
type Crop struct {
	Image *image.Gray // starts at (0, 0)
	// Color is the same picture with the same bounds, or nil if there is only grey. Its alpha is ignored.
	Color     *image.RGBA
	Landmarks Landmarks
	// Assumed is set when the landmarks were assumed from the framing and not found in the picture.
	Assumed bool
}

// Tight maps a picture of this size, cut from brow to chin, to the canonical frame.
func Tight(width, height int) Affine { return Similarity(tightLandmarks(width, height), Canonical) }

func tightLandmarks(width, height int) Landmarks {
	return Affine{XX: float64(width), YY: float64(height)}.Landmarks(tightFraming)
}

// tightFraming holds the landmarks of a face cut from brow to chin, as fractions of the picture.
var tightFraming = Landmarks{
	{X: 0.20, Y: 0.23}, {X: 0.79, Y: 0.24}, {X: 0.49, Y: 0.53}, {X: 0.22, Y: 0.75}, {X: 0.71, Y: 0.76},
}

// Whole treats a picture as a face that somebody has cropped already.
func Whole(img *image.Gray) Crop {
	return Crop{Image: img, Landmarks: tightLandmarks(img.Rect.Dx(), img.Rect.Dy()), Assumed: true}
}

// Pose maps the canonical frame to the crop's picture.
func (c Crop) Pose() Affine { return Similarity(c.Landmarks, Canonical).Inverse() }
