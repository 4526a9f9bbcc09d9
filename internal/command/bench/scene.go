package bench

import (
	"image"
	"image/color"
	"math/rand/v2"

	"gocv.io/x/gocv"
)

// emptyScene is a 640x480 frame of a coloured wall. The caller closes it.
func emptyScene() gocv.Mat {
	scene := gocv.NewMatWithSizeFromScalar(gocv.NewScalar(170, 180, 175, 0), 480, 640, gocv.MatTypeCV8UC3)
	gocv.Rectangle(&scene, image.Rect(0, 60, 130, 480), color.RGBA{R: 50, G: 100, B: 150}, -1)
	// A second hue of the wall's brightness tells the liveness check that the picture is in colour.
	gocv.Rectangle(&scene, image.Rect(500, 0, 640, 480), color.RGBA{R: 200, G: 175, B: 150}, -1)
	return scene
}

// drawnVisitor is emptyScene with a drawn face, so that timing needs no photo of anybody.
// Each seed gives another face.
func drawnVisitor(seed uint64) gocv.Mat {
	rng := rand.New(rand.NewPCG(seed, 0))
	vary := func(v, by int) int { return v + rng.IntN(2*by+1) - by }
	scene := emptyScene()
	oval := func(x, y, width, height int, tone float64) {
		shade := color.RGBA{R: uint8(215 * tone), G: uint8(165 * tone), B: uint8(140 * tone)}
		gocv.Ellipse(&scene, image.Pt(320+x, 220+y), image.Pt(width, height), 0, 0, 360, shade, -1)
	}
	cheek, eye, brow, nose, mouth := vary(60, 3), vary(27, 2), vary(-29, 2), vary(19, 2), vary(45, 3)
	oval(0, 250, 170, 140, 0.3)    // shoulders
	oval(0, 85, 38, 45, 0.7)       // neck
	oval(0, -38, cheek+8, 68, 0.2) // hair
	oval(0, 4, cheek, 82, 0.78)    // the face's rim
	oval(0, 2, cheek-10, 74, 0.92) // and its middle
	for _, side := range []int{-1, 1} {
		oval(side*eye, -15, 19, 12, 0.65)         // socket
		oval(side*32, 14, 15, 12, 1)              // cheek
		oval(side*eye, brow, vary(18, 2), 3, 0.3) // brow
		oval(side*eye, -15, 12, 5, 0.3)           // lashes
		oval(side*eye, -14, 9, 3, 0.95)
		oval(side*eye, -15, 5, 5, 0.1) // iris
	}
	oval(0, nose, 15, 7, 0.62)
	oval(0, nose-18, 7, 20, 1.08)
	oval(-8, nose+2, 4, 2, 0.3) // nostrils
	oval(8, nose+2, 4, 2, 0.3)
	oval(0, mouth, vary(21, 2), 7, 0.66) // lips
	oval(0, mouth-1, 23, 1, 0.25)
	gocv.GaussianBlur(scene, &scene, image.Point{}, 1.5, 1.5, gocv.BorderDefault)
	return scene
}
