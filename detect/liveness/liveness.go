// Package liveness tells a live face from a print or a screen. It runs the two MiniFASNet networks of Minivision's
// Silent-Face-Anti-Spoofing on crops with normalised colour and exposure, and looks for a screen's bezel.
// docs/liveness.md has the method and its measurements.
package liveness

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"math"

	"gocv.io/x/gocv"

	"facegate/detect/liveness/verdict"
	"facegate/detect/picture"
	"facegate/internal/opencv"
	"facegate/models/pinned"
	"facegate/recognize/network"
)

const inputSide = 80

// Each network sees a square of scale times the face's size. The weights add up to 1.
var views = [...]struct {
	file          pinned.File
	scale, weight float64
}{
	{file: pinned.MiniFASNetV2, scale: 2.2, weight: 0.6},
	{file: pinned.MiniFASNetV1SE, scale: 3, weight: 0.4},
}

// These are in log odds.
const (
	// margin puts the threshold between the scores of screens and those of live faces.
	margin = 0.75
	// edgePenalty is for each dark straight edge beside the face. It is small, as door frames have them too.
	edgePenalty    = 1.0
	maxEdgePenalty = 2.0
)

// A Checker holds the networks. It is safe for concurrent use.
type Checker struct {
	networks []*network.Net[float32] // one for each view, or none if any is absent
}

// Open loads the networks from modelsDir, or from the default folders if that is empty.
// Their absence is no error: then nothing is checked.
func Open(modelsDir string) (*Checker, error) {
	c := &Checker{}
	for _, view := range views {
		file, err := pinned.Read(modelsDir, view.file)
		if errors.Is(err, fs.ErrNotExist) {
			return &Checker{}, nil
		}
		var net *network.Net[float32]
		if err == nil {
			net, err = network.LoadONNX(file)
		}
		if err != nil {
			return nil, fmt.Errorf("loading a liveness network: %w", err)
		}
		c.networks = append(c.networks, net)
	}
	return c, nil
}

// Available reports whether the networks are installed.
func (c *Checker) Available() bool { return len(c.networks) > 0 }

// Assess checks the face in a box of an 8-bit BGR picture.
func (c *Checker) Assess(img gocv.Mat, box image.Rectangle) verdict.Result {
	if !c.Available() || !isBGR(img) || !box.Overlaps(picture.Bounds(img)) {
		return verdict.Result{Obstacle: verdict.Unavailable}
	}
	box = box.Intersect(picture.Bounds(img))
	scene := newScene(img)
	if obstacle := scene.colourObstacle(); obstacle != verdict.None {
		return verdict.Result{Obstacle: obstacle}
	}
	if scene.underexposed(box) {
		return verdict.Result{Obstacle: verdict.TooDark}
	}
	edges, enclosed := scene.bezel(box)
	if enclosed {
		return verdict.Result{}
	}

	var crops [len(views)][]byte
	for i, view := range views {
		crops[i] = resize(img, scene.cropArea(box, view.scale), image.Pt(inputSide, inputSide))
	}
	levels := measureLevels(crops[len(crops)-1], inputSide)
	logOdds := -margin - min(edgePenalty*float64(edges), maxEdgePenalty)
	for i, view := range views {
		levels.apply(crops[i])
		logOdds += view.weight * run(c.networks[i], crops[i])
	}
	// The networks take amplified noise for the grain of a print.
	if logOdds <= 0 && scene.noisy() {
		return verdict.Result{Obstacle: verdict.TooDark}
	}
	return verdict.Result{Live: 1 / (1 + math.Exp(-logOdds))}
}

// ColourObstacle says whether a picture lacks the colour or the light that a check needs.
func ColourObstacle(img gocv.Mat) verdict.Obstacle {
	if !isBGR(img) {
		return verdict.Unavailable
	}
	return newScene(img).colourObstacle()
}

func isBGR(img gocv.Mat) bool {
	return img.Ptr() != nil && !img.Empty() && img.Type() == gocv.MatTypeCV8UC3
}

// resize returns BGR pixels. It does no anti-aliasing, as in the networks' training.
func resize(img gocv.Mat, area image.Rectangle, size image.Point) []byte {
	part := img.Region(area)
	defer opencv.Free(&part)
	resized := gocv.NewMat()
	defer opencv.Free(&resized)
	gocv.Resize(part, &resized, size, 0, 0, gocv.InterpolationLinear)
	return resized.ToBytes()
}

// run returns the log odds of the live class against the two classes of attack.
func run(net *network.Net[float32], bgr []byte) float64 {
	logits := net.Run(nil, network.Picture(bgr, image.Pt(inputSide, inputSide)))[0]
	return -math.Log(math.Exp(float64(logits[0]-logits[1])) + math.Exp(float64(logits[2]-logits[1])))
}
