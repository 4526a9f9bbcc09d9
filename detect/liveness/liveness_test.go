package liveness_test

import (
	"image"
	"path/filepath"
	"testing"

	"gocv.io/x/gocv"

	"facegate/detect"
	"facegate/detect/liveness"
	"facegate/detect/picture"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func open(t testing.TB, models string) (*detect.Detector, *liveness.Checker) {
	detector := check.Value(detect.Open(models))
	t.Cleanup(detector.Close)
	checker := check.Value(liveness.Open(models))
	t.Cleanup(checker.Close)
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
					if live, _ := checker.Check(photo, found[0].Box); live > liveness.Threshold {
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

func TestUncheckedWhereItCannotBeTrusted(t *testing.T) {
	detector, checker := open(t, fixture.Data(t, "models"))
	photo := check.Closing(t, check.Value(picture.Read(fixture.Data(t, "data", "gt_db", "s01", "01.jpg"))))
	box := check.Value(detector.Find(photo))[0].Box
	grey := check.Closing(t, photo.Clone())
	pink := check.Closing(t, photo.Clone())
	greyPixels := check.Value(grey.DataPtrUint8())
	pinkPixels := check.Value(pink.DataPtrUint8())
	for i := 0; i < len(greyPixels); i += 3 {
		v := greyPixels[i+1]
		copy(greyPixels[i:], []byte{v, v, v})
		copy(pinkPixels[i:], []byte{v, v - v/4, v})
	}
	for name, c := range map[string]struct {
		img     gocv.Mat
		box     image.Rectangle
		checked bool
	}{
		"colour":        {img: photo, box: box, checked: true},
		"over the edge": {img: photo, box: box.Sub(box.Min.Add(box.Max).Div(2)), checked: true},
		"outside":       {img: photo, box: box.Add(image.Pt(900, 0))},
		"no picture":    {box: box},
		"grey":          {img: grey, box: box},
		"grey and pink": {img: pink, box: box},
	} {
		if live, checked := checker.Check(c.img, c.box); checked != c.checked || !checked && live != 0 {
			t.Errorf("%s: got %v, %v", name, live, checked)
		}
	}
	_, absent := open(t, t.TempDir())
	if _, checked := absent.Check(photo, box); checked {
		t.Error("checked with no networks")
	}
}
