// Package verifier runs MBF, Espressif's face network, which gives the embeddings that decide a door.
package verifier

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"sync"

	"facegate/internal/face"
	"facegate/recognize/kernel"
	"facegate/recognize/network"
)

const (
	// Side is the width and height of the network's input.
	Side = 112
	// Size is the length of an embedding.
	Size = 512
	// Rows is the height, and the width, of the network's last feature map.
	Rows = 7

	mapChannels = 64
	rowValues   = Rows * mapChannels
)

// Landmarks are where an Input has the eyes, the tip of the nose and the corners of the mouth.
var Landmarks = [5]face.Point{
	{X: 38.29, Y: 51.70}, {X: 73.53, Y: 51.50}, {X: 56.03, Y: 71.74}, {X: 41.55, Y: 92.37}, {X: 70.73, Y: 92.20},
}

// An Input is an aligned face: red, green and blue for each pixel, row by row.
type Input [Side * Side * 3]uint8

// A Vector is an embedding, not normalised. Faces compare by the cosine of their vectors.
type Vector [Size]float32

// An Output holds the embeddings of one face. It has the same bits on every processor.
type Output struct {
	Whole Vector // the last layer's bias, plus the sum of Rows
	// Rows holds what each row of the last feature map adds to Whole, from the top down.
	Rows [Rows]Vector
}

// A Net is the loaded network. It is safe for concurrent use.
type Net struct {
	body        *network.Net[float32]
	head        [Rows]*kernel.BytePointwise
	bias        Vector
	scratch     sync.Pool
	fingerprint func() [sha256.Size]byte
}

type scratch struct {
	features [][]float32
	products [Rows * Size]float32
}

// Load reads the network from its ESP-DL file.
func Load(file []byte) (*Net, error) {
	n := &Net{scratch: sync.Pool{New: func() any { return new(scratch) }}}
	graph, err := network.ParseESPDL(file)
	if err == nil {
		n.body, err = graph.Compile()
	}
	if err == nil {
		err = n.loadHead(graph.Head)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the verifier: %w", err)
	}
	n.fingerprint = sync.OnceValue(n.hashResponse)
	return n, nil
}

// loadHead splits the last layer by rows of the map. The file orders its inputs by channel, row and column.
func (n *Net) loadHead(head []network.Tensor) error {
	if len(head) != 2 || len(head[0].Bytes) != Size*Rows*rowValues || len(head[1].Floats) != Size {
		return errors.New("the file holds another network")
	}
	n.bias = Vector(head[1].Floats)
	linear := kernel.Activation{Bias: make([]float32, Size), Slope: make([]float32, Size)}
	for i := range linear.Slope {
		linear.Slope[i] = 1
	}
	weights := make([][kernel.Lanes]int8, Size/kernel.Lanes*rowValues)
	for row := range Rows {
		for i := range weights {
			group, column, channel := i/rowValues, i%rowValues/mapChannels, i%mapChannels
			at := ((group*mapChannels+channel)*Rows+row)*Rows + column
			weights[i] = [kernel.Lanes]int8(head[0].Bytes[at*kernel.Lanes:])
		}
		n.head[row] = kernel.NewBytePointwise(linear, weights, rowValues, head[0].Scale)
	}
	return nil
}

// Embed runs the network.
func (n *Net) Embed(in *Input, out *Output) {
	s := n.scratch.Get().(*scratch)
	defer n.scratch.Put(s)
	s.features = n.body.Run(s.features, network.Input[float32]{
		Size: image.Pt(Side, Side),
		Row: func(row []float32, y int) {
			for i, v := range in[y*len(row):][:len(row)] {
				row[i] = (float32(v) - 127.5) * (1 / 127.5)
			}
		},
	})
	out.Whole = n.bias
	for row, filter := range n.head {
		// The kernel takes seven pixels at once. Here each is a row of the map, and one result is wanted.
		filter.Apply(s.products[:], s.features[0], nil, Rows)
		out.Rows[row] = Vector(s.products[row*Size:])
		for i, v := range &out.Rows[row] {
			out.Whole[i] += v
		}
	}
}

// Fingerprint is a hash of the network's response to a fixed pattern. So it changes whenever the
// weights or the arithmetic change the embeddings, and only then.
func (n *Net) Fingerprint() [sha256.Size]byte { return n.fingerprint() }

func (n *Net) hashResponse() [sha256.Size]byte {
	var pattern Input
	for i := range pattern {
		pattern[i] = uint8(i * i / 251)
	}
	var response Output
	n.Embed(&pattern, &response)
	encoded, _ := binary.Append(nil, binary.LittleEndian, response.Whole[:]) // fails only for types of no fixed size
	return sha256.Sum256(encoded)
}
