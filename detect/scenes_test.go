package detect

import (
	"image"
	"path/filepath"
	"testing"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func openIn(t testing.TB, models string) *Detector {
	d := check.Value(Open(models))
	t.Cleanup(d.Close)
	return d
}

func withYuNet(t testing.TB) *Detector { return openIn(t, fixture.Data(t, "models")) }

func withEachFinder(t *testing.T, test func(*testing.T, *Detector)) {
	t.Run("YuNet", func(t *testing.T) { test(t, withYuNet(t)) })
	t.Run("cascade", func(t *testing.T) { test(t, openIn(t, t.TempDir())) })
}

// photos opens every step-th of the evaluation photos that match a pattern.
func photos(t testing.TB, pattern string, step int) []gocv.Mat {
	var images []gocv.Mat
	for i, file := range check.Value(filepath.Glob(filepath.Join(fixture.Data(t, "data"), pattern))) {
		if i%step == 0 {
			images = append(images, check.Closing(t, check.Value(picture.Read(file))))
		}
	}
	if len(images) == 0 {
		t.Fatalf("no photo matches %s", pattern)
	}
	return images
}

// portrait is a square cut from a Georgia Tech photo, with a face half its width in the middle.
func portrait(t testing.TB, person string) gocv.Mat {
	photo := photos(t, "gt_db/"+person+"/01.jpg", 1)[0]
	box := check.Value(withYuNet(t).Find(photo))[0].Box
	side := min(2*box.Dx(), photo.Rows())
	square := image.Rect(0, 0, side, side).Add(middle(box)).Sub(image.Pt(side/2, side/2))
	corner := image.Pt(min(max(square.Min.X, 0), photo.Cols()-side), min(max(square.Min.Y, 0), photo.Rows()-side))
	return check.Closing(t, photo.Region(square.Add(corner.Sub(square.Min))))
}

func middle(box image.Rectangle) image.Point { return box.Min.Add(box.Max).Div(2) }

// An actor is a portrait placed in a scene, which must hold it whole.
type actor struct {
	portrait   gocv.Mat
	x, y, face int // the face's middle and width
}

func (a actor) at(box image.Rectangle) bool {
	return image.Pt(a.x, a.y).In(box.Inset(box.Dx() / 4))
}

// scene puts actors before a grey wall, the last in front.
func scene(t testing.TB, width, height int, actors ...actor) gocv.Mat {
	img := check.Closing(t, gocv.NewMatWithSizeFromScalar(gocv.NewScalar(120, 120, 120, 0),
		height, width, gocv.MatTypeCV8UC3))
	for _, a := range actors {
		place := img.Region(image.Rect(a.x-a.face, a.y-a.face, a.x+a.face, a.y+a.face))
		gocv.Resize(a.portrait, &place, image.Pt(2*a.face, 2*a.face), 0, 0, gocv.InterpolationArea)
		place.Close()
	}
	return img
}

// changed is what a filter makes of a picture.
func changed(t testing.TB, img gocv.Mat, filter func(*gocv.Mat)) gocv.Mat {
	result := img.Clone()
	filter(&result)
	return check.Closing(t, result)
}
