package detect

import (
	"image"
	"testing"

	"gocv.io/x/gocv"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func livenessIn(t *testing.T, models string) *Liveness {
	l := check.Value(OpenLiveness(models))
	t.Cleanup(l.Close)
	return l
}

func TestPrintsFailAndLiveFacesPass(t *testing.T) {
	l := livenessIn(t, fixture.Data(t, "models"))
	withEachFinder(t, func(t *testing.T, d *Detector) {
		passed := func(pattern string) float64 {
			var faces, live float64
			for _, photo := range photos(t, pattern, 4) {
				if found := check.Value(d.Find(photo)); len(found) > 0 {
					faces++
					if chance, checked := l.Check(photo, found[0].Box); checked && chance > LiveThreshold {
						live++
					}
				}
			}
			return live / faces
		}
		if prints, live := passed("nuaa/print/*/*"), passed("nuaa/live/*/*"); prints != 0 || !(live >= 0.9) {
			t.Errorf("passed %.0f%% of prints and %.0f%% of live faces", 100*prints, 100*live)
		}
	})
}

func TestLivenessIsUncheckedWhereItCannotBeTrusted(t *testing.T) {
	l, photo := livenessIn(t, fixture.Data(t, "models")), photos(t, "gt_db/s01/01.jpg", 1)[0]
	box := check.Value(withYuNet(t).Find(photo))[0].Box
	tinted := changed(t, photo, func(img *gocv.Mat) {
		toGrey(img)
		pixels := check.Value(img.DataPtrUint8())
		for green := 1; green < len(pixels); green += 3 {
			pixels[green] -= pixels[green] / 4
		}
	})
	for name, c := range map[string]struct {
		img     gocv.Mat
		box     image.Rectangle
		checked bool
	}{
		"colour":        {photo, box, true},
		"over the edge": {photo, box.Sub(middle(box)), true},
		"outside":       {photo, box.Add(image.Pt(900, 0)), false},
		"no picture":    {gocv.Mat{}, box, false},
		"grey":          {changed(t, photo, toGrey), box, false},
		"grey and pink": {tinted, box, false},
	} {
		if live, checked := l.Check(c.img, c.box); checked != c.checked || !checked && live != 0 {
			t.Errorf("%s: got %v, %v", name, live, checked)
		}
	}
	if _, checked := livenessIn(t, t.TempDir()).Check(photo, box); checked {
		t.Error("checked with no networks")
	}
}
