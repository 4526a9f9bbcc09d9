package recognize

import (
	"sync"

	"facegate/recognize/descriptor"
	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
)

// FeatureVersion goes up whenever a change to the code makes stored templates stale.
const FeatureVersion = 1

// Params are everything that is learned from other people's faces. Enrolment changes none of it.
// They must not change once they are in use.
type Params struct {
	Net *descriptor.Net
	Fitted

	once   sync.Once
	nobody nobody
}

// Fitted holds what package fit learns.
type Fitted struct {
	// Averages are the maps of average faces. They code the blocks that resemble nobody enrolled.
	Averages []gradient.Map
	// Crowd holds the descriptors of average faces. They show how common a look is.
	Crowd       []Look
	Judge       Judge
	Calibration Calibration
}

// nobody is Averages and Crowd, laid out for searching.
type nobody struct {
	fine, coarse []gradient.Stack
	crowd        lookTable
}

func (p *Params) prepared() *nobody {
	p.once.Do(func() {
		n := &p.nobody
		n.fine, n.coarse = newStacks(len(p.Averages)), newStacks(len(p.Averages))
		for i := range p.Averages {
			var coarse gradient.Coarse
			coarse.Average(&p.Averages[i])
			n.fine[i/kernel.Lanes].Add(&p.Averages[i], new(p.Averages[i].Probe().Weights))
			n.coarse[i/kernel.Lanes].AddCoarse(&coarse)
		}
		for i := range p.Crowd {
			n.crowd.add(&p.Crowd[i])
		}
	})
	return &p.nobody
}

func newStacks(maps int) []gradient.Stack {
	return make([]gradient.Stack, (maps+kernel.Lanes-1)/kernel.Lanes)
}

// commonness is how near a look lies to its nearest average faces. Strangers often match a common look.
func (n *nobody) commonness(look *Look, cosines *[]float32) float32 {
	*cosines = n.crowd.cosines(*cosines, look)
	var nearest [8]ranked
	var sum float32
	for _, r := range top(nearest[:], *cosines) {
		sum += r.value / float32(len(nearest))
	}
	return sum
}
