package detect

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"gocv.io/x/gocv"

	"facegate/internal/face"
	"facegate/internal/opencv"
)

const (
	// A scan proposes places on little evidence, as it sees small faces badly. The close look decides.
	proposeScore = 0.4
	confirmScore = 0.7
	doubtScore   = 0.85 // needed where the regressor sees no face

	// These spare a face the close look.
	sureScore  = 0.9
	sureTurn   = maxTurn / 2
	sureChance = 0.99

	// The close look sees a square of closeSide pixels, with the face upright and closeFace pixels in size.
	closeSide = 64
	closeFace = 44

	maxProposals = 64
	maxShapes    = 5
)

var yunetStrides = [...]int{8, 16, 32}

// yunet finds faces with the network of Wu, Peng and Yu, "YuNet: A Tiny Millisecond-level Face Detector".
type yunet struct {
	model         []byte
	nets          []shapedNet // most recently used first
	input, padded gocv.Mat
}

type shapedNet struct {
	*opencv.Net
	shape image.Point
}

func openYuNet(model []byte) (*yunet, error) {
	y := &yunet{model: model}
	if _, err := y.net(image.Pt(closeSide, closeSide)); err != nil {
		return nil, err
	}
	y.input, y.padded = gocv.NewMat(), gocv.NewMat()
	return y, nil
}

func (y *yunet) close() {
	for _, net := range y.nets {
		net.Close()
	}
	opencv.Free(&y.input, &y.padded)
}

// net returns the copy of the network that is kept for one input shape.
func (y *yunet) net(shape image.Point) (*opencv.Net, error) {
	at := slices.IndexFunc(y.nets, func(n shapedNet) bool { return n.shape == shape })
	if at < 0 {
		var outputs []string
		for _, stride := range yunetStrides {
			for _, kind := range []string{"cls", "obj", "bbox", "kps"} {
				outputs = append(outputs, fmt.Sprintf("%s_%d", kind, stride))
			}
		}
		net, err := opencv.LoadNet(y.model, outputs...)
		if err != nil {
			return nil, fmt.Errorf("loading YuNet: %w", err)
		}
		if len(y.nets) == maxShapes {
			y.nets[maxShapes-1].Close()
			y.nets = y.nets[:maxShapes-1]
		}
		at, y.nets = len(y.nets), append(y.nets, shapedNet{net, shape})
	}
	used := y.nets[at]
	copy(y.nets[1:], y.nets[:at])
	y.nets[0] = used
	return used.Net, nil
}

func (y *yunet) scan(picture *pyramid, side int) ([]spot, error) {
	toPicture := picture.reduce(&y.input, side)
	// The network takes sides that are multiples of 32.
	gocv.CopyMakeBorder(y.input, &y.padded, 0, -y.input.Rows()&31, 0, -y.input.Cols()&31, gocv.BorderConstant, color.RGBA{})
	spots, err := y.run(y.padded)
	for i := range spots {
		spots[i] = spots[i].mapped(toPicture)
	}
	return spots, err
}

func (y *yunet) examine(picture *pyramid, near spot) (spot, bool, error) {
	// A scan that is sure of a face, and the regressor too, leave nothing for the network to add.
	if near.score >= sureScore && near.turn < sureTurn {
		if marks, chance := polish(picture, near.marks); chance > sureChance {
			near.marks = marks
			return near, true, nil
		}
	}
	found, ok, err := y.look(picture, near, closeSide, near.view(closeSide, closeFace))
	if ok && found.overlap(near) < 0.6 { // it was partly out of view
		found, ok, err = y.look(picture, found, closeSide, found.view(closeSide, closeFace))
	}
	if !ok || found.score < confirmScore {
		return spot{}, false, err
	}
	// In so tight a view the network cuts the brow short, which makes live faces look like prints.
	found.centre.Y -= 0.025 * found.height
	found.height *= 1.07
	// The regressor's marks are steadier than YuNet's, but it knows neither profiles nor covered faces.
	if marks, chance := polish(picture, found.marks); chance > 0.5 {
		found.marks = marks
	} else if found.score < doubtScore {
		return spot{}, false, nil
	}
	return found, true, nil
}

// look returns the face that best overlaps near, in a square view of the picture.
func (y *yunet) look(picture *pyramid, near spot, side int, toPicture face.Affine) (spot, bool, error) {
	picture.warp(&y.input, side, toPicture, gocv.BorderConstant)
	spots, err := y.run(y.input)
	var best spot
	bestOverlap := 0.2
	for _, s := range spots {
		if s = s.mapped(toPicture); s.overlap(near) > bestOverlap {
			best, bestOverlap = s, s.overlap(near)
		}
	}
	return best, best.score > 0, err
}

// run returns the faces in an input of the network, surest first.
func (y *yunet) run(input gocv.Mat) ([]spot, error) {
	net, err := y.net(image.Pt(input.Cols(), input.Rows()))
	if err != nil {
		return nil, err
	}
	brighten(input)
	outputs, err := net.Run(input)
	if err != nil {
		return nil, fmt.Errorf("running YuNet: %w", err)
	}
	var spots []spot
	for i, stride := range yunetStrides {
		class, object, boxes, marks := outputs[4*i], outputs[4*i+1], outputs[4*i+2], outputs[4*i+3]
		across, unit := input.Cols()/stride, float64(stride)
		for cell := range class {
			squared := float64(class[cell] * object[cell])
			if squared < proposeScore*proposeScore {
				continue
			}
			at := func(offset []float32) face.Point {
				return face.Point{X: (float64(cell%across) + float64(offset[0])) * unit, Y: (float64(cell/across) + float64(offset[1])) * unit}
			}
			box := boxes[4*cell:]
			s := spot{centre: at(box), width: math.Exp(float64(box[2])) * unit, height: math.Exp(float64(box[3])) * unit, score: math.Sqrt(squared)}
			for m := range s.marks {
				s.marks[m] = at(marks[10*cell+2*m:])
			}
			spots = append(spots, s)
		}
	}
	return merge(spots), nil
}

// brighten lets the network see a face at dusk or against the light.
func brighten(input gocv.Mat) {
	const dim, maxGain = 48, 8
	if mean := input.Mean().Val2; mean < dim {
		input.MultiplyFloat(float32(min(dim/(mean+1e-3), maxGain)))
	}
}

// merge averages the cells that saw one face, which is steadier than keeping only the surest of them.
func merge(cells []spot) []spot {
	slices.SortFunc(cells, func(a, b spot) int { return cmp.Compare(b.score, a.score) })
	var faces []spot
	var weights []float64
	for _, cell := range cells {
		weight := math.Pow(cell.score, 4)
		switch i := slices.IndexFunc(faces, cell.sameFace); {
		case i < 0 && len(faces) < maxProposals:
			faces, weights = append(faces, cell), append(weights, weight)
		case i >= 0 && cell.overlap(faces[i]) > 0.6:
			weights[i] += weight
			faces[i] = faces[i].blend(cell, weight/weights[i])
		}
	}
	for i := range faces {
		faces[i].turn = turnOf(faces[i].marks)
	}
	return faces
}
