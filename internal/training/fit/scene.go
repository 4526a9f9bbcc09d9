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
	lampSeed          uint64
	tight             bool // pictures are cut from brow to chin, and carry no landmarks
}

var perfectCamera = camera{gain: 1}

func randomCamera(rng *rand.Rand) camera {
	c := camera{
		gain: logBetween(rng, 0.25, 1.2), noise: between(rng, 0, 3), lampSeed: rng.Uint64(), tight: chance(rng, 0.4),
	}
	if chance(rng, 0.4) {
		c.blur = between(rng, 1.2, 2.6)
	}
	if chance(rng, 0.6) {
		c.lampDegrees = between(rng, 5, 50)
	}
	return c
}

const tightWidth, tightHeight = 84, 96

func (c camera) shoot(crop face.Crop, rng *rand.Rand) face.Crop {
	if c == perfectCamera {
		return crop
	}
	if c.lampDegrees > 0 {
		crop.Image = distort.Relight(crop, c.lampDegrees, 0.3, rand.New(rand.NewPCG(c.lampSeed, 0)))
	}
	if c.blur > 0 {
		crop.Image = distort.Blur(crop.Image, c.blur*crop.Pose().Scale()/1.8)
	}
	if c.tight {
		img := image.NewGray(image.Rect(0, 0, tightWidth, tightHeight))
		face.Sample(img, crop.Image, face.Tight(tightWidth, tightHeight).Then(crop.Pose()))
		crop = face.Whole(img)
	}
	crop.Image = distort.Expose(crop.Image, c.gain, c.noise, rng)
	return crop
}

// shootBadly takes a face in harsh light or disguise, and perhaps badly framed or speckled.
func (c camera) shootBadly(crop face.Crop, rng *rand.Rand) face.Crop {
	harsh := chance(rng, 0.55)
	if harsh {
		crop.Image = distort.Relight(crop, between(rng, 30, 115), logBetween(rng, 0.02, 0.3), rng)
		c.lampDegrees = 0
		c.noise = logBetween(rng, 0.5, 4)
	}
	if !harsh || chance(rng, 0.15) {
		crop.Image = disguise(crop, rng)
	}
	crop = c.shoot(crop, rng)
	if crop.Assumed && chance(rng, 0.6) {
		scale := logBetween(rng, 0.9, 1.35)
		turn := face.About(distort.Centre(crop.Image), scale, scale*logBetween(rng, 0.88, 1.12), 8*rng.NormFloat64())
		crop.Image = distort.Warp(crop.Image, turn.Then(face.Shift(3*rng.NormFloat64(), 3*rng.NormFloat64())))
	}
	if chance(rng, 0.05) {
		crop.Image = distort.Corrupt(crop.Image, between(rng, 0.1, 0.6), rng)
	}
	return crop
}

// disguise covers the eyes, the mouth or some other part, or blurs the whole face.
func disguise(crop face.Crop, rng *rand.Rand) *image.Gray {
	x, y := between(rng, 5, 40), between(rng, 15, 45)
	side := between(rng, 12, 26)
	from, to := face.Point{X: x, Y: y}, face.Point{X: x + side, Y: y + side}
	dark := between(rng, 0, 100)
	light := between(rng, dark, 255)
	switch rng.IntN(4) {
	case 0:
		from, to = face.Point{X: 8, Y: between(rng, 20, 24)}, face.Point{X: 56, Y: between(rng, 32, 37)}
		dark, light = dark/4, light/4
	case 1:
		from, to = face.Point{X: 0, Y: between(rng, 40, 49)}, face.Point{X: 64, Y: 70}
	case 2:
		return distort.Blur(crop.Image, between(rng, 1, 2.5)*crop.Pose().Scale())
	}
	from, to = crop.Pose().Apply(from), crop.Pose().Apply(to)
	return distort.Cover(crop.Image, image.Rect(int(from.X), int(from.Y), int(to.X), int(to.Y)), dark, light, rng)
}

// again is a face a moment later, in the same pose. News photos hold no such pairs, but a door sees them.
func again(crop face.Crop, rng *rand.Rand) face.Crop {
	crop.Image = distort.Ripple(crop.Image, between(rng, 0.3, 1.6)*crop.Pose().Scale(), rng)
	crop.Image = distort.Expose(crop.Image, 1, logBetween(rng, 2, 10), rng)
	return crop
}
