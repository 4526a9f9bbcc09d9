package detect

import (
	"errors"
	"image"
	"math"
	"testing"
	"time"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/opencv"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func turnedBack(t *testing.T, img gocv.Mat, clockwise int) gocv.Mat {
	return changed(t, img, func(m *gocv.Mat) { opencv.Rotate(*m, m, (360-clockwise)%360) })
}

// watch shows a tracker one frame for three seconds, and returns the last tracks.
func watch(tracker *Tracker, frame gocv.Mat) (tracks []Track) {
	for at := time.Duration(0); at < 3*time.Second; at += 3 * tick {
		tracks = check.Value(tracker.Update(frame, at))
	}
	return tracks
}

func TestATurnedPhotoOrCameraIsNoticed(t *testing.T) {
	d := openIn(t, fixture.Models(t))
	upright := check.Closing(t, check.Value(picture.Read(fixture.Resident.Photo(t))))
	want := check.Value(d.Find(upright))[0]
	for _, rotation := range []int{0, 90, 180, 270} {
		img := turnedBack(t, upright, rotation)
		tracker := NewTracker(d, Zone{})
		watch(tracker, img)
		if f := tracker.Framing(); f.Rotation != rotation || f.Faces < 2 || f.TooSmall {
			t.Errorf("a camera that needs %d degrees: %+v", rotation, f)
		}
		faces, got, err := d.FindUpright(&img)
		if err != nil || got != rotation || faces[0].Box != want.Box || picture.Bounds(img) != picture.Bounds(upright) {
			t.Errorf("a photo that needs %d degrees: got %d, %v", rotation, got, err)
		}
	}
}

func TestAMaskedPhotoIsSeldomTurnedWrongly(t *testing.T) {
	d := withYuNet(t)
	var wrong, refused, all int
	for _, photo := range photos(t, "mfr2/*/*", 7) {
		for _, rotation := range []int{0, 90, 180} {
			img := check.Closing(t, photo.Clone())
			opencv.Rotate(img, &img, (360-rotation)%360)
			faces, got, err := d.FindUpright(&img)
			all++
			if errors.Is(err, ErrWhichWayUp) || len(faces) == 0 {
				refused++
			} else if got != rotation {
				wrong++
			}
		}
	}
	if wrong > all/50 || refused > all/8 {
		t.Errorf("of %d photos, %d are turned wrongly and %d refused", all, wrong, refused)
	}
}

func TestACameraThatSeesOnlySmallFacesIsNoticed(t *testing.T) {
	d := withYuNet(t)
	for width, want := range map[int]bool{0: false, 28: true, 80: false} {
		frame := scene(t, 640, 480)
		if width > 0 {
			frame = scene(t, 640, 480, actor{portrait: portrait(t, "s01"), x: 300, y: 200, face: width})
		}
		tracker := NewTracker(d, Zone{})
		watch(tracker, frame)
		if f := tracker.Framing(); f.TooSmall != want || f.Rotation != 0 || (f.Faces > 0) != (width > 0) {
			t.Errorf("a face of %d pixels: %+v", width, f)
		}
	}
}

func TestASqueezedPictureIsCorrectedAndASquareOneIsNot(t *testing.T) {
	d := withYuNet(t)
	people := photos(t, "gt_db/*/02.jpg", 2)
	for _, c := range []struct{ view, frame image.Point }{
		{view: image.Pt(640, 480), frame: image.Pt(640, 480)},
		{view: image.Pt(854, 480), frame: image.Pt(854, 480)},
		{view: image.Pt(854, 480), frame: image.Pt(640, 480)},
		{view: image.Pt(854, 480), frame: image.Pt(704, 576)},
		{view: image.Pt(640, 480), frame: image.Pt(640, 360)},
	} {
		want := float64(c.view.X*c.frame.Y) / float64(c.view.Y*c.frame.X)
		var errs []float64
		var likeness float32
		for _, photo := range people {
			view := scene(t, c.view.X, c.view.Y)
			place := check.Closing(t, view.Region(picture.Bounds(photo)))
			photo.CopyTo(&place)
			tracker := NewTracker(d, Zone{})
			tracks := watch(tracker, changed(t, view, func(m *gocv.Mat) {
				gocv.Resize(*m, m, c.frame, 0, 0, gocv.InterpolationArea)
			}))
			likeness += correlation(t, check.Value(d.Find(photo))[0], tracks[0].Face) / float32(len(people))
			if e := math.Log(tracker.Framing().PixelAspect / want); math.Abs(e) > 0.15 {
				errs = append(errs, e)
			}
		}
		if len(errs) > len(people)/6 || likeness < 0.95 {
			t.Errorf("%+v: from one visitor each, errors of %.2f; crops correlate %.3f", c, errs, likeness)
		}
	}
}
