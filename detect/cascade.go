package detect

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gocv.io/x/gocv"

	"facegate/internal/face"
	"facegate/internal/opencv"
)

const cascadeFile = "opencv4/haarcascades/haarcascade_frontalface_alt2.xml"

// cascade finds faces with the Haar cascade that comes with OpenCV.
type cascade struct {
	haar  *opencv.Cascade
	input gocv.Mat
}

func openCascade() (*cascade, error) {
	for _, dir := range []string{"/usr/share", "/usr/local/share"} {
		path := filepath.Join(dir, cascadeFile)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		haar, err := opencv.LoadCascade(path)
		if err != nil {
			return nil, fmt.Errorf("%s is damaged; reinstall the package opencv-data: %w", path, err)
		}
		return &cascade{haar: haar, input: gocv.NewMat()}, nil
	}
	return nil, errors.New("no face detector is installed: run `facegate models fetch`, or install the package opencv-data")
}

func (c *cascade) close() {
	c.haar.Close()
	opencv.Free(&c.input)
}

// scan looks at a larger picture than YuNet would, as the cascade's window is 20 pixels. The cascade knows only
// upright faces, so any but a coarse scan also tries the picture tilted.
func (c *cascade) scan(picture *pyramid, side int) ([]spot, error) {
	const tilt, tiltedSide = 22, 192
	long := picture.longSide()
	// At more than half size it would add only faces that are too small to recognise.
	spots, err := c.run(picture.reduce(&c.input, min(side*3/2, max(long/2, coarseSide))))
	if err != nil || side <= coarseSide {
		return spots, err
	}
	middle := face.Point{X: float64(picture.bounds.Dx()) / 2, Y: float64(picture.bounds.Dy()) / 2}
	zoom := float64(long) / tiltedSide
	for _, degrees := range []float64{-tilt, tilt} {
		toPicture := face.Shift(middle.X-tiltedSide/2, middle.Y-tiltedSide/2).Then(face.About(middle, zoom, zoom, degrees))
		picture.warp(&c.input, tiltedSide, toPicture, gocv.BorderConstant)
		tilted, err := c.run(toPicture)
		if err != nil {
			return nil, err
		}
		spots = append(spots, tilted...)
	}
	return spots, nil
}

// run returns the faces in the cascade's input, surest first.
func (c *cascade) run(toPicture face.Affine) ([]spot, error) {
	hits, err := c.haar.Run(c.input, 1.15)
	slices.SortStableFunc(hits, func(a, b opencv.Hit) int { return b.Neighbours - a.Neighbours })
	spots := make([]spot, len(hits))
	for i, hit := range hits {
		side := float64(hit.Box.Dx())
		toBox := face.Affine{XX: side, X: float64(hit.Box.Min.X) - 0.5, YY: side, Y: float64(hit.Box.Min.Y) - 0.5}
		spots[i] = spotAt(toBox.Then(toPicture).Landmarks(boxMarks), 0)
	}
	return spots, err
}

// boxMarks are where the marks lie in the cascade's box on average, as fractions of its side.
var boxMarks = face.Landmarks{{X: 0.31, Y: 0.40}, {X: 0.69, Y: 0.40}, {X: 0.5, Y: 0.62}, {X: 0.34, Y: 0.78}, {X: 0.66, Y: 0.78}}

// examine leaves the verdict to the regressor, whose second run starts from its first one's marks.
func (c *cascade) examine(picture *pyramid, near spot) (spot, bool, error) {
	const minChance = 0.95
	marks, _ := polish(picture, near.marks)
	found := spotAt(polish(picture, marks))
	return found, found.score > minChance && found.overlap(near) > 0.25, nil
}
