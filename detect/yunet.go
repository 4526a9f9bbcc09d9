package detect

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/models/pinned"
	"facegate/recognize/network"
)

const (
	// A scan scores small faces low, so its threshold is low. A closer view decides.
	proposeScore = 0.4
	maxProposals = 64
)

var yunetStrides = [...]int{8, 16, 32}

// yunet finds faces with the network of Wu, Peng and Yu, "YuNet: A Tiny Millisecond-level Face Detector".
type yunet struct {
	net     *network.Net[float32]
	input   gocv.Mat
	outputs [][]float32
}

// OpenYuNet is Open with no fallback. Where YuNet is absent, the error wraps fs.ErrNotExist.
func OpenYuNet(modelsDir string) (*Detector, error) {
	file, err := pinned.Read(modelsDir, pinned.YuNet)
	if err != nil {
		return nil, err
	}
	var outputs []string
	for _, stride := range yunetStrides {
		for _, kind := range []string{"cls", "obj", "bbox", "kps"} {
			outputs = append(outputs, fmt.Sprintf("%s_%d", kind, stride))
		}
	}
	net, err := network.LoadONNX(file, outputs...)
	if err != nil {
		return nil, fmt.Errorf("loading YuNet: %w", err)
	}
	return &Detector{finder: &yunet{net: net, input: gocv.NewMat()}}, nil
}

func (y *yunet) close() { y.input.Close() }

func (y *yunet) scan(picture *pyramid, side int) ([]detection, error) {
	toPicture := picture.reduce(&y.input, side)
	detections := y.run(false)
	for i := range detections {
		detections[i] = detections[i].mapped(toPicture)
	}
	return detections, nil
}

// run returns the faces in y.input, highest-scoring first.
func (y *yunet) run(balanced bool) []detection {
	input := inputOf(y.input, balanced)
	y.outputs = y.net.Run(y.outputs, input)
	var cells []detection
	for i, stride := range yunetStrides {
		class, object, boxes, points := y.outputs[4*i], y.outputs[4*i+1], y.outputs[4*i+2], y.outputs[4*i+3]
		across := input.Size.X / stride
		unit := float64(stride)
		for cell := range class {
			squared := float64(class[cell] * object[cell])
			if squared < proposeScore*proposeScore {
				continue
			}
			column, row := float64(cell%across), float64(cell/across)
			at := func(offset []float32) face.Point {
				return face.Point{X: (column + float64(offset[0])) * unit, Y: (row + float64(offset[1])) * unit}
			}
			box := boxes[4*cell:]
			s := detection{centre: at(box), score: math.Sqrt(squared)}
			s.width, s.height = math.Exp(float64(box[2]))*unit, math.Exp(float64(box[3]))*unit
			for m := range s.landmarks {
				s.landmarks[m] = at(points[10*cell+2*m:])
			}
			cells = append(cells, s)
		}
	}
	return merge(cells)
}

// inputOf pads a picture to the multiples of 32 that the network takes. It brightens a dim one, so that a face is
// found at dusk or against the light. If balanced, it scales each channel to the same mean.
func inputOf(img gocv.Mat, balanced bool) network.Input[float32] {
	const dim, maxGain = 48, 8
	mean := img.Mean()
	gain := min(max(dim/(mean.Val2+1e-3), 1), maxGain)
	var levels [3][256]float32
	for channel, own := range [...]float64{mean.Val1, mean.Val2, mean.Val3} {
		factor := float32(gain)
		if balanced {
			factor *= float32((mean.Val1 + mean.Val2 + mean.Val3 + 3) / (3 * (own + 1)))
		}
		for v := range levels[channel] {
			levels[channel][v] = min(float32(v)*factor, 255)
		}
	}
	pixels, _ := img.DataPtrUint8() // it fails only for a region of another Mat
	size := picture.Bounds(img).Size()
	return network.Input[float32]{
		Size: image.Pt((size.X+31)&^31, (size.Y+31)&^31),
		Row: func(row []float32, y int) {
			if y < size.Y {
				for in := pixels[3*size.X*y:][:3*size.X]; len(in) >= 3 && len(row) >= 3; in, row = in[3:], row[3:] {
					row[0], row[1], row[2] = levels[0][in[0]], levels[1][in[1]], levels[2][in[2]]
				}
			}
			clear(row)
		},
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
