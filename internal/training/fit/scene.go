package fit

import (
	"image"
	"math"
	"math/rand/v2"

	"facegate/internal/face"
	"facegate/internal/face/distort"
)

func between(rng *rand.Rand, low, high float64) float64 { return low + (high-low)*rng.Float64() }

func logBetween(rng *rand.Rand, low, high float64) float64 {
	return math.Exp(between(rng, math.Log(low), math.Log(high)))
}

func chance(rng *rand.Rand, p float64) bool { return rng.Float64() < p }

// A camera degrades all its pictures alike, which makes strangers resemble the people enrolled with it.
type camera struct {
	blur, gain, noise float64
	lampDegrees       float64
	seed              uint64 // of the lamp's direction, and of the cover
	// cover is what everybody wears, as in a clinic. It may be nil.
	cover func(face.Crop, *rand.Rand) face.Crop
	// fault is a defect so strong that it leaves the same marks on every face. It may be nil.
	fault func(face.Crop) *image.Gray
	grey  bool
	tight bool // pictures are cut from brow to chin, and carry no landmarks
}

var perfectCamera = &camera{gain: 1}

func randomCamera(rng *rand.Rand) *camera {
	c := &camera{
		gain: logBetween(rng, 0.2, 1.2), noise: between(rng, 0, 3), seed: rng.Uint64(),
		grey: chance(rng, 0.25), tight: chance(rng, 0.35),
	}
	if chance(rng, 0.4) {
		c.blur = between(rng, 1.2, 3)
	}
	if chance(rng, 0.6) {
		c.lampDegrees = between(rng, 5, 50)
	}
	switch rng.IntN(20) {
	case 0, 1:
		c.cover = distort.Mask
	case 2:
		c.cover = distort.Sunglasses
	}
	return c
}

// faultyCamera overexposes, lights from one side, casts the shadows of a blind, or is far out of focus.
func faultyCamera(rng *rand.Rand) *camera {
	c := &camera{gain: 1, noise: between(rng, 0, 1), seed: rng.Uint64(), grey: chance(rng, 0.2)}
	strength := rng.Float64()
	fixed := func() *rand.Rand { return rand.New(rand.NewPCG(c.seed, 2)) }
	switch rng.IntN(4) {
	case 0:
		c.gain = 1.5 + 1.5*strength
	case 1:
		c.fault = func(crop face.Crop) *image.Gray { return distort.Relight(crop, 55+35*strength, 0.08, fixed()) }
	case 2:
		c.fault = func(crop face.Crop) *image.Gray { return distort.Stripes(crop, 0.2+0.5*strength, fixed()) }
	default:
		c.fault = func(crop face.Crop) *image.Gray {
			return distort.Blur(crop.Image, (1.7+1.3*strength)*crop.Pose().Scale())
		}
	}
	return c
}

const tightWidth, tightHeight = 84, 96

func (c *camera) shoot(crop face.Crop, rng *rand.Rand) face.Crop {
	if c == perfectCamera {
		return crop
	}
	if c.grey || c.tight {
		crop.Color = nil
	}
	if c.cover != nil {
		crop = c.cover(crop, rand.New(rand.NewPCG(c.seed, 1)))
	}
	shot := crop
	if c.fault != nil {
		shot.Image = c.fault(shot)
	}
	if c.lampDegrees > 0 {
		shot.Image = distort.Relight(shot, c.lampDegrees, 0.3, rand.New(rand.NewPCG(c.seed, 0)))
	}
	if c.blur > 0 {
		shot.Image = distort.Blur(shot.Image, c.blur*crop.Pose().Scale()/1.8)
	}
	if c.tight {
		img := image.NewGray(image.Rect(0, 0, tightWidth, tightHeight))
		face.Sample(img, shot.Image, face.Tight(tightWidth, tightHeight).Then(crop.Pose()))
		return face.Whole(distort.Expose(img, c.gain, c.noise, rng))
	}
	return distort.Recolor(crop, distort.Expose(shot.Image, c.gain, c.noise, rng))
}

// shootBadly takes a face in harsh light or disguise, and perhaps badly framed or speckled.
func (c *camera) shootBadly(crop face.Crop, rng *rand.Rand) face.Crop {
	harsh := chance(rng, 0.35)
	speckled := chance(rng, 0.1)
	if !harsh && !speckled || chance(rng, 0.15) {
		crop = disguise(crop, rng)
	}
	if harsh {
		crop = distort.Recolor(crop, distort.Relight(crop, between(rng, 30, 115), logBetween(rng, 0.02, 0.3), rng))
		c = new(*c)
		c.lampDegrees = 0
		c.noise = logBetween(rng, 0.5, 3)
	}
	crop = c.shoot(crop, rng)
	if crop.Assumed && chance(rng, 0.6) {
		scale := logBetween(rng, 0.9, 1.35)
		turn := face.About(distort.Centre(crop.Image), scale, scale*logBetween(rng, 0.88, 1.12), 8*rng.NormFloat64())
		crop.Image = distort.Warp(crop.Image, turn.Then(face.Shift(3*rng.NormFloat64(), 3*rng.NormFloat64())))
	}
	if speckled {
		crop.Image = distort.Corrupt(crop.Image, between(rng, 0.1, 0.6), rng)
		crop.Color = nil
	}
	return crop
}

// disguise covers the mouth, the eyes or some other part, or shows the face as small as a door accepts it.
func disguise(crop face.Crop, rng *rand.Rand) face.Crop {
	pose := crop.Pose()
	cloth := func(from, to face.Point, light float64) face.Crop {
		from, to = pose.Apply(from), pose.Apply(to)
		area := image.Rect(int(from.X), int(from.Y), int(to.X), int(to.Y))
		dark := between(rng, 0, 0.4*light)
		crop.Image = distort.Cover(crop.Image, area, dark, between(rng, dark, light), rng)
		crop.Color = nil
		return crop
	}
	switch rng.IntN(10) {
	case 0:
		return cloth(face.Point{X: 8, Y: between(rng, 20, 24)}, face.Point{X: 56, Y: between(rng, 32, 37)}, 64)
	case 1:
		return cloth(face.Point{Y: between(rng, 40, 49)}, face.Point{X: 64, Y: 70}, 255)
	case 2:
		from := face.Point{X: between(rng, 5, 40), Y: between(rng, 15, 45)}
		side := between(rng, 12, 26)
		return cloth(from, face.Point{X: from.X + side, Y: from.Y + side}, 255)
	case 3:
		return distort.Sunglasses(crop, rng)
	case 4, 5:
		return distort.Recolor(crop, distort.Blur(crop.Image, between(rng, 1, 2.5)*pose.Scale()))
	}
	// A detector can only guess at the nose and mouth behind a mask.
	crop = distort.Mask(crop, rng)
	across, down := pose.Scale()*rng.NormFloat64(), 2*pose.Scale()*rng.NormFloat64()
	for i := 2; i < len(crop.Landmarks); i++ {
		crop.Landmarks[i].X += across
		crop.Landmarks[i].Y += down
	}
	return crop
}

// again is a face a moment later, in the same pose. News photos hold no such pairs, but a door sees them.
func again(crop face.Crop, rng *rand.Rand) face.Crop {
	moved := distort.Ripple(crop.Image, between(rng, 0.3, 1.6)*crop.Pose().Scale(), rng)
	return distort.Recolor(crop, distort.Expose(moved, 1, logBetween(rng, 2, 10), rng))
}
