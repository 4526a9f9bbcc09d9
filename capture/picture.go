package capture

import (
	"fmt"
	"image"

	"gocv.io/x/gocv"
)

// maxPixels bounds a frame; 4K video has half as many.
const maxPixels = maxSide * maxSide

func sizeOf(picture gocv.Mat) image.Point { return image.Pt(picture.Cols(), picture.Rows()) }

func checkSize(size image.Point) error {
	if size.X*size.Y > maxPixels {
		return fmt.Errorf("frames of %dx%d are over the limit of %d pixels", size.X, size.Y, maxPixels)
	}
	return nil
}

func rotatedSize(size image.Point, degrees int) image.Point {
	if degrees%180 != 0 {
		return image.Pt(size.Y, size.X)
	}
	return size
}

// rotate copies a picture, turned clockwise.
func rotate(from gocv.Mat, to *gocv.Mat, degrees int) {
	switch degrees {
	case 90:
		gocv.Rotate(from, to, gocv.Rotate90Clockwise)
	case 180:
		gocv.Rotate(from, to, gocv.Rotate180Clockwise)
	case 270:
		gocv.Rotate(from, to, gocv.Rotate90CounterClockwise)
	default:
		from.CopyTo(to)
	}
}
