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
	mostViews = 8
	// Each block is coded over the best shift of its best matching maps.
	atomsPerBlock = 12
	pursuitSteps  = 4

	nobodyClass = mostCandidates
)

// perBlock holds one value for each block.
type perBlock = [gradient.Blocks]float32

// A coder finds the sparse code of each block of a probe, and from it each class's residual.
// The classes are the candidates in their order, and nobodyClass.
type coder struct {
	// gains are 1 minus the residuals.
	gains [nobodyClass + 1]perBlock
	// coherence is that of each class's best view.
	coherence [nobodyClass + 1]float32
	// shifts are those of each block's first atom.
	shifts [gradient.Blocks]image.Point

	views         []view
	mirrors       [mostCandidates * mostViews]gradient.Map
	mirroredProbe gradient.Map
	entries       []gradient.Entry
	stack         gradient.Stack
	matches       []gradient.Matches
	likenesses    []float32
	pursuit       sparse.Pursuit
}

// A view is one map in the dictionary, and the lane in which it was searched.
type view struct {
	gradients          *gradient.Map
	class, stack, lane int
}

func (c *coder) code(g *Gallery, leaders []int, probe *gradient.Probe) {
	c.views, c.entries = c.views[:0], c.entries[:0]
	c.mirroredProbe.Mirror(probe.Map)
	for class, leader := range leaders {
		c.addViews(class, &g.members[leader], probe.Map)
	}
	used := (len(c.views) + kernel.Lanes - 1) / kernel.Lanes
	for i := range g.params.Averages {
		c.views = append(c.views, view{&g.params.Averages[i], nobodyClass, used + i/kernel.Lanes, i % kernel.Lanes})
	}
	stacks := used + len(g.nobody.stacks)
	c.matches = slices.Grow(c.matches[:0], stacks)[:stacks]
	for i := range used {
		c.stack.Fill(gradient.Far, c.entries[i*kernel.Lanes:min((i+1)*kernel.Lanes, len(c.entries))])
		c.matches[i].Search(probe, &c.stack)
	}
	for i := range g.nobody.stacks {
		c.matches[used+i].Search(probe, &g.nobody.stacks[i])
	}
	clear(c.gains[:])
	clear(c.coherence[:])
	var coherence [kernel.Lanes]float32
	for _, v := range c.views {
		if v.lane == 0 {
			coherence = c.matches[v.stack].Coherence()
		}
		c.coherence[v.class] = max(c.coherence[v.class], coherence[v.lane])
	}
	c.pursuit.Steps, c.pursuit.Positive = pursuitSteps, true
	for block := range gradient.Blocks {
		c.codeBlock(block, probe)
	}
}

func (c *coder) addViews(class int, m *member, probe *gradient.Map) {
	c.likenesses = c.likenesses[:0]
	for i := range m.photos {
		photo := m.photos[i].Map()
		c.likenesses = append(c.likenesses, float32(kernel.Dot(photo[:], probe[:])), float32(kernel.Dot(photo[:], c.mirroredProbe[:])))
	}
	var best [mostViews]ranked
	for _, r := range top(best[:], c.likenesses) {
		n, entry := len(c.views), gradient.Entry{Map: m.photos[r.index/2].Map(), Weights: m.weights[r.index/2]}
		if r.index%2 == 1 {
			c.mirrors[n].Mirror(entry.Map)
			entry = gradient.Entry{Map: &c.mirrors[n], Weights: entry.Weights.Mirrored()}
		}
		c.entries, c.views = append(c.entries, entry), append(c.views, view{entry.Map, class, n / kernel.Lanes, n % kernel.Lanes})
	}
}

func (c *coder) codeBlock(block int, probe *gradient.Probe) {
	c.likenesses = c.likenesses[:0]
	for _, v := range c.views {
		c.likenesses = append(c.likenesses, c.matches[v.stack].Correlations[block][v.lane])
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
		v.gradients.Atom((*[gradient.AtomSize]int8)(atom(i)), block, shifts[i])
		weights[i] = inverseLength(atom(i))
	}
	probe.Map.Atom(&signal, block, image.Point{})
	unitDots(correlations[:len(chosen)], atoms[:], weights[:], signal[:], probe.Weights[block])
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
