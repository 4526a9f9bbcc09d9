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
	"facegate/models/pinned"
)

const (
	// A scan scores small faces low, so its threshold is low. A closer view decides.
	proposeScore = 0.4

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

// OpenYuNet is Open with no fallback. Where YuNet is absent, the error wraps fs.ErrNotExist.
func OpenYuNet(modelsDir string) (*Detector, error) {
	model, err := readModel(modelsDir, pinned.YuNet)
	if err != nil {
		return nil, err
	}
	y := &yunet{model: model}
	if _, err := y.net(image.Pt(closeView.side, closeView.side)); err != nil {
		return nil, err
	}
	y.input, y.padded = gocv.NewMat(), gocv.NewMat()
	return &Detector{finder: y}, nil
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
		at = len(y.nets)
		y.nets = append(y.nets, shapedNet{Net: net, shape: shape})
	}
	used := y.nets[at]
	copy(y.nets[1:], y.nets[:at])
	y.nets[0] = used
	return used.Net, nil
}

func (y *yunet) scan(picture *pyramid, side int) ([]detection, error) {
	toPicture := picture.reduce(&y.input, side)
	// The network takes sides that are multiples of 32.
	gocv.CopyMakeBorder(y.input, &y.padded, 0, -y.input.Rows()&31, 0,
		-y.input.Cols()&31, gocv.BorderConstant, color.RGBA{})
	detections, err := y.run(y.padded)
	for i := range detections {
		detections[i] = detections[i].mapped(toPicture)
	}
	return detections, err
}

// run returns the faces in an input of the network, highest-scoring first.
func (y *yunet) run(input gocv.Mat) ([]detection, error) {
	net, err := y.net(image.Pt(input.Cols(), input.Rows()))
	if err != nil {
		return nil, err
	}
	brighten(input)
	outputs, err := net.Run(input)
	if err != nil {
		return nil, fmt.Errorf("running YuNet: %w", err)
	}
	var detections []detection
	for i, stride := range yunetStrides {
		class, object, boxes, points := outputs[4*i], outputs[4*i+1], outputs[4*i+2], outputs[4*i+3]
		across := input.Cols() / stride
		unit := float64(stride)
		for cell := range class {
			squared := float64(class[cell] * object[cell])
			if squared < proposeScore*proposeScore {
				continue
			}
			at := func(offset []float32) face.Point {
				return face.Point{
					X: (float64(cell%across) + float64(offset[0])) * unit,
					Y: (float64(cell/across) + float64(offset[1])) * unit,
				}
			}
			box := boxes[4*cell:]
			s := detection{
				centre: at(box), width: math.Exp(float64(box[2])) * unit,
				height: math.Exp(float64(box[3])) * unit, score: math.Sqrt(squared),
			}
			for m := range s.landmarks {
				s.landmarks[m] = at(points[10*cell+2*m:])
			}
			detections = append(detections, s)
		}
	}
	return merge(detections), nil
}

// brighten lets the network see a face at dusk or against the light.
func brighten(input gocv.Mat) {
	const dim, maxGain = 48, 8
	if mean := input.Mean().Val2; mean < dim {
		input.MultiplyFloat(float32(min(dim/(mean+1e-3), maxGain)))
	}
}

// merge averages the cells that saw one face, which is steadier than keeping only the highest-scoring of them.
func merge(cells []detection) []detection {
	slices.SortFunc(cells, func(a, b detection) int { return cmp.Compare(b.score, a.score) })
	var faces []detection
	var weights []float64
	for _, cell := range cells {
		weight := math.Pow(cell.score, 4)
		switch i := slices.IndexFunc(faces, cell.sameFace); {
		case i < 0 && len(faces) < maxProposals:
			faces = append(faces, cell)
			weights = append(weights, weight)
		case i >= 0 && cell.overlap(faces[i]) > 0.6:
			weights[i] += weight
			faces[i] = faces[i].blend(cell, weight/weights[i])
		}
	}
	for i := range faces {
		faces[i].yaw = yawOf(faces[i].landmarks)
	}
	return faces
}
