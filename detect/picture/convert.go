package picture

import (
	"bytes"
	"errors"
	"image"

	"gocv.io/x/gocv"

	"facegate/internal/opencv"
)

// Bounds is the rectangle that a picture covers.
func Bounds(img gocv.Mat) image.Rectangle { return image.Rect(0, 0, img.Cols(), img.Rows()) }

// Grey copies an 8-bit BGR or grey picture into Go's memory, with the weights of BT.601.
func Grey(img gocv.Mat) *image.Gray {
	if img.Empty() {
		return &image.Gray{}
	}
	grey := gocv.NewMat()
	defer opencv.Free(&grey)
	if img.Channels() == 1 {
		img.CopyTo(&grey)
	} else {
		gocv.CvtColor(img, &grey, gocv.ColorBGRToGray)
	}
	return &image.Gray{Pix: grey.ToBytes(), Stride: grey.Cols(), Rect: Bounds(grey)}
}

// RGBA copies an 8-bit BGR picture into Go's memory. It is nil for a picture of one channel.
func RGBA(img gocv.Mat) *image.RGBA {
	if img.Empty() || img.Channels() == 1 {
		return nil
	}
	rgba := gocv.NewMat()
	defer rgba.Close()
	gocv.CvtColor(img, &rgba, gocv.ColorBGRToRGBA)
	return &image.RGBA{Pix: rgba.ToBytes(), Stride: 4 * rgba.Cols(), Rect: Bounds(rgba)}
}

// JPEG encodes a picture, reduced so that neither side exceeds maxSide. A maxSide of 0 keeps its size.
func JPEG(img gocv.Mat, maxSide int) ([]byte, error) { return JPEGPart(img, Bounds(img), maxSide) }

// JPEGPart is JPEG of what lies within part, which may reach over the picture's edge.
func JPEGPart(img gocv.Mat, part image.Rectangle, maxSide int) ([]byte, error) {
	const quality = 90
	if part = part.Intersect(Bounds(img)); part.Empty() {
		return nil, errors.New("no pixels to encode")
	}
	view := img.Region(part)
	defer opencv.Free(&view)
	if side := max(part.Dx(), part.Dy()); maxSide > 0 && side > maxSide {
		size := part.Size().Mul(maxSide).Div(side)
		gocv.Resize(view, &view, image.Pt(max(size.X, 1), max(size.Y, 1)), 0, 0, gocv.InterpolationArea)
	}
	return encodeJPEG(view, quality)
}

func encodeJPEG(img gocv.Mat, quality int) ([]byte, error) {
	if max(img.Cols(), img.Rows()) > 65500 {
		return nil, errors.New("the picture is too long for JPEG")
	}
	encoded, err := gocv.IMEncodeWithParams(gocv.JPEGFileExt, img, []int{gocv.IMWriteJpegQuality, quality})
	if err != nil {
		return nil, err
	}
	defer encoded.Close()
	return bytes.Clone(encoded.GetBytes()), nil
}
