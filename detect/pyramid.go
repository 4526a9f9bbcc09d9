package detect

import (
	"errors"
	"image"
	"math"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/opencv"
)

// A pyramid is the picture being searched, and its halvings, made when first needed.
// Halving is the only reduction that OpenCV does both fast and without aliasing.
type pyramid struct {
	full   gocv.Mat // the caller's
	bounds image.Rectangle
	halves []gocv.Mat // kept between pictures, to spare allocations
	made   int        // how many of halves show this picture
}

func checkFrame(img gocv.Mat) error {
	if img.Ptr() == nil || img.Empty() {
		return errors.New("the picture is empty")
	}
	if img.Type() != gocv.MatTypeCV8UC3 {
		return errors.New("the picture is not 8-bit BGR")
	}
	return nil
}

func (p *pyramid) load(img gocv.Mat) error {
	if err := checkFrame(img); err != nil {
		return err
	}
	p.full = img
	p.bounds = picture.Bounds(img)
	p.made = 0
	return nil
}

// unload drops the picture, and frees the halvings of a large one.
func (p *pyramid) unload() {
	const largestFrame = 3840 * 2160
	p.full = gocv.Mat{}
	if p.bounds.Dx()*p.bounds.Dy() > largestFrame {
		p.close()
	}
}

func (p *pyramid) close() {
	for i := range p.halves {
		opencv.Free(&p.halves[i])
	}
	p.halves = nil
}

func (p *pyramid) longSide() int { return max(p.bounds.Dx(), p.bounds.Dy()) }

// level returns the smallest halving that is reduced by at most reduction, and the map from the full picture to it.
func (p *pyramid) level(reduction float64) (gocv.Mat, face.Affine) {
	img := p.full
	factor := 1.0
	for i := 0; reduction*factor >= 2 && min(img.Cols(), img.Rows()) >= 2; i++ {
		if i == len(p.halves) {
			p.halves = append(p.halves, gocv.NewMat())
		}
		if i == p.made {
			size := picture.Bounds(img).Size().Div(2)
			even := img.Region(image.Rectangle{Max: size.Mul(2)})
			gocv.Resize(even, &p.halves[i], size, 0, 0, gocv.InterpolationArea)
			opencv.Free(&even)
			p.made++
		}
		img = p.halves[i]
		factor /= 2
	}
	return img, face.Resize(factor, factor)
}

// reduce resizes the whole picture until its longer side is side, and returns the map from dst back to the picture.
func (p *pyramid) reduce(dst *gocv.Mat, side int) face.Affine {
	reduction := float64(p.longSide()) / float64(side)
	img, toLevel := p.level(reduction)
	shrunk := func(length int) int { return max(1, int(math.Round(float64(length)/reduction))) }
	size := image.Pt(shrunk(p.bounds.Dx()), shrunk(p.bounds.Dy()))
	gocv.Resize(img, dst, size, 0, 0, gocv.InterpolationLinear)
	return toLevel.Then(resizing(picture.Bounds(img).Size(), size)).Inverse()
}

// warp fills a square of the given side with the picture as seen through toPicture.
func (p *pyramid) warp(dst *gocv.Mat, side int, toPicture face.Affine, border gocv.BorderType) {
	img, toLevel := p.level(toPicture.Scale() * 1.2)
	a := toPicture.Then(toLevel)
	// OpenCV aborts on warping a picture of 32,767 pixels a side, so it gets just the part in view.
	view := clip(cover(a, 0, float64(side)).Inset(-2), img)
	view = view.Intersect(image.Rect(0, 0, math.MaxInt16-1, math.MaxInt16-1).Add(view.Min))
	a = a.Then(face.Shift(-float64(view.Min.X), -float64(view.Min.Y)))
	part := img.Region(view)
	defer part.Close()
	opencv.Warp(part, dst, image.Pt(side, side), a, border)
}

func resizing(from, to image.Point) face.Affine {
	return face.Resize(float64(to.X)/float64(from.X), float64(to.Y)/float64(from.Y))
}

// cover is the rectangle of pixels onto which a maps the square from (low, low) to (high, high).
func cover(a face.Affine, low, high float64) image.Rectangle {
	corners := [...]face.Point{{X: low, Y: low}, {X: high, Y: low}, {X: low, Y: high}, {X: high, Y: high}}
	var area image.Rectangle
	for _, corner := range corners {
		at := a.Apply(corner)
		x, y := int(math.Floor(at.X)), int(math.Floor(at.Y))
		area = area.Union(image.Rect(x, y, x+1, y+1))
	}
	return area
}

// clip is the part of area inside a picture. It is never empty, as OpenCV aborts on an empty region.
func clip(area image.Rectangle, img gocv.Mat) image.Rectangle {
	if area = area.Intersect(picture.Bounds(img)); area.Empty() {
		return image.Rect(0, 0, 1, 1)
	}
	return area
}
