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

// OpenCascade is Open for the cascade alone.
func OpenCascade() (*Detector, error) {
	for _, dir := range []string{"/usr/share", "/usr/local/share"} {
		path := filepath.Join(dir, cascadeFile)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		haar, err := opencv.LoadCascade(path)
		if err != nil {
			return nil, fmt.Errorf("%s is damaged; reinstall the package opencv-data: %w", path, err)
		}
		return &Detector{finder: &cascade{haar: haar, input: gocv.NewMat()}}, nil
	}
	return nil, errors.New("no face detector is installed: " +
		"run `facegate models fetch`, or install the package opencv-data")
}

func (c *cascade) close() {
	c.haar.Close()
	opencv.Free(&c.input)
}

// scan uses a larger picture than YuNet would, as the cascade's window is 20 pixels. The cascade finds only
// upright faces, so any but a coarse scan also tries the picture tilted.
func (c *cascade) scan(picture *pyramid, side int) ([]detection, error) {
	const tilt, tiltedSide = 22, 192
	long := picture.longSide()
	// At more than half size it would add only faces that are too small to recognise.
	detections, err := c.run(picture.reduce(&c.input, min(side*3/2, max(long/2, coarseSide))))
	if err != nil || side <= coarseSide {
		return detections, err
	}
	middle := face.Point{X: float64(picture.bounds.Dx()) / 2, Y: float64(picture.bounds.Dy()) / 2}
	zoom := float64(long) / tiltedSide
	for _, degrees := range []float64{-tilt, tilt} {
		centred := face.Shift(middle.X-tiltedSide/2, middle.Y-tiltedSide/2)
		toPicture := centred.Then(face.About(middle, zoom, zoom, degrees))
		picture.warp(&c.input, tiltedSide, toPicture, gocv.BorderConstant)
		tilted, err := c.run(toPicture)
		if err != nil {
			return nil, err
		}
		detections = append(detections, tilted...)
	}
	return detections, nil
}

// run returns the faces in the cascade's input, highest-scoring first.
func (c *cascade) run(toPicture face.Affine) ([]detection, error) {
	hits, err := c.haar.Run(c.input, 1.15)
	slices.SortStableFunc(hits, func(a, b opencv.Hit) int { return b.Neighbours - a.Neighbours })
	detections := make([]detection, len(hits))
	for i, hit := range hits {
		side := float64(hit.Box.Dx())
		toBox := face.Affine{XX: side, X: float64(hit.Box.Min.X) - 0.5, YY: side, Y: float64(hit.Box.Min.Y) - 0.5}
		detections[i] = detectionAt(toBox.Then(toPicture).Landmarks(boxLandmarks), 0)
	}
	return detections, err
}

// boxLandmarks are where the landmarks lie in the cascade's box on average, as fractions of its side.
var boxLandmarks = face.Landmarks{
	{X: 0.31, Y: 0.40}, {X: 0.69, Y: 0.40}, {X: 0.5, Y: 0.62}, {X: 0.34, Y: 0.78}, {X: 0.66, Y: 0.78},
}

// isPrinted is never asked, as the cascade finds no covered face.
func (*cascade) isPrinted(*pyramid, detection) bool { return false }

// examine leaves the verdict to the regressor, whose second run starts from its first one's landmarks.
func (c *cascade) examine(picture *pyramid, near detection) (detection, bool) {
	const minProbability = 0.95
	rough, _ := refineLandmarks(picture, near.landmarks)
	found := detectionAt(refineLandmarks(picture, rough))
	return found, found.score > minProbability && found.overlap(near) > 0.25
}
