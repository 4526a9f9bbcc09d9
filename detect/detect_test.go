package detect

import (
	"errors"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/testkit/check"
	"facegate/models/pinned"
)

func TestFindSeesOneSoundFaceInEachPortrait(t *testing.T) {
	withEachFinder(t, func(t *testing.T, d *Detector) {
		for i, photo := range photos(t, "gt_db/*/*", 19) {
			if faces := check.Value(d.Find(photo)); len(faces) != 1 || faces[0].Flaw != "" {
				t.Errorf("photo %d: got %d faces, want one with no flaw", i, len(faces))
			}
		}
	})
}

// aligned is the middle of a face as recognition sees it.
func aligned(f Face) gocv.Mat { return check.Value(gocv.ImageGrayToMatGray(innerFace(f.Crop))) }

func correlation(t *testing.T, a, b Face) float32 {
	result := check.Closing(t, gocv.NewMat())
	gocv.MatchTemplate(check.Closing(t, aligned(a)), check.Closing(t, aligned(b)),
		&result, gocv.TmCcoeffNormed, check.Closing(t, gocv.NewMat()))
	return result.GetFloatAt(0, 0)
}

func TestCropsAlignWhateverTheSizeTiltAndFinder(t *testing.T) {
	photo := photos(t, "gt_db/s03/01.jpg", 1)[0]
	want := check.Value(withYuNet(t).Find(photo))[0]
	withEachFinder(t, func(t *testing.T, d *Detector) {
		for _, c := range []struct{ zoom, degrees float64 }{{1, 0}, {0.5, 0}, {6.3, 0}, {1, 20}, {2.5, -20}} {
			faces := check.Value(d.Find(changed(t, photo, func(img *gocv.Mat) {
				gocv.WarpAffine(*img, img, check.Closing(t, gocv.GetRotationMatrix2D(middle(want.Box), c.degrees, 1)),
					image.Pt(640, 480))
				gocv.Resize(*img, img, image.Point{}, c.zoom, c.zoom, gocv.InterpolationLinear)
			})))
			if len(faces) != 1 {
				t.Fatalf("%+v: %d faces", c, len(faces))
			}
			if got := correlation(t, want, faces[0]); got < 0.93 {
				t.Errorf("%+v: the aligned face correlates %.3f with the original's", c, got)
			}
			if crop := faces[0].Crop; crop.Pose().Scale() > 2.7 || !cover(crop.Pose(), -8, 72).In(crop.Image.Rect) {
				t.Errorf("%+v: a crop of %v at scale %.1f, want a margin and no needless detail",
					c, crop.Image.Rect, crop.Pose().Scale())
			}
		}
	})
}

func TestFindSeesSmallAndLargeFacesTogether(t *testing.T) {
	d, a, b := withYuNet(t), portrait(t, "s01"), portrait(t, "s02")
	for _, c := range []struct {
		width, height int
		actors        []actor
	}{
		{640, 480, []actor{{a, 220, 240, 200}, {b, 540, 120, 48}}},
		{1920, 1080, []actor{{a, 600, 540, 500}, {b, 1600, 300, 56}}},
		{4000, 3000, []actor{{a, 1500, 1500, 1400}, {b, 3500, 400, 100}}},
		{4000, 3000, []actor{{b, 3000, 2000, 50}}},
	} {
		faces := check.Value(d.Find(scene(t, c.width, c.height, c.actors...)))
		if !slices.EqualFunc(faces, c.actors, func(f Face, a actor) bool { return a.at(f.Box) && f.Flaw == "" }) {
			t.Errorf("%dx%d: got %d faces, want %d sound ones, largest first", c.width,
				c.height, len(faces), len(c.actors))
		}
	}
}

func TestAFaceOverTheEdgeHasItsBoxInside(t *testing.T) {
	d, photo := withYuNet(t), photos(t, "gt_db/s03/01.jpg", 1)[0]
	box := check.Value(d.Find(photo))[0].Box
	part := check.Closing(t, photo.Region(image.Rectangle{box.Min.Add(box.Size().Div(8)), image.Pt(640, 480)}))
	if faces := check.Value(d.Find(part)); len(faces) != 1 || !faces[0].Box.In(picture.Bounds(part)) {
		t.Errorf("got %d faces, want one inside the picture", len(faces))
	}
}

func TestOddPicturesDoNotAbort(t *testing.T) {
	withEachFinder(t, func(t *testing.T, d *Detector) {
		tracker := NewTracker(d, Zone{Left: 0.5, Top: 0.5, Right: 0.51, Bottom: 0.51})
		for _, size := range []image.Point{{1, 1}, {2, 3}, {40000, 1}, {3, 40000}, {641, 479}} {
			img := scene(t, size.X, size.Y)
			faces, tracks := check.Value(d.Find(img)), check.Value(tracker.Update(img, 0))
			if len(faces)+len(tracks) > 0 {
				t.Errorf("a face in a blank %v", size)
			}
		}
		for _, img := range []gocv.Mat{{}, check.Closing(t, gocv.NewMat()),
			check.Closing(t, gocv.Zeros(9, 9, gocv.MatTypeCV32F))} {
			if _, err := d.Find(img); err == nil {
				t.Error("searched what is no BGR picture")
			}
		}
	})
}

func TestADamagedModelIsAnErrorAndNoFallback(t *testing.T) {
	dir := t.TempDir()
	for _, file := range pinned.All {
		check.Value(0, os.WriteFile(filepath.Join(dir, file.Name), []byte("<html>"), 0o600))
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v, want it called damaged", err)
	}
}

func TestDominant(t *testing.T) {
	box := func(x, y, side int) Face { return Face{Box: image.Rect(x-side/2, y-side/2, x+side/2, y+side/2)} }
	for name, c := range map[string]struct {
		faces []Face
		want  error // nil: the first face
	}{
		"nobody":                         {nil, ErrNoFace},
		"alone in a corner":              {[]Face{box(50, 50, 40)}, nil},
		"a passer-by":                    {[]Face{box(450, 500, 300), box(700, 400, 100)}, nil},
		"a neighbour at the edge":        {[]Face{box(500, 500, 200), box(900, 500, 200)}, nil},
		"a couple":                       {[]Face{box(380, 500, 220), box(650, 500, 200)}, ErrAmbiguous},
		"small in the middle, large not": {[]Face{box(500, 500, 100), box(900, 100, 200)}, ErrAmbiguous},
	} {
		reversed := slices.Clone(c.faces)
		slices.Reverse(reversed)
		for _, faces := range [][]Face{c.faces, reversed} {
			got, err := Dominant(faces, image.Rect(0, 0, 1000, 1000))
			if !errors.Is(err, c.want) || err == nil && got.Box != c.faces[0].Box {
				t.Errorf("%s: got %v, %v", name, got.Box, err)
			}
		}
	}
}

func BenchmarkFind(b *testing.B) {
	d, photo := withYuNet(b), photos(b, "gt_db/s01/01.jpg", 1)[0]
	for name, zoom := range map[string]float64{"640x480": 1, "12MP": 6.25, "48MP": 12.5} {
		img := changed(b, photo, func(img *gocv.Mat) {
			gocv.Resize(*img, img, image.Point{}, zoom, zoom, gocv.InterpolationLinear)
		})
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check.Value(d.Find(img))
			}
		})
	}
}
