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
	Crowd       []Embedding
	Judge       Scorer
	Calibration Calibration
}

// nobody is Averages and Crowd, laid out for searching.
type nobody struct {
	stacks []gradient.Stack
	crowd  lookTable
}

func (p *Params) prepared() *nobody {
	p.once.Do(func() {
		n := &p.nobody
		n.stacks = stack(gradient.Far, len(p.Averages), func(i int, dst *gradient.Map) { *dst = p.Averages[i] })
		for i := range p.Crowd {
			n.crowd.add(&p.Crowd[i])
		}
	})
	return &p.nobody
}

// stack lays out count maps, which draw makes one by one, for searching.
func stack(reach gradient.Reach, count int, draw func(i int, dst *gradient.Map)) []gradient.Stack {
	stacks := make([]gradient.Stack, (count+kernel.Lanes-1)/kernel.Lanes)
	maps, entries := make([]gradient.Map, kernel.Lanes), make([]gradient.Entry, kernel.Lanes)
	for s := range stacks {
		lanes := min(kernel.Lanes, count-s*kernel.Lanes)
		for lane := range lanes {
			draw(s*kernel.Lanes+lane, &maps[lane])
			entries[lane] = gradient.Entry{Map: &maps[lane], Weights: maps[lane].Probe().Weights}
		}
		stacks[s].Fill(reach, entries[:lanes])
	}
	return stacks
}

// commonness is how near a look lies to its nearest average faces. Strangers often match a common look.
func (n *nobody) commonness(look *Embedding, cosines *[]float32) float32 {
	*cosines = n.crowd.cosines(*cosines, look)
	var nearest [8]ranked
	var sum float32
	for _, r := range top(nearest[:], *cosines) {
		sum += r.value / float32(len(nearest))
	}
	return sum
}
