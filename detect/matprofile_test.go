//go:build matprofile

package detect

import (
	"testing"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/testkit/check"
)

func TestEveryMatIsClosed(t *testing.T) {
	before := gocv.MatProfile.Count()
	withEachFinder(t, func(t *testing.T, d *Detector) {
		for _, photo := range append(photos(t, "gt_db/s01/*", 5), scene(t, 4000, 3000)) {
			jpeg := check.Value(picture.JPEG(photo, 500))
			check.Closing(t, check.Value(picture.Decode(jpeg)))
			if _, err := picture.Decode(append(jpeg[:200:200],
				"\xff\xda\x00\x00\x00\x00\x00\x00\xff\xd9"...)); err == nil {
				t.Error("decoded a damaged picture")
			}
			check.Value(NewTracker(d, Zone{}).Update(photo, 0))
			check.Value(d.Find(photo))
		}
	})
	if left := gocv.MatProfile.Count() - before; left != 0 {
		t.Errorf("%d Mats are left open", left)
	}
}
