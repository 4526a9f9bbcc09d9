package distort

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"

	"facegate/internal/face"
)

// maskColors are those of common masks: surgical blue and green, white, grey and black.
var maskColors = []color.RGBA{
	{R: 150, G: 195, B: 225}, {R: 120, G: 170, B: 215}, {R: 140, G: 200, B: 190},
	{R: 235, G: 235, B: 235}, {R: 215, G: 215, B: 220}, {R: 120, G: 120, B: 125},
	{R: 35, G: 35, B: 40}, {R: 20, G: 20, B: 25},
}

// Mask draws a face mask from the nose to the chin, with ear loops. Its shape, colour, pleats and print are random.
func Mask(crop face.Crop, rng *rand.Rand) face.Crop {
	uniform := func(low, high float64) float64 { return low + (high-low)*rng.Float64() }
	cloth := maskColors[rng.IntN(len(maskColors))]
	var pattern float64
	if rng.IntN(4) == 0 {
		cloth = color.RGBA{R: uint8(rng.Uint32()), G: uint8(rng.Uint32()), B: uint8(rng.Uint32())}
		pattern = uniform(0, 0.5)
	}
	// The geometry is in the canonical frame. The outline follows the nose to one side, and the cheeks to the other.
	nose := crop.Pose().Inverse().Apply(crop.Landmarks[2]).X
	middle := 2*face.Canonical[2].X - nose
	bridge := uniform(29, 37)
	drop := uniform(3, 8) // from the bridge of the nose to the cheeks
	halfWidth := uniform(23, 28)
	chin := uniform(69, 76)
	pleats := uniform(0, 0.1)
	waveX, waveY := uniform(0.3, 1.2), uniform(0.3, 1.2)
	sideLight := uniform(-0.2, 0.2)
	return paint(crop, func(p face.Point) (color.RGBA, float64) {
		across := (p.X - middle) / halfWidth
		top := bridge + drop*(1-math.Exp(-math.Abs(p.X-nose)/9))
		down := max(p.Y-bridge-drop, 0) / (chin - bridge - drop)
		inside := min(p.Y-top, halfWidth*(1-math.Hypot(across, down*down)))
		if math.Abs(across) > 0.9 && math.Abs(across) < 1.2 {
			loop := 0.9 - math.Abs(p.Y-top+20*(math.Abs(across)-0.95))
			inside = max(inside, loop)
		}
		if inside <= 0 {
			return cloth, 0
		}
		shade := 1 - 0.25*across*across - 0.2*down + sideLight*across +
			pleats*math.Sin(p.Y-4*across*across) + pattern*math.Sin(waveX*p.X)*math.Sin(waveY*p.Y)
		return scale(cloth, shade), inside
	})
}

// Sunglasses draws two dark lenses and a frame.
func Sunglasses(crop face.Crop, rng *rand.Rand) face.Crop {
	eyes := crop.Pose().Inverse().Landmarks(crop.Landmarks)
	halfWidth, halfHeight := 9+2.5*rng.Float64(), 6+3*rng.Float64()
	tint := color.RGBA{R: uint8(rng.IntN(45)), G: uint8(rng.IntN(35)), B: uint8(rng.IntN(40))}
	opacity := 0.8 + 0.2*rng.Float64()
	return paint(crop, func(p face.Point) (color.RGBA, float64) {
		inside := min(1.3-math.Abs(p.Y-eyes[0].Y+2), 26-math.Abs(p.X-face.Canonical[2].X))
		for _, eye := range eyes[:2] {
			inside = max(inside, halfHeight*(1-math.Hypot((p.X-eye.X)/halfWidth, (p.Y-eye.Y-1)/halfHeight)))
		}
		return tint, min(inside, opacity)
	})
}

// paint blends a layer over both pictures of a crop. The layer gives a colour and an opacity,
// which is clamped to between 0 and 1, for each point of the canonical frame.
func paint(crop face.Crop, layer func(face.Point) (color.RGBA, float64)) face.Crop {
	toCanonical := crop.Pose().Inverse()
	crop = Recolor(crop, clone(crop.Image))
	for i := range crop.Image.Pix {
		x, y := i%crop.Image.Stride, i/crop.Image.Stride
		c, opacity := layer(toCanonical.Apply(face.Point{X: float64(x), Y: float64(y)}))
		if opacity <= 0 {
			continue
		}
		blend := func(under *uint8, over uint8) {
			*under = uint8(float64(*under) + min(opacity, 1)*(float64(over)-float64(*under)))
		}
		blend(&crop.Image.Pix[i], color.GrayModel.Convert(c).(color.Gray).Y)
		if crop.Color != nil {
			for channel, v := range [...]uint8{c.R, c.G, c.B} {
				blend(&crop.Color.Pix[4*i+channel], v)
			}
		}
	}
	return crop
}

// Recolor gives a crop another grey picture of the same geometry. Each colour keeps its hue and follows the grey.
func Recolor(crop face.Crop, grey *image.Gray) face.Crop {
	if crop.Color != nil {
		recolored := image.NewRGBA(grey.Rect)
		for y := range grey.Rect.Dy() {
			for x := range grey.Rect.Dx() {
				gain := (float64(grey.GrayAt(x, y).Y) + 0.5) / (float64(crop.Image.GrayAt(x, y).Y) + 0.5)
				recolored.SetRGBA(x, y, scale(crop.Color.RGBAAt(x, y), gain))
			}
		}
		crop.Color = recolored
	}
	crop.Image = grey
	return crop
}

func scale(c color.RGBA, gain float64) color.RGBA {
	channel := func(v uint8) uint8 { return uint8(min(max(int((float64(v)+0.5)*gain), 0), 255)) }
	return color.RGBA{R: channel(c.R), G: channel(c.G), B: channel(c.B), A: 255}
}
