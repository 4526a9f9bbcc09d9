package liveness_test

import (
	"image"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gocv.io/x/gocv"

	"facegate/detect"
	"facegate/detect/liveness"
	"facegate/detect/liveness/verdict"
	"facegate/detect/picture"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func open(t testing.TB, models string) (*detect.Detector, *liveness.Checker) {
	detector := check.Value(detect.Open(models))
	t.Cleanup(detector.Close)
	checker := check.Value(liveness.Open(models))
	return detector, checker
}

func TestPrintsFailAndLiveFacesPass(t *testing.T) {
	yunet, checker := open(t, fixture.Data(t, "models"))
	cascade, _ := open(t, t.TempDir())
	for name, detector := range map[string]*detect.Detector{"YuNet": yunet, "cascade": cascade} {
		passed := func(kind string) float64 {
			var faces, passes float64
			files := check.Value(filepath.Glob(filepath.Join(fixture.Data(t, "data", "nuaa", kind), "*", "*")))
			for i := 0; i < len(files); i += 4 {
				photo := check.Closing(t, check.Value(picture.Read(files[i])))
				if found := check.Value(detector.Find(photo)); len(found) > 0 {
					faces++
					if checker.Assess(photo, found[0].Box).Passed() {
						passes++
					}
				}
			}
			return passes / faces
		}
		if prints, live := passed("print"), passed("live"); prints != 0 || !(live >= 0.9) {
			t.Errorf("%s: passed %.0f%% of prints and %.0f%% of live faces", name, 100*prints, 100*live)
		}
	}
}

// toned is a copy of a photo with each pixel mapped.
func toned(t *testing.T, photo gocv.Mat, tone func(b, g, r float64) [3]float64) gocv.Mat {
	img := check.Closing(t, photo.Clone())
	for bgr := range slices.Chunk(check.Value(img.DataPtrUint8()), 3) {
		for i, v := range tone(float64(bgr[0]), float64(bgr[1]), float64(bgr[2])) {
			bgr[i] = byte(min(v, 255))
		}
	}
	return img
}

func TestInfraredOfAnyTintIsUnchecked(t *testing.T) {
	photo := check.Closing(t, check.Value(picture.Read(fixture.Resident.Photo(t))))
	if got := liveness.ColourObstacle(photo); got != verdict.None {
		t.Errorf("a colour photo has obstacle %v", got)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		var gains, gammas [3]float64
		for i := range gains {
			gains[i] = 0.6 + 1.2*random.Float64()
			gammas[i] = 0.8 + 0.4*random.Float64()
		}
		var curves [256][3]float64
		for v := range curves {
			for i := range gains {
				curves[v][i] = 255 * gains[i] * math.Pow(float64(v)/255, gammas[i])
			}
		}
		tinted := toned(t, photo, func(_, g, _ float64) [3]float64 { return curves[int(g)] })
		compressed := check.Closing(t, check.Value(picture.Decode(check.Value(picture.JPEG(tinted, 0)))))
		if got := liveness.ColourObstacle(compressed); got != verdict.NoColour {
			t.Errorf("gains %.2f, gammas %.2f: obstacle %v", gains, gammas, got)
		}
	}
}

func TestObstaclesAreNamed(t *testing.T) {
	detector, checker := open(t, fixture.Data(t, "models"))
	photo := check.Closing(t, check.Value(picture.Read(fixture.Data(t, "data", "gt_db", "s01", "01.jpg"))))
	box := check.Value(detector.Find(photo))[0].Box
	dimmed := func(gain float64) gocv.Mat {
		return toned(t, photo, func(b, g, r float64) [3]float64 { return [3]float64{gain * b, gain * g, gain * r} })
	}
	backlit := check.Closing(t, photo.Clone())
	shadow := check.Closing(t, backlit.Region(box))
	shadow.MultiplyFloat(0.08)
	sliver := check.Closing(t, photo.Region(image.Rect(0, 0, 600, 1)))
	for name, c := range map[string]struct {
		img  gocv.Mat
		box  image.Rectangle
		want verdict.Obstacle
	}{
		"colour":        {img: photo, box: box},
		"dim":           {img: dimmed(0.3), box: box},
		"over the edge": {img: photo, box: box.Sub(box.Min.Add(box.Max).Div(2))},
		"one pixel":     {img: photo, box: image.Rect(9, 9, 10, 10)},
		"very dim":      {img: dimmed(0.04), box: box, want: verdict.TooDark},
		"backlit":       {img: backlit, box: box, want: verdict.TooDark},
		"black":         {img: dimmed(0), box: box, want: verdict.NoColour},
		"one row":       {img: sliver, box: image.Rect(0, 0, 9, 1), want: verdict.NoColour},
		"outside":       {img: photo, box: box.Add(image.Pt(900, 0)), want: verdict.Unavailable},
		"no picture":    {box: box, want: verdict.Unavailable},
	} {
		if got := checker.Assess(c.img, c.box); got.Obstacle != c.want || c.want != verdict.None && got.Live != 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	_, absent := open(t, t.TempDir())
	if got := absent.Assess(photo, box); got.Obstacle != verdict.Unavailable {
		t.Errorf("with no networks: %+v", got)
	}
}

// Shelves have dark straight edges on all sides of a face, and a studio has no colour but the skin.
func TestLiveFacesPassBeforeAwkwardBackgrounds(t *testing.T) {
	detector, checker := open(t, fixture.Data(t, "models"))
	for _, pattern := range []string{"gt_db/*/08.jpg", "london/*0_0*.jpg"} {
		files := check.Value(filepath.Glob(filepath.Join(fixture.Data(t, "data"), pattern)))
		passed := 0
		for _, file := range files {
			photo := check.Closing(t, check.Value(picture.Read(file)))
			if checker.Assess(photo, check.Value(detector.Find(photo))[0].Box).Passed() {
				passed++
			}
		}
		if len(files) == 0 || float64(passed) < 0.9*float64(len(files)) {
			t.Errorf("%s: %d of %d passed", pattern, passed, len(files))
		}
	}
}
