package recognize

import (
	"image"
	"slices"

	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
	"facegate/recognize/sparse"
)

const (
	// maxViews is how many photos or mirror images of a candidate enter the dictionary: those most like the probe.
	maxViews = 8
	// Each block is coded over the best shift of its best matching maps.
	atomsPerBlock = 12
	pursuitSteps  = 4

	backgroundClass = maxCandidates
)

// A blockCoder finds the sparse code of each block of a probe, and from it each class's residual.
// The classes are the candidates in their order, and backgroundClass.
type blockCoder struct {
	// gains are 1 minus the residuals.
	gains [backgroundClass + 1][gradient.Blocks]float32
	// coherence is that of each class's best view.
	coherence [backgroundClass + 1]float32
	// shifts are those of each block's first atom.
	shifts [gradient.Blocks]image.Point

	views         []view
	mirrors       [maxCandidates * maxViews]gradient.Map
	mirroredProbe gradient.Map
	entries       []gradient.Entry
	stack         gradient.Stack
	matches       []gradient.Matches
	similarities  []float32
	pursuit       sparse.Pursuit
}

// A view is one map in the dictionary.
type view struct {
	gradients *gradient.Map
	class     int
	slot      int // counts the lanes of all searched stacks
}

func (c *blockCoder) matchesOf(v view) (matches *gradient.Matches, lane int) {
	return &c.matches[v.slot/kernel.Lanes], v.slot % kernel.Lanes
}

func (c *blockCoder) code(g *Gallery, shortlist []int, probe *gradient.Probe) {
	c.views = c.views[:0]
	c.entries = c.entries[:0]
	c.mirroredProbe.Mirror(probe.Map)
	for class, member := range shortlist {
		c.addViews(class, &g.members[member], probe.Map)
	}
	c.search(g.params, probe)
	clear(c.gains[:])
	clear(c.coherence[:])
	var coherence [kernel.Lanes]float32
	for _, v := range c.views {
		matches, lane := c.matchesOf(v)
		if lane == 0 {
			coherence = matches.Coherence()
		}
		c.coherence[v.class] = max(c.coherence[v.class], coherence[lane])
	}
	c.pursuit.Steps = pursuitSteps
	c.pursuit.Positive = true
	for block := range gradient.Blocks {
		c.codeBlock(block, probe)
	}
}

func (c *blockCoder) addViews(class int, m *member, probe *gradient.Map) {
	c.similarities = c.similarities[:0]
	for i := range m.photos {
		photo := m.photos[i].Template.Map()[:]
		c.similarities = append(c.similarities,
			float32(kernel.Dot(photo, probe[:])), float32(kernel.Dot(photo, c.mirroredProbe[:])))
	}
	var best [maxViews]ranked
	for _, r := range top(best[:], c.similarities) {
		slot := len(c.views)
		entry := gradient.Entry{Map: m.photos[r.index/2].Template.Map(), Weights: m.weights[r.index/2]}
		if r.index%2 == 1 {
			c.mirrors[slot].Mirror(entry.Map)
			entry = gradient.Entry{Map: &c.mirrors[slot], Weights: entry.Weights.Mirrored()}
		}
		c.entries = append(c.entries, entry)
		c.views = append(c.views, view{gradients: entry.Map, class: class, slot: slot})
	}
}

// search adds the background's views to the candidates', and correlates the probe with all of them.
func (c *blockCoder) search(p *Params, probe *gradient.Probe) {
	background := p.index().stacks
	used := (len(c.entries) + kernel.Lanes - 1) / kernel.Lanes
	c.matches = resize(c.matches, used+len(background))
	for i := range used {
		c.stack.Fill(gradient.Far, c.entries[i*kernel.Lanes:min((i+1)*kernel.Lanes, len(c.entries))])
		c.matches[i].Search(probe, &c.stack)
	}
	for i := range background {
		c.matches[used+i].Search(probe, &background[i])
	}
	for i := range p.Background.Maps {
		v := view{gradients: &p.Background.Maps[i], class: backgroundClass, slot: used*kernel.Lanes + i}
		c.views = append(c.views, v)
	}
}

func (c *blockCoder) codeBlock(block int, probe *gradient.Probe) {
	c.similarities = c.similarities[:0]
	for _, v := range c.views {
		matches, lane := c.matchesOf(v)
		c.similarities = append(c.similarities, matches.Correlations[block][lane])
	}
	var (
		best                  [atomsPerBlock]ranked
		signal                [gradient.AtomSize]int8
		atoms                 [atomsPerBlock * gradient.AtomSize]int8
		weights, correlations [atomsPerBlock]float32
		shifts                [atomsPerBlock]image.Point
	)
	chosen := top(best[:], c.similarities)
	atom := func(i int) []int8 { return atoms[i*gradient.AtomSize:][:gradient.AtomSize] }
	classOf := func(i int) int { return c.views[chosen[i].index].class }
	for i, r := range chosen {
		v := c.views[r.index]
		matches, lane := c.matchesOf(v)
		shifts[i] = matches.Shift(block, lane)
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

// resize reuses a slice's memory at another length. The contents are undefined.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
