package fit

import (
	"image"

	"facegate/internal/face"
)

// Tiles cuts up a sheet of 32x32 faces that are framed as FairFace frames them.
func Tiles(sheet *image.Gray) (crops []face.Crop) {
	const side, eyeLevel, eyeDistance = 32, 0.30, 0.36
	left, right := face.Canonical[0], face.Canonical[1]
	scale := side * eyeDistance / (right.X - left.X)
	toTile := face.Affine{XX: scale, X: side/2 - 0.5, YY: scale, Y: side*eyeLevel - 0.5}
	landmarks := face.Shift(-(left.X+right.X)/2, -left.Y).Then(toTile).Landmarks(face.Canonical)
	for y := 0; y+side <= sheet.Rect.Dy(); y += side {
		for x := 0; x+side <= sheet.Rect.Dx(); x += side {
			tile := &image.Gray{
				Pix: sheet.Pix[sheet.PixOffset(x, y):], Stride: sheet.Stride, Rect: image.Rect(0, 0, side, side),
			}
			crops = append(crops, face.Crop{Image: tile, Landmarks: landmarks})
		}
	}
	return crops
}
