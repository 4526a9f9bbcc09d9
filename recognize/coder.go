package recognize

import (
	"image"
	"slices"

	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
	"facegate/recognize/sparse"
)

const (
	// A candidate brings the views, photos or their mirror images, that are most like the probe.
	mostViews = kernel.Lanes
	// Each block is coded over the best shift of its best matching maps.
	atomsPerBlock = 16
	pursuitSteps  = 5

	nobodyClass = mostCandidates
)

// perBlock holds one value for each block.
type perBlock = [gradient.Blocks]float32

// A coder finds the sparse code of each block of a probe, and from it each class's residual.
// The classes are the candidates in their order, and nobodyClass.
type coder struct {
	// gains are 1 minus the residuals.
	gains [nobodyClass + 1]perBlock
	// correlations are those of each class's best atom.
	correlations [nobodyClass + 1]perBlock
	// bestView is the mean correlation of each class's best whole view.
	bestView [nobodyClass + 1]float32
	// shifts are those of each block's first atom.
	shifts [gradient.Blocks]image.Point

	views      []view
	mirrors    [mostCandidates * mostViews]gradient.Map
	stacks     [mostCandidates * mostViews / kernel.Lanes]gradient.Stack
	matches    []gradient.Matches
	likenesses []float32
	pursuit    sparse.Pursuit
}

// A view is one map in the dictionary, and the lane in which it was searched.
type view struct {
	gradients          *gradient.Map
	class, stack, lane int
}

func (c *coder) code(g *Gallery, leaders []int, gradients *gradient.Map) {
	c.views = c.views[:0]
	for i := range c.stacks {
		c.stacks[i].Empty()
	}
	var mirrored gradient.Map
	mirrored.Mirror(gradients)
	for class, leader := range leaders {
		c.addViews(class, &g.members[leader], gradients, &mirrored)
	}
	used := (len(c.views) + kernel.Lanes - 1) / kernel.Lanes
	for i := range g.params.Averages {
		c.views = append(c.views, view{&g.params.Averages[i], nobodyClass, used + i/kernel.Lanes, i % kernel.Lanes})
	}
	probe, stacks := gradients.Probe(), used+len(g.nobody.fine)
	c.matches = slices.Grow(c.matches[:0], stacks)[:stacks]
	for i := range used {
		c.matches[i].Search(&probe, &c.stacks[i])
	}
	for i := range g.nobody.fine {
		c.matches[used+i].Search(&probe, &g.nobody.fine[i])
	}
	clear(c.gains[:])
	clear(c.correlations[:])
	clear(c.bestView[:])
	var means [kernel.Lanes]float32
	for _, v := range c.views {
		if v.lane == 0 {
			means = c.matches[v.stack].Means()
		}
		c.bestView[v.class] = max(c.bestView[v.class], means[v.lane])
	}
	c.pursuit.Steps, c.pursuit.Positive = pursuitSteps, true
	for block, weight := range &probe.Weights {
		c.codeBlock(block, gradients, weight)
	}
}

func (c *coder) addViews(class int, m *member, probe, mirroredProbe *gradient.Map) {
	c.likenesses = c.likenesses[:0]
	for photo := range m.photos {
		var plain, mirrored int32
		if 2*len(m.photos) > mostViews {
			plain, mirrored = kernel.Dot(m.photos[photo].Map()[:], probe[:]), kernel.Dot(m.photos[photo].Map()[:], mirroredProbe[:])
		}
		c.likenesses = append(c.likenesses, float32(plain), float32(mirrored))
	}
	var best [mostViews]ranked
	for _, r := range top(best[:], c.likenesses) {
		n, gradients, weights := len(c.views), m.photos[r.index/2].Map(), m.weights[r.index/2]
		if r.index%2 == 1 {
			c.mirrors[n].Mirror(gradients)
			gradients, weights = &c.mirrors[n], weights.Mirrored()
		}
		c.stacks[n/kernel.Lanes].Add(gradients, &weights)
		c.views = append(c.views, view{gradients, class, n / kernel.Lanes, n % kernel.Lanes})
	}
}

func (c *coder) codeBlock(block int, probe *gradient.Map, probeWeight float32) {
	c.likenesses = c.likenesses[:0]
	for _, v := range c.views {
		correlation := c.matches[v.stack].Correlations[block][v.lane]
		c.likenesses = append(c.likenesses, correlation)
		if best := &c.correlations[v.class][block]; correlation > *best {
			*best = correlation
		}
	}
	var (
		room                  [atomsPerBlock]ranked
		signal                [gradient.AtomSize]int8
		atoms                 [atomsPerBlock * gradient.AtomSize]int8
		weights, correlations [atomsPerBlock]float32
		shifts                [atomsPerBlock]image.Point
	)
	chosen := top(room[:], c.likenesses)
	atom := func(i int) []int8 { return atoms[i*gradient.AtomSize:][:gradient.AtomSize] }
	classOf := func(i int) int { return c.views[chosen[i].index].class }
	for i, r := range chosen {
		v := c.views[r.index]
		shifts[i] = c.matches[v.stack].Shift(block, v.lane)
		v.gradients.Atom(atom(i), block, shifts[i])
		weights[i] = inverseLength(atom(i))
	}
	probe.Atom(signal[:], block, image.Point{})
	unitDots(correlations[:len(chosen)], atoms[:], weights[:], signal[:], probeWeight)
	code := c.pursuit.Solve(correlations[:len(chosen)], func(i int, dst []float32) {
		unitDots(dst, atoms[:], weights[:], atom(i), weights[i])
	})
	c.shifts[block] = image.Point{}
	for step, first := range code.Atoms {
		if step == 0 {
			c.shifts[block] = shifts[first]
		}
		class := classOf(first)
		c.gains[class][block] = float32(max(0, 1-code.Residual(func(i int) bool { return classOf(i) == class })))
	}
}
