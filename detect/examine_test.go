package detect

import (
	"image"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gocv.io/x/gocv"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func TestMaskedAndTightlyFramedFacesAreFoundWithoutAFlaw(t *testing.T) {
	d := withYuNet(t)
	all := photos(t, "mfr2/*/*", 2)
	missed := 0
	for _, photo := range all {
		if faces := check.Value(d.Find(photo)); len(faces) == 0 || faces[0].Flaw != "" {
			missed++
		}
	}
	if missed > len(all)/20 {
		t.Errorf("%d of %d photos give no face that can be recognised", missed, len(all))
	}
}

func TestAMaskedFaceBelowAnotherIsNoPrint(t *testing.T) {
	behind := actor{portrait: portrait(t, "s01"), x: 320, y: 110, face: 90}
	masked := photos(t, "mfr2/BenAffleck/*", 1)
	d := withYuNet(t)
	found := 0
	for _, photo := range masked {
		front := actor{portrait: photo, x: 320, y: 330, face: 100}
		found += len(check.Value(d.Find(scene(t, 640, 480, behind, front)))) - 1
	}
	if found < len(masked)-1 {
		t.Errorf("found %d of %d faces in front", found, len(masked))
	}
}

// tint scales the blue and green channels.
func tint(img *gocv.Mat, blue, green float64) {
	pixels := check.Value(img.DataPtrUint8())
	for i := 0; i < len(pixels); i += 3 {
		pixels[i], pixels[i+1] = uint8(blue*float64(pixels[i])), uint8(green*float64(pixels[i+1]))
	}
}

// eachFrame passes on every step-th frame of a clip of 30 frames a second.
func eachFrame(t testing.TB, path string, step int, use func(frame *gocv.Mat, at time.Duration)) {
	video := check.Value(gocv.VideoCaptureFile(path))
	defer video.Close()
	frame := check.Closing(t, gocv.NewMat())
	for n := 0; video.Read(&frame); n += step {
		use(&frame, time.Duration(n)*time.Second/30)
		video.Grab(step - 1)
	}
}

func TestASkullOnAHoodieIsNoFaceInWarmLight(t *testing.T) {
	d := withYuNet(t)
	chest := image.Rect(0, 230, 640, 480)
	for _, clip := range check.Value(filepath.Glob(fixture.Data(t, "data", "clips", "person-a") + "/*")) {
		for _, light := range [][2]float64{{0.55, 0.76}, {0.34, 0.65}} { // 3,500 K and 2,700 K
			tracker := NewTracker(d, Zone{})
			eachFrame(t, clip, 4, func(frame *gocv.Mat, at time.Duration) {
				tint(frame, light[0], light[1])
				tracks := check.Value(tracker.Update(*frame, at))
				if slices.ContainsFunc(tracks, func(track Track) bool { return middle(track.Box).In(chest) }) {
					t.Errorf("%s in light %v: a face on the chest at %v", filepath.Base(clip), light, at)
				}
			})
		}
	}
}

func TestAMaskedVisitorKeepsOneTrack(t *testing.T) {
	d := withYuNet(t)
	for i, photo := range photos(t, "mfr2/BenAffleck/*", 1) {
		tracker := NewTracker(d, Zone{})
		for frame := range 10 {
			visitor := actor{portrait: photo, x: 250 + 9*frame, y: 240, face: 70 + 4*frame}
			tracks := check.Value(tracker.Update(scene(t, 640, 480, visitor), time.Duration(frame)*tick))
			if !slices.Equal(ids(tracks), []int{1}) || tracks[0].Flaw != "" {
				t.Errorf("photo %d, frame %d: ids %v, want 1 with no flaw", i, frame, ids(tracks))
			}
		}
	}
}
