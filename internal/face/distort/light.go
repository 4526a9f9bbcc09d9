package distort

import (
	"image"
	"math"
	"math/rand/v2"

	"facegate/internal/face"
)

// Relight shades a face as one lamp would, from a random direction up to the given angle off the camera's axis.
// The face is given the relief of a generic head, and ambient is the share of light that reaches its shadows.
func Relight(crop face.Crop, degrees, ambient float64, rng *rand.Rand) *image.Gray {
	off := degrees * math.Pi / 180
	around := 2 * math.Pi * rng.Float64()
	lampX, lampY, lampZ := math.Sin(off)*math.Cos(around), math.Sin(off)*math.Sin(around), math.Cos(off)
	const side = 64
	var depth [side][side]float64
	nose := 6 + 5*rng.Float64()
	sockets := 2 + 3*rng.Float64()
	for y := range side {
		for x := range side {
			bump := func(at face.Point, width, height float64) float64 {
				dx, dy := (float64(x)-at.X)/width, (float64(y)-at.Y)/height
				return math.Exp(-dx*dx - dy*dy)
			}
			c := face.Canonical
			depth[y][x] = 30*bump(c[2], 28, 50) + nose*bump(face.Point{X: c[2].X, Y: c[2].Y - 2}, 4, 6) -
				sockets*(bump(c[0], 7, 4)+bump(c[1], 7, 4)) + 1.5*bump(face.Point{X: c[2].X, Y: c[3].Y}, 9, 3)
		}
	}
	shading := image.NewGray(image.Rect(0, 0, side, side))
	for y := range side {
		for x := range side {
			dx := (depth[y][min(x+1, side-1)] - depth[y][max(x-1, 0)]) / 2
			dy := (depth[min(y+1, side-1)][x] - depth[max(y-1, 0)][x]) / 2
			lit := max(0, (lampZ-dx*lampX-dy*lampY)/math.Sqrt(1+dx*dx+dy*dy))
			for step := 2.0; step < 20 && lit > 0; step += 2 {
				if u, v := x+int(step*lampX), y+int(step*lampY); u >= 0 && v >= 0 && u < side && v < side {
					lit *= min(1, max(0, 1+depth[y][x]+step*lampZ-depth[v][u]))
				}
			}
			shading.Pix[y*side+x] = uint8(255 * (ambient + (1-ambient)*lit))
		}
	}
	relit := image.NewGray(crop.Image.Rect)
	face.Sample(relit, shading, crop.Pose().Inverse())
	for i, v := range clone(crop.Image).Pix {
		relit.Pix[i] = uint8(int(v) * int(relit.Pix[i]) / 255)
	}
	return relit
}

// Stripes takes a share of the light, from 0 to 1, away in parallel bands, as the shadows of a blind would.
func Stripes(crop face.Crop, share float64, rng *rand.Rand) *image.Gray {
	period := 6 + 20*rng.Float64() // in canonical pixels
	sin, cos := math.Sincos(0.5 * rng.NormFloat64())
	toCanonical := crop.Pose().Inverse()
	striped := clone(crop.Image)
	for i, v := range striped.Pix {
		p := toCanonical.Apply(face.Point{X: float64(i % striped.Stride), Y: float64(i / striped.Stride)})
		if math.Sin(2*math.Pi*(cos*p.Y+sin*p.X)/period) > 0 {
			striped.Pix[i] = uint8(float64(v) * (1 - share))
		}
	}
	return striped
}

// Expose multiplies the grey levels by gain and adds Gaussian noise, as a sensor would.
func Expose(img *image.Gray, gain, noise float64, rng *rand.Rand) *image.Gray {
	exposed := clone(img)
	for i, v := range exposed.Pix {
		exposed.Pix[i] = uint8(min(max(float64(v)*gain+noise*rng.NormFloat64()+0.5, 0), 255))
	}
	return exposed
}

// Blur loses the detail that a picture smaller by the given factor could not hold.
func Blur(img *image.Gray, factor float64) *image.Gray {
	width, height := int(float64(img.Rect.Dx())/factor)+1, int(float64(img.Rect.Dy())/factor)+1
	small := image.NewGray(image.Rect(0, 0, width, height))
	face.Sample(small, img, face.Resize(factor, factor))
	blurred := image.NewGray(img.Rect)
	face.Sample(blurred, small, face.Resize(1/factor, 1/factor))
	return blurred
}

// Ripple moves each part of a picture smoothly by about the given number of pixels, as a change of expression might.
func Ripple(img *image.Gray, pixels float64, rng *rand.Rand) *image.Gray {
	const knots, still = 9, 128
	var moves [2]*image.Gray
	for axis := range moves {
		coarse := image.NewGray(image.Rect(0, 0, knots, knots))
		for i := range coarse.Pix {
			coarse.Pix[i] = uint8(rng.UintN(2 * still))
		}
		moves[axis] = image.NewGray(img.Rect)
		face.Sample(moves[axis], coarse, face.Resize(knots/float64(img.Rect.Dx()), knots/float64(img.Rect.Dy())))
	}
	rippled := image.NewGray(img.Rect)
	for i := range rippled.Pix {
		moved := func(axis, from, size int) int {
			return min(max(from+int(math.Round(2*pixels*(float64(moves[axis].Pix[i])/still-1))), 0), size-1)
		}
		x, y := moved(0, i%rippled.Stride, img.Rect.Dx()), moved(1, i/rippled.Stride, img.Rect.Dy())
		rippled.Pix[i] = img.Pix[y*img.Stride+x]
	}
	return rippled
}
