// Package liveness tells a live face from a picture of one, with the two MiniFASNet networks of
// Minivision's Silent-Face-Anti-Spoofing.
package liveness

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"log/slog"
	"math"
	"os"

	"gocv.io/x/gocv"
	"gonum.org/v1/gonum/stat"

	"facegate/detect/liveness/verdict"
	"facegate/detect/picture"
	"facegate/internal/opencv"
	"facegate/models/pinned"
)

// Threshold is what Check's result exceeds for a live face.
const Threshold = verdict.Threshold

const (
	// On grey frames the networks pass some prints and refuse most live faces.
	minColourfulness = 5
	// On pale frames the first network alone is sometimes sure of a print.
	fullColourfulness = 10
	// The second network is skipped when the first is this sure, as it then seldom changes the result.
	certain = 0.98
)

// A Checker holds the networks. It is not for concurrent use.
type Checker struct {
	networks []network // none if either is absent
	input    gocv.Mat
}

type network struct {
	net   *opencv.Net
	scale float64 // of its input, relative to the face's box
}

// Open loads the networks from modelsDir, or from the default folders if that is empty.
// Their absence is no error: then nothing is checked.
func Open(modelsDir string) (*Checker, error) {
	c := &Checker{input: gocv.NewMat()}
	err := c.load(modelsDir, pinned.MiniFASNetV2, 2.7)
	if err == nil {
		err = c.load(modelsDir, pinned.MiniFASNetV1SE, 4)
	}
	if errors.Is(err, fs.ErrNotExist) {
		c.closeNetworks()
	} else if err != nil {
		c.Close()
		return nil, fmt.Errorf("loading a liveness network: %w", err)
	}
	return c, nil
}

func (c *Checker) load(modelsDir string, file pinned.File, scale float64) error {
	path, err := pinned.Locate(modelsDir, file)
	if err != nil {
		return err
	}
	model, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	net, err := opencv.LoadNet(model)
	if err == nil {
		c.networks = append(c.networks, network{net: net, scale: scale})
	}
	return err
}

// Available reports whether the networks are installed.
func (c *Checker) Available() bool { return len(c.networks) > 0 }

// Close frees the networks.
func (c *Checker) Close() {
	c.closeNetworks()
	opencv.Free(&c.input)
}

func (c *Checker) closeNetworks() {
	for _, n := range c.networks {
		n.net.Close()
	}
	c.networks = nil
}

// Check gives the probability that the face in a box of an 8-bit BGR picture is live. It is not checked when the
// networks are absent, or the picture has no colour there, as from a camera in its infrared night mode.
func (c *Checker) Check(img gocv.Mat, box image.Rectangle) (live float64, checked bool) {
	if !c.Available() || img.Ptr() == nil || img.Type() != gocv.MatTypeCV8UC3 {
		return 0, false
	}
	box = box.Intersect(picture.Bounds(img))
	if box.Empty() {
		return 0, false
	}
	var colour float64
	for i, n := range c.networks {
		c.setInput(img, surroundings(box, n.scale, picture.Bounds(img)))
		if i == 0 {
			colour = colourfulness(c.input.ToBytes())
		}
		if colour < minColourfulness {
			return 0, false
		}
		probability, err := n.run(c.input)
		if err != nil {
			slog.Error("liveness check failed", "error", err)
			return 0, false
		}
		if i == 0 && (probability > certain && colour >= fullColourfulness || probability < 1-certain) {
			return probability, true
		}
		live += probability
	}
	return live / float64(len(c.networks)), true
}

// setInput resizes without anti-aliasing, as in the networks' training.
func (c *Checker) setInput(img gocv.Mat, area image.Rectangle) {
	const side = 80
	part := img.Region(area)
	defer opencv.Free(&part)
	gocv.Resize(part, &c.input, image.Pt(side, side), 0, 0, gocv.InterpolationLinear)
}

func (n network) run(input gocv.Mat) (live float64, err error) {
	const liveClass = 1
	outputs, err := n.net.Run(input)
	if err != nil {
		return 0, err
	}
	var sum float64
	for _, logit := range outputs[0] {
		sum += math.Exp(float64(logit - outputs[0][liveClass]))
	}
	return 1 / sum, nil
}

// surroundings enlarges a box that is within bounds, as far as fits, and moves it inside them.
func surroundings(box image.Rectangle, factor float64, bounds image.Rectangle) image.Rectangle {
	width := float64(box.Dx())
	height := float64(box.Dy())
	factor = min(factor, float64(bounds.Dx())/width, float64(bounds.Dy())/height)
	size := image.Pt(int(width*factor), int(height*factor))
	corner := box.Min.Add(box.Max).Sub(size).Div(2)
	corner = image.Pt(min(max(corner.X, 0), bounds.Dx()-size.X), min(max(corner.Y, 0), bounds.Dy()-size.Y))
	return image.Rectangle{Min: corner, Max: corner.Add(size)}
}

// colourfulness is the spread, in grey levels, of the colour that brightness does not explain.
// So it is near zero for a tinted picture, as for a grey one.
func colourfulness(bgr []byte) float64 {
	var light, blue, red []float64
	for i := 0; i+2 < len(bgr); i += 3 * 7 {
		b, g, r := float64(bgr[i]), float64(bgr[i+1]), float64(bgr[i+2])
		light = append(light, b+g+r)
		blue = append(blue, b-g)
		red = append(red, r-g)
	}
	unexplained := func(colour []float64) float64 {
		covariance := stat.Covariance(light, colour, nil)
		return stat.Variance(colour, nil) - covariance*covariance/(stat.Variance(light, nil)+1)
	}
	return math.Sqrt(unexplained(blue) + unexplained(red))
}
