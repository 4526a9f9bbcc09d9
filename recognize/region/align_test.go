package region

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"testing"

	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/texture"
	"facegate/recognize/verifier"
)

func pixel(in *verifier.Input, p face.Point) [3]uint8 {
	return [3]uint8(in[3*(int(math.Round(p.Y))*side+int(math.Round(p.X))):])
}

func TestAlignPutsTheLandmarksInPlaceAndKeepsTheColours(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	skin := color.RGBA{R: 200, G: 160, B: 140, A: 255}
	for range 10 {
		scale := 1 + 2*rng.Float64()
		pose := face.About(face.Canonical[2], scale, scale, 60*rng.Float64()-30).Then(face.Shift(130, 130))
		img := image.NewRGBA(image.Rect(0, 0, 320, 320))
		draw.Draw(img, img.Rect, image.NewUniform(skin), image.Point{}, draw.Src)
		eye := pose.Apply(face.Canonical[0])
		spot := image.Rect(-4, -4, 5, 5).Add(image.Pt(int(eye.X), int(eye.Y)))
		draw.Draw(img, spot, image.NewUniform(color.RGBA{B: 100}), image.Point{}, draw.Src)

		var in verifier.Input
		Align(&in, image.NewGray(img.Rect), img, pose)
		left, right := verifier.Landmarks[0], verifier.Landmarks[1]
		if pixel(&in, left) != [3]uint8{0, 0, 100} || pixel(&in, right) != [3]uint8{skin.R, skin.G, skin.B} {
			t.Errorf("pose %v: the eyes are %v and %v", pose, pixel(&in, left), pixel(&in, right))
		}
		Mirror(&in)
		if pixel(&in, right) != [3]uint8{0, 0, 100} {
			t.Errorf("pose %v: the mirrored eye is %v", pose, pixel(&in, right))
		}
	}
}

func TestAlignBrightensADarkFaceAndLeavesBlackAroundIt(t *testing.T) {
	crop := face.Whole(texture.Face(1))
	var lit, dark verifier.Input
	Align(&lit, crop.Image, nil, crop.Pose())
	Align(&dark, distort.Expose(crop.Image, 0.1, 0, rand.New(rand.NewPCG(1, 1))), nil, crop.Pose())
	for _, p := range verifier.Landmarks {
		if a, b := pixel(&lit, p)[0], pixel(&dark, p)[0]; max(a, b)-min(a, b) > 16 {
			t.Errorf("at %v the lit face is %d, and the dark one %d", p, a, b)
		}
	}
	if corner := pixel(&lit, face.Point{}); corner != [3]uint8{} {
		t.Errorf("outside the picture it is %v", corner)
	}
}

func TestAlignGivesBlackForABlackPixelWhateverTheLandmarks(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 1, 1))
	for _, landmarks := range []face.Landmarks{{}, {{X: 1e30, Y: -1e30}}, {{X: math.NaN()}}, face.Canonical} {
		in := verifier.Input{1}
		Align(&in, img, image.NewRGBA(img.Rect), face.Crop{Landmarks: landmarks}.Pose())
		if in != (verifier.Input{}) {
			t.Errorf("landmarks %v gave a picture", landmarks)
		}
	}
}
