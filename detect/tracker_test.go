package detect

import (
	"slices"
	"testing"
	"time"

	"gocv.io/x/gocv"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// countingFinder counts the scans of another.
type countingFinder struct {
	finder
	scans int
}

func (c *countingFinder) scan(picture *pyramid, side int) ([]detection, error) {
	c.scans++
	return c.finder.scan(picture, side)
}

func ids(tracks []Track) (list []int) {
	for _, track := range tracks {
		list = append(list, track.ID)
	}
	return list
}

func TestAClipIsOneTrack(t *testing.T) {
	withEachFinder(t, func(t *testing.T, d *Detector) {
		// One wears a skull on his jumper, and both move their hands before their faces.
		for _, clip := range []string{"person-a/help.mkv", "person-e/want.mkv"} {
			video := check.Value(gocv.VideoCaptureFile(fixture.Data(t, "data", "clips", clip)))
			frame := gocv.NewMat()
			tracker := NewTracker(d, Zone{})
			var frames int
			var seen []int
			for ; video.Read(&frame); frames++ {
				seen = append(seen, ids(check.Value(tracker.Update(frame, time.Duration(frames)*tick)))...)
				video.Grab(2)
			}
			video.Close()
			frame.Close()
			if len(seen) <= frames/2 || slices.Max(seen) != 1 {
				t.Errorf("%s: ids %v in %d frames", clip, seen, frames)
			}
		}
	})
}

func TestAStillSceneIsNotScannedAgain(t *testing.T) {
	d := withYuNet(t)
	visitor := actor{portrait(t, "s01"), 300, 200, 60}
	counter := &countingFinder{finder: d.finder}
	d.finder = counter
	tracker := NewTracker(d, Zone{})
	var at time.Duration
	for _, c := range []struct {
		actors []actor
		want   []int
	}{{nil, nil}, {[]actor{visitor}, []int{1}}, {nil, nil}} {
		var takes [3]gocv.Mat
		for i := range takes {
			takes[i] = changed(t, scene(t, 640, 480, c.actors...), func(m *gocv.Mat) { addNoise(m, 4, uint64(i)) })
		}
		counter.scans = 0
		for frame := range 60 {
			at += tick
			if got := ids(check.Value(tracker.Update(takes[frame%len(takes)], at))); !slices.Equal(got, c.want) {
				t.Fatalf("at %v: ids %v, want %v", at, got, c.want)
			}
		}
		if counter.scans > 2+len(turns) {
			t.Errorf("until %v: %d scans, want at most one of each size and rotation", at, counter.scans)
		}
	}
}

func TestASmallFaceBesideATrackedOneIsFound(t *testing.T) {
	large, small := actor{portrait(t, "s01"), 200, 240, 180}, actor{portrait(t, "s02"), 540, 120, 38}
	tracker := NewTracker(withYuNet(t), Zone{})
	both := scene(t, 640, 480, large, small)
	tracks := check.Value(tracker.Update(scene(t, 640, 480, large), 0))
	for at := tick; at < 2*time.Second && len(tracks) == 1; at += tick {
		tracks = check.Value(tracker.Update(both, at))
	}
	if !slices.Equal(ids(tracks), []int{1, 2}) || !large.at(tracks[0].Box) || !small.at(tracks[1].Box) {
		t.Errorf("got ids %v, want the large face as 1 and the small one as 2", ids(tracks))
	}
}

func TestCrossingFacesDoNotSwapIDs(t *testing.T) {
	a, b := portrait(t, "s01"), portrait(t, "s02")
	tracker := NewTracker(withYuNet(t), Zone{})
	owners := map[int]int{}
	for frame := range 25 {
		actors := []actor{{a, 100 + 18*frame, 240, 70}, {b, 540 - 18*frame, 240, 70}}
		for _, track := range check.Value(tracker.Update(scene(t, 640, 480, actors...), time.Duration(frame)*tick)) {
			who := 0
			if actors[1].at(track.Box) { // in front
				who = 1
			}
			if owner, seen := owners[track.ID]; seen && owner != who {
				t.Fatalf("frame %d: id %d passed to the other person", frame, track.ID)
			}
			owners[track.ID] = who
		}
	}
	if len(owners) < 2 || len(owners) > 6 {
		t.Errorf("ids and their owners: %v", owners)
	}
}

func TestOnlyFacesInTheZoneCount(t *testing.T) {
	outside, inside := actor{portrait(t, "s01"), 200, 240, 100}, actor{portrait(t, "s02"), 480, 240, 80}
	tracks := check.Value(NewTracker(withYuNet(t),
		Zone{Left: 0.35, Right: 1, Bottom: 1}).Update(scene(t, 640, 480, outside, inside), 0))
	if len(tracks) != 1 || !inside.at(tracks[0].Box) {
		t.Errorf("got %d faces, want only the one inside", len(tracks))
	}
}

func TestZoneValidate(t *testing.T) {
	for zone, valid := range map[Zone]bool{
		{}: true, WholeFrame: true, {0.2, 0.1, 0.8, 0.9}: true,
		{Left: 0.2}: false, {0.8, 0, 0.2, 1}: false, {0, 0, 640, 480}: false, {0, -0.1, 1, 1}: false,
	} {
		if err := zone.Validate(); (err == nil) != valid {
			t.Errorf("%+v: %v", zone, err)
		}
	}
}

func BenchmarkUpdate(b *testing.B) {
	var frames []gocv.Mat
	eachFrame(b, fixture.Data(b, "data", "clips", "person-a", "help.mkv"), 3, func(frame *gocv.Mat, _ time.Duration) {
		frames = append(frames, check.Closing(b, frame.Clone()))
	})
	tracker := NewTracker(withYuNet(b), Zone{})
	for n := 0; b.Loop(); n++ {
		check.Value(tracker.Update(frames[n%len(frames)], time.Duration(n)*tick))
	}
}
