package detect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gocv.io/x/gocv"

	"facegate/face"
	"facegate/internal/opencv"
)

const cascadeFile = "opencv4/haarcascades/haarcascade_frontalface_alt2.xml"

// boxMarks are where the marks lie in the cascade's box on average, in box sides from its middle.
var boxMarks = face.Marks{{X: -0.19, Y: -0.11}, {X: 0.19, Y: -0.11}, {X: 0, Y: 0.1}, {X: -0.16, Y: 0.28}, {X: 0.16, Y: 0.28}}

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

func (c *cascade) scan(picture *pyramid, side int) ([]spot, error) {
	toPicture := picture.reduce(&c.input, min(2*side, picture.longSide()))
	hits, err := c.haar.Run(c.input, 1.1, 20, 0)
	spots := make([]spot, len(hits))
	for i, hit := range hits {
		side := float64(hit.Box.Dx())
		centre := face.Point{X: float64(hit.Box.Min.X) + (side-1)/2, Y: float64(hit.Box.Min.Y) + (side-1)/2}
		s := spot{width: 1, height: 1, marks: boxMarks, score: float64(hit.Neighbours) / float64(hit.Neighbours+3)}
		spots[i] = s.mapped(face.Affine{XX: side, X: centre.X, YY: side, Y: centre.Y}.Then(toPicture))
	}
	slices.SortFunc(spots, func(a, b spot) int { return cmp.Compare(b.score, a.score) })
	return spots, err
}

func (c *cascade) examine(_ *pyramid, near spot) (spot, bool, error) {
	return near, near.score > 0.5, nil
}
