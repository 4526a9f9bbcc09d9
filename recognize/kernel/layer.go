package kernel

// The kernels in this file each compute one row of a network's layer. Activations are float32,
// channels last. Weights come as, for each group of Lanes outputs and each input, the lanes' weights.

// An Activation finishes a layer's sums: it adds Bias, and multiplies what is then negative by Slope.
// Both have a value for each channel of a pixel, and their length is a multiple of Lanes.
type Activation struct{ Bias, Slope []float32 }

func (a *Activation) check(weights, inputs int) {
	if len(a.Bias) == 0 || len(a.Bias)%Lanes != 0 || len(a.Slope) != len(a.Bias) ||
		inputs < 1 || weights != len(a.Bias)/Lanes*inputs {
		panic("kernel: a layer needs whole groups of outputs, and a weight for each input")
	}
}

// TilePixels is how many pixels a Pointwise computes at once.
const TilePixels = 10

// A Pointwise is a 1x1 convolution in floating point. Some processors fuse each multiplication
// with its addition, so results agree only to within rounding.
type Pointwise struct {
	Activation
	Weights  [][Lanes]float32
	Inputs   int // a multiple of 4
	SrcPixel int // the distance between the inputs of neighbouring pixels
}

// Apply computes pixels, rounded up to whole tiles. It adds skip to the result unless that is nil.
func (f *Pointwise) Apply(dst, src, skip []float32, pixels int) {
	f.check(len(f.Weights), f.Inputs)
	if f.Inputs%4 != 0 || f.SrcPixel < f.Inputs {
		panic("kernel: Pointwise needs a multiple of 4 inputs, all within a pixel")
	}
	for x := 0; x < pixels; x += TilePixels {
		outputs := len(f.Bias)
		pointwise(tile(dst, x, TilePixels, outputs), tile(src, x, TilePixels, f.SrcPixel),
			optionalTile(skip, x, TilePixels, outputs), f)
	}
}

func tile(row []float32, x, pixels, channels int) []float32 {
	return row[x*channels : (x+pixels)*channels : len(row)]
}

func optionalTile(row []float32, x, pixels, channels int) []float32 {
	if row == nil {
		return nil
	}
	return tile(row, x, pixels, channels)
}

const (
	// MaxByteInputs bounds a BytePointwise's inputs, which the assembly keeps on its stack.
	MaxByteInputs = 512
	// ByteOutputs divides the number of a BytePointwise's outputs.
	ByteOutputs = 2 * Lanes

	bytePixels = 7
	maxLevel   = 127   // of a quantised input. NEON's 16-bit sums of two products rule out -128
	minRange   = 1e-20 // keeps a pixel of equal inputs from dividing by zero
)

// A BytePointwise is a 1x1 convolution in 8 bits. It quantises each pixel to the range of that
// pixel's own inputs, so it needs no calibration and never clips.
type BytePointwise struct {
	Activation
	weights [][Lanes][4]int8
	inputs  int
	step    float32   // the value of a weight of 1, over maxLevel
	sums    []float32 // of each output's weights, as values
	starts  []int32   // for each output, what cancels the 128 that x86 needs added to every input
	parts   []uint8   // for AVX2 only
}

// NewBytePointwise takes weights that count in units of scale, for a multiple of Lanes inputs.
func NewBytePointwise(activation Activation, weights [][Lanes]int8, inputs int, scale float32) *BytePointwise {
	activation.check(len(weights), inputs)
	outputs := len(activation.Bias)
	if inputs%Lanes != 0 || inputs > MaxByteInputs || outputs%ByteOutputs != 0 {
		panic("kernel: BytePointwise needs a multiple of 16 inputs up to 512, and a multiple of 32 outputs")
	}
	f := &BytePointwise{
		Activation: activation, inputs: inputs, step: scale / maxLevel,
		weights: make([][Lanes][4]int8, len(weights)/4),
		sums:    make([]float32, outputs), starts: make([]int32, outputs),
	}
	for group := range outputs / Lanes {
		var sums [Lanes]int32
		for i := group * inputs; i < (group+1)*inputs; i += 4 {
			from, to := (*[4][Lanes]int8)(weights[i:]), &f.weights[i/4]
			for lane := range Lanes {
				a, b, c, d := from[0][lane], from[1][lane], from[2][lane], from[3][lane]
				to[lane] = [4]int8{a, b, c, d}
				sums[lane] += int32(a) + int32(b) + int32(c) + int32(d)
			}
		}
		for lane, sum := range sums {
			f.sums[group*Lanes+lane] = float32(sum) * scale
			f.starts[group*Lanes+lane] = -128 * sum
		}
	}
	f.countParts()
	return f
}

// Apply computes pixels, rounded up by less than TilePixels. It adds skip to the result unless that is nil.
func (f *BytePointwise) Apply(dst, src, skip []float32, pixels int) {
	f.check(4*len(f.weights), f.inputs)
	for x := 0; x < pixels; x += bytePixels {
		outputs := len(f.Bias)
		bytePointwise(tile(dst, x, bytePixels, outputs), tile(src, x, bytePixels, f.inputs),
			optionalTile(skip, x, bytePixels, outputs), f)
	}
}

// A Depthwise is a 3x3 convolution of each channel on its own.
type Depthwise struct {
	Activation
	Weights [][Lanes]float32 // nine for each group, row by row
	Stride  int
}

// Apply computes pixels from three rows, which start at the first window's left edge.
func (f *Depthwise) Apply(dst []float32, rows *[3][]float32, pixels int) {
	f.check(len(f.Weights), 9)
	if pixels < 1 || f.Stride < 1 {
		panic("kernel: Depthwise needs a pixel and a stride")
	}
	_ = dst[pixels*len(f.Bias)-1]
	for _, row := range rows {
		_ = row[((pixels-1)*f.Stride+3)*len(f.Bias)-1]
	}
	depthwise(dst, rows, f, pixels)
}

// MaxPool fills dst with each channel's greatest value in each 2x2 square of two rows.
func MaxPool(dst, upper, lower []float32, channels int) {
	if channels < 1 || channels%Lanes != 0 || len(dst)%channels != 0 {
		panic("kernel: MaxPool needs whole pixels of whole groups")
	}
	_, _ = upper[2*len(dst)-1], lower[2*len(dst)-1]
	maxPool(dst, upper, lower, channels)
}
