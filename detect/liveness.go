package detect

import (
	"errors"
	"fmt"
	"image"
	"io/fs"
	"log/slog"
	"math"

	"gocv.io/x/gocv"
	"gonum.org/v1/gonum/stat"

	"facegate/detect/picture"
	"facegate/internal/opencv"
	"facegate/models/pinned"
)

// LiveThreshold is what Check's result exceeds for a live face.
const LiveThreshold = 0.5

// Liveness tells a live face from a printed one, with the two MiniFASNet networks of Minivision's
// Silent-Face-Anti-Spoofing. It is not for concurrent use.
type Liveness struct {
	judges []judge // none if a network is absent
	input  gocv.Mat
}

// A judge is one network, and how many times the face's box it sees.
type judge struct {
	net  *opencv.Net
	view float64
}

// OpenLiveness loads the networks from modelsDir, or from the default folders if that is empty.
// Their absence is no error: then nothing is checked.
func OpenLiveness(modelsDir string) (*Liveness, error) {
	l := &Liveness{input: gocv.NewMat()}
	for _, network := range []struct {
		file pinned.File
		view float64
	}{{pinned.MiniFASNetV2, 2.7}, {pinned.MiniFASNetV1SE, 4}} {
		model, err := readModel(modelsDir, network.file)
		if errors.Is(err, fs.ErrNotExist) {
			l.dismiss()
			break
		}
		var net *opencv.Net
		if err == nil {
			net, err = opencv.LoadNet(model)
		}
		if err != nil {
			l.Close()
			return nil, fmt.Errorf("loading a liveness network: %w", err)
		}
		l.judges = append(l.judges, judge{net, network.view})
	}
	return l, nil
}

// Available reports whether the networks are installed.
func (l *Liveness) Available() bool { return len(l.judges) > 0 }

// Close frees the networks.
func (l *Liveness) Close() {
	l.dismiss()
	opencv.Free(&l.input)
}

func (l *Liveness) dismiss() {
	for _, j := range l.judges {
		j.net.Close()
	}
	l.judges = nil
}

const settled = 0.98

// Check gives the chance that the face in a box of an 8-bit BGR picture is live. It is not checked when the
// networks are absent, or the picture has no colour there, as from a camera in its infrared night mode.
func (l *Liveness) Check(img gocv.Mat, box image.Rectangle) (live float64, checked bool) {
	if !l.Available() || checkFrame(img) != nil {
		return 0, false
	}
	if box = box.Intersect(picture.Bounds(img)); box.Empty() {
		return 0, false
	}
	var colour float64
	for i, j := range l.judges {
		l.show(img, surroundings(box, j.view, picture.Bounds(img)))
		if i == 0 {
			colour = colourfulness(l.input.ToBytes())
		}
		if colour < minColourfulness {
			return 0, false
		}
		chance, err := j.chance(l.input)
		if err != nil {
			slog.Error("liveness check failed", "error", err)
			return 0, false
		}
		// The second network overrules a first one this sure only by being surer still of the opposite.
		if i == 0 && (chance > settled && colour >= fullColourfulness || chance < 1-settled) {
			return chance, true
		}
		live += chance
	}
	return live / float64(len(l.judges)), true
}

// show resizes without anti-aliasing, as in the networks' training.
func (l *Liveness) show(img gocv.Mat, area image.Rectangle) {
	const side = 80
	part := img.Region(area)
	defer opencv.Free(&part)
	gocv.Resize(part, &l.input, image.Pt(side, side), 0, 0, gocv.InterpolationLinear)
}

func (j judge) chance(input gocv.Mat) (float64, error) {
	const liveClass = 1
	outputs, err := j.net.Run(input)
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
	width, height := float64(box.Dx()), float64(box.Dy())
	factor = min(factor, float64(bounds.Dx())/width, float64(bounds.Dy())/height)
	size := image.Pt(int(width*factor), int(height*factor))
	corner := box.Min.Add(box.Max).Sub(size).Div(2)
	corner = image.Pt(min(max(corner.X, 0), bounds.Dx()-size.X), min(max(corner.Y, 0), bounds.Dy()-size.Y))
	return image.Rectangle{corner, corner.Add(size)}
}

const (
	// On grey frames the networks pass some prints and refuse most live faces.
	minColourfulness = 5
	// On pale frames the first network alone is sometimes sure of a print.
	fullColourfulness = 10
)

// colourfulness is the spread, in grey levels, of the colour that brightness does not explain.
// So it is near zero for a tinted picture, as for a grey one.
func colourfulness(bgr []byte) float64 {
	var light, blue, red []float64
	for i := 0; i+2 < len(bgr); i += 3 * 7 {
		b, g, r := float64(bgr[i]), float64(bgr[i+1]), float64(bgr[i+2])
		light, blue, red = append(light, b+g+r), append(blue, b-g), append(red, r-g)
	}
	unexplained := func(colour []float64) float64 {
		covariance := stat.Covariance(light, colour, nil)
		return stat.Variance(colour, nil) - covariance*covariance/(stat.Variance(light, nil)+1)
	}
	return math.Sqrt(unexplained(blue) + unexplained(red))
}
