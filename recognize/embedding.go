package recognize

import (
	"math"

	"facegate/recognize/descriptor"
	"facegate/recognize/kernel"
)

// SameFace is the Similarity below which two observations, moments apart, are not taken for one person.
const SameFace = 0.5

// An Embedding is the direction of the descriptor's output, in 8 bits.
type Embedding [descriptor.Size]int8

// NewEmbedding quantises the descriptor's output.
func NewEmbedding(v *descriptor.Vector) (e Embedding) {
	quantise(e[:], v[:])
	return e
}

// quantise scales src so that its largest magnitude becomes 127, and returns the value of one step.
func quantise(dst []int8, src []float32) (step float32) {
	peak := float32(math.SmallestNonzeroFloat32 * (1 << 32))
	for _, x := range src {
		if x > peak || -x > peak {
			peak = max(x, -x)
		}
	}
	for i, x := range src {
		dst[i] = int8(int32(x/peak*math.MaxInt8+128.5) - 128)
	}
	return peak / math.MaxInt8
}

// Similarity is the cosine of two embeddings.
func (e Embedding) Similarity(other Embedding) float64 { return float64(cosine(e[:], other[:])) }

func cosine(a, b []int8) float32 {
	return float32(kernel.Dot(a, b)) * inverseLength(a) * inverseLength(b)
}

// addUnit adds v, at a length of weight, to sum.
func addUnit(sum []float32, v []int8, weight float32) {
	weight *= inverseLength(v)
	for i, x := range v {
		sum[i] += weight * float32(x)
	}
}

// MeanEmbedding is the mean direction of embeddings.
func MeanEmbedding(embeddings ...Embedding) Embedding {
	var sum descriptor.Vector
	for i := range embeddings {
		addUnit(sum[:], embeddings[i][:], 1)
	}
	return NewEmbedding(&sum)
}

// MeanDirection is the mean direction of one or more vectors.
func MeanDirection(count int, vector func(i int) []int8) []int8 {
	if count == 1 {
		return vector(0)
	}
	sum := make([]float32, len(vector(0)))
	for i := range count {
		addUnit(sum, vector(i), 1)
	}
	direction := make([]int8, len(sum))
	quantise(direction, sum)
	return direction
}

func inverseLength(v []int8) float32 {
	return float32(1 / math.Sqrt(float64(max(kernel.Dot(v, v), 1))))
}

// A table holds vectors of one length, to compare another with all of them.
type table struct {
	rows    []int8
	weights []float32 // the inverse of each row's length
}

func (t *table) add(v []int8) {
	t.rows = append(t.rows, v...)
	t.weights = append(t.weights, inverseLength(v))
}

func (t *table) clear() {
	t.rows = t.rows[:0]
	t.weights = t.weights[:0]
}

func (t *table) row(i int) []int8 {
	size := len(t.rows) / len(t.weights)
	return t.rows[i*size:][:size]
}

// cosines reuses dst for the cosine of v with each row.
func (t *table) cosines(dst []float32, v []int8) []float32 {
	dst = resize(dst, len(t.weights))
	unitDots(dst, t.rows, t.weights, v, inverseLength(v))
	return dst
}

// unitDots writes the inner products of v with rows to dst, each vector scaled by its weight.
func unitDots(dst []float32, rows []int8, weights []float32, v []int8, weight float32) {
	var products [64]int32
	for first := 0; first < len(dst); first += len(products) {
		batch := products[:min(len(products), len(dst)-first)]
		kernel.Dots(batch, rows[first*len(v):], v)
		for i, product := range batch {
			dst[first+i] = float32(product) * weights[first+i] * weight
		}
	}
}
