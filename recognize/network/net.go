package network

import (
	"image"
	"slices"
	"sync"

	"facegate/recognize/kernel"
)

// A Value is an activation: floating point, or 16-bit fixed point.
type Value interface{ float32 | int16 }

// An Input is a picture for a network.
type Input[T Value] struct {
	Size image.Point
	// Row writes row y, channels last. It is called once for each row, in order.
	Row func(row []T, y int)
}

// Picture is an Input of 8-bit pixels, channels last, taken as they are.
func Picture(pixels []uint8, size image.Point) Input[float32] {
	return Input[float32]{Size: size, Row: func(row []float32, y int) {
		for i, v := range pixels[y*len(row):][:len(row)] {
			row[i] = float32(v)
		}
	}}
}

// A step computes one feature map from earlier ones, a row at a time.
type step[T Value] struct {
	inputs   []int
	channels int
	pixel    int // values stored for each pixel: channels, and any padding
	window   int // how many rows of an input it needs at once
	resize   func(image.Point) image.Point
	compute  func(dst []T, y int, to *featureMap[T])

	// These are set by newNet.
	streamed bool // it has one reader, which computes its rows as it needs them
	rowsRead int  // the greatest window among its readers
	readers  int
}

// A Net is a compiled network. It is safe for concurrent use.
//
// A map with one reader is never whole in memory: only the rows in that reader's window are kept. So
// a chain of layers runs in the processor's cache, however large the picture is.
type Net[T Value] struct {
	steps      []step[T]
	outputs    []int
	workspaces sync.Pool
}

func newNet[T Value](steps []step[T], outputs []int) *Net[T] {
	for _, output := range outputs {
		steps[output].readers++ // so that it is kept to the end
	}
	for i := range slices.Backward(steps) {
		s := &steps[i]
		if s.readers == 0 {
			continue // no output depends on it
		}
		s.streamed = s.readers == 1 && !slices.Contains(outputs, i)
		for _, input := range s.inputs {
			steps[input].readers++
			steps[input].rowsRead = max(steps[input].rowsRead, s.window)
		}
	}
	return &Net[T]{steps: steps, outputs: outputs}
}

// Run computes the network's outputs, each with channels last. It reuses the memory of dst, which may be nil.
// It panics on a size that the network's layers do not fit.
func (n *Net[T]) Run(dst [][]T, input Input[T]) [][]T {
	w, _ := n.workspaces.Get().(*workspace[T])
	if w == nil {
		w = newWorkspace(n.steps)
	}
	w.input = input.Row
	for i := range w.maps {
		m := &w.maps[i]
		m.size, m.done, m.unread = input.Size, 0, m.readers
		if m.from != nil {
			m.size = m.from.size
		}
		if m.resize != nil {
			m.size = m.resize(m.size)
		}
		if !m.streamed && m.readers > 0 {
			m.advance(m.size.Y - 1)
			m.releaseInputs()
		}
	}
	dst = slices.Grow(dst[:0], len(n.outputs))[:len(n.outputs)]
	for i, output := range n.outputs {
		dst[i] = w.maps[output].appendTo(dst[i][:0])
	}
	for _, output := range n.outputs {
		w.maps[output].release()
	}
	w.input = nil
	n.workspaces.Put(w)
	return dst
}

// A workspace is the memory of one run.
type workspace[T Value] struct {
	maps  []featureMap[T]
	input func(row []T, y int)
	free  [][]T
	zeros []T
}

func newWorkspace[T Value](steps []step[T]) *workspace[T] {
	w := &workspace[T]{maps: make([]featureMap[T], len(steps))}
	for i := range steps {
		m := &w.maps[i]
		m.step, m.workspace = &steps[i], w
		if len(m.inputs) > 0 {
			m.from = &w.maps[m.inputs[0]]
		}
		if len(m.inputs) > 1 {
			m.other = &w.maps[m.inputs[1]]
		}
	}
	return w
}

// take returns the most recently freed memory that fits, as that is likeliest to be in the cache.
func (w *workspace[T]) take(length int) []T {
	for i, memory := range slices.Backward(w.free) {
		if length <= cap(memory) && cap(memory) <= 4*length {
			w.free = slices.Delete(w.free, i, i+1)
			return memory[:length]
		}
	}
	return make([]T, length)
}

// A featureMap is the output of a step. Each row has a pixel before it, and room for a tile after it.
type featureMap[T Value] struct {
	*step[T]
	workspace   *workspace[T]
	from, other *featureMap[T]

	size       image.Point
	memory     []T
	rowLength  int
	kept, done int // rows in memory, and rows computed
	unread     int // readers that are not finished
}

// row returns row y from its first pixel on, and computes it if need be.
func (m *featureMap[T]) row(y int) []T {
	m.advance(y)
	return m.stored(y)[m.pixel:]
}

// around returns the three rows around y, each from the zero pixel on its left.
func (m *featureMap[T]) around(y int) (rows [3][]T) {
	m.advance(min(y+1, m.size.Y-1))
	if len(m.workspace.zeros) < m.rowLength {
		m.workspace.zeros = make([]T, m.rowLength)
	}
	for i := range rows {
		rows[i] = m.workspace.zeros
		if at := y + i - 1; at >= 0 && at < m.size.Y {
			rows[i] = m.stored(at)
		}
	}
	return rows
}

func (m *featureMap[T]) stored(y int) []T { return m.memory[y%m.kept*m.rowLength:][:m.rowLength] }

// advance computes the rows up to last.
func (m *featureMap[T]) advance(last int) {
	if m.memory == nil {
		m.kept = m.size.Y
		if m.streamed {
			m.kept = m.rowsRead
		}
		// An odd number of cache lines between rows keeps a window's rows out of each other's cache sets.
		const stagger = 21 * kernel.Lanes
		m.rowLength = (1+m.size.X+kernel.TilePixels)*m.pixel + stagger
		m.memory = m.workspace.take(m.kept * m.rowLength)
	}
	for ; m.done <= last; m.done++ {
		row := m.stored(m.done)
		m.compute(row[m.pixel:], m.done, m)
		if m.rowsRead == 3 {
			clear(row[:m.pixel])
			clear(row[(1+m.size.X)*m.pixel:][:m.pixel])
		}
	}
}

func (m *featureMap[T]) releaseInputs() {
	for _, input := range m.inputs {
		m.workspace.maps[input].release()
	}
}

// release notes that one reader is finished, and frees the map after the last.
func (m *featureMap[T]) release() {
	m.unread--
	if m.unread > 0 {
		return
	}
	m.workspace.free = append(m.workspace.free, m.memory)
	m.memory = nil
	if m.streamed {
		m.releaseInputs()
	}
}

func (m *featureMap[T]) appendTo(dst []T) []T {
	for y := range m.size.Y {
		row := m.row(y)
		for x := range m.size.X {
			dst = append(dst, row[x*m.pixel:][:m.channels]...)
		}
	}
	return dst
}

func inputStep[T Value](channels int) step[T] {
	return step[T]{channels: channels, pixel: channels, compute: func(dst []T, y int, to *featureMap[T]) {
		to.workspace.input(dst[:to.size.X*channels], y)
	}}
}

// strided is the size after a padded 3x3 window.
func strided(stride int) func(image.Point) image.Point {
	return func(size image.Point) image.Point { return size.Add(image.Pt(stride-1, stride-1)).Div(stride) }
}

// compile makes a Net of the steps that each layer needs. Each step reads the step before it, or for
// the first of a layer, the layer's input. The last also reads the layer's second input.
func compile[T Value](g *Graph, stepsOf func(l *layer, from *step[T]) ([]step[T], error)) (*Net[T], error) {
	steps := []step[T]{inputStep[T](g.layers[0].channels)}
	last := make([]int, len(g.layers)) // step of each layer
	for _, l := range g.layers[1:] {
		from := last[l.inputs[0].index]
		added, err := stepsOf(l, &steps[from])
		if err != nil {
			return nil, err
		}
		for _, s := range added {
			s.inputs = []int{from}
			from = len(steps)
			steps = append(steps, s)
		}
		if len(l.inputs) > 1 {
			steps[from].inputs = append(steps[from].inputs, last[l.inputs[1].index])
		}
		last[l.index] = from
	}
	var outputs []int
	for _, l := range g.outputs {
		outputs = append(outputs, last[l.index])
	}
	return newNet(steps, outputs), nil
}
