package test

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gocv.io/x/gocv"
	"gonum.org/v1/gonum/floats"

	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/detect/liveness"
	"facegate/detect/liveness/verdict"
	"facegate/detect/picture"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/recognize"
)

// A filter changes a BGR frame in place.
type filter func(img *gocv.Mat)

// tone scales the saturation, then applies a gain to red, green and blue, and moves an offset from blue to red.
func tone(saturation, red, green, blue, offset float64) filter {
	return func(img *gocv.Mat) {
		matrix := gocv.NewMatWithSize(3, 4, gocv.MatTypeCV64F)
		defer matrix.Close()
		for to, gain := range []float64{blue, green, red} {
			row := []float64{0.114, 0.587, 0.299}
			floats.Scale(1-saturation, row)
			row[to] += saturation
			for from, weight := range row {
				matrix.SetDoubleAt(to, from, gain*weight)
			}
			matrix.SetDoubleAt(to, 3, offset*float64(to-1))
		}
		gocv.Transform(*img, img, matrix)
	}
}

// roundRim blacks out all but an ellipse, as a fisheye lens does.
func roundRim(img *gocv.Mat) {
	pixels := check.Value(img.DataPtrUint8())
	width, height := img.Cols(), img.Rows()
	for y := range height {
		lit := 0.55 * math.Sqrt(1-math.Pow((float64(y)/float64(height)-0.5)/0.58, 2))
		black := 3 * max(0, int((0.5-lit)*float64(width)))
		row := pixels[3*width*y:][:3*width]
		clear(row[:black])
		clear(row[len(row)-black:])
	}
}

var conditions = []struct {
	name     string
	filter   filter
	infrared bool
	// liveShare is the least share of live visits that must be granted.
	liveShare float64
}{
	{name: "As filmed", filter: func(*gocv.Mat) {}, liveShare: 1},
	{name: "Warm, 3500 K", filter: tone(1, 1, 0.76, 0.55, 0), liveShare: 1},
	{name: "Cold", filter: tone(1, 0.65, 0.85, 1, 0), liveShare: 1},
	{name: "Green", filter: tone(1, 0.75, 1, 0.75, 0), liveShare: 1},
	{name: "Orange haze", filter: tone(1, 1, 1, 1, 30), liveShare: 1},
	{name: "Half saturation", filter: tone(0.5, 1, 1, 1, 0), liveShare: 0.9},
	{name: "Double saturation", filter: tone(2, 1, 1, 1, 0), liveShare: 0.9},
	{name: "Exposure x 0.3", filter: tone(1, 0.3, 0.3, 0.3, 0), liveShare: 0.9},
	{name: "Exposure x 1.5", filter: tone(1, 1.5, 1.5, 1.5, 0), liveShare: 0.9},
	{name: "Fisheye rim", filter: roundRim, liveShare: 0.9},
	{name: "Infrared, grey", filter: tone(0, 1, 1, 1, 0), infrared: true},
	{name: "Infrared, pink and clipped", filter: tone(0, 2, 0.8, 1.4, 0), infrared: true},
}

// A recording is a face's JPEG frames, ten to a second.
type recording [][]byte

func recordingOf(t *testing.T, dir string) (frames recording) {
	for _, path := range glob(t, dir, "*.jpg") {
		frames = append(frames, read(t, path))
	}
	return frames
}

// A shot is a frame's liveness check, which is made when it is first asked for.
type shot func() (box image.Rectangle, result verdict.Result)

// alwaysRecognised takes every face for a resident: the worst case for an attack.
type alwaysRecognised struct{ result verdict.Result }

func (alwaysRecognised) Compare(int) recognize.Match   { return recognize.Match{Score: 9, Margin: 9} }
func (alwaysRecognised) Threshold(float64) float64     { return 0 }
func (alwaysRecognised) Person(int) event.Person       { return event.Person{ID: "id"} }
func (alwaysRecognised) Refusal(int) string            { return "" }
func (alwaysRecognised) Fresh() bool                   { return true }
func (a alwaysRecognised) Liveness(int) verdict.Result { return a.result }

// lastEvent plays one visit at a door that has seen no other.
func lastEvent(shots []shot) (last event.Event) {
	camera := visit.NewDoor(visit.DefaultConfig()).NewCamera()
	for i, shot := range shots {
		box, result := shot()
		if box.Empty() {
			continue
		}
		faces := []visit.Observation{{Box: box, Embedding: recognize.Embedding{1}}}
		for _, last = range camera.Observe(time.Duration(i)*time.Second/10, faces, alwaysRecognised{result}).Events {
		}
		if last.Granted || result.Obstacle == verdict.NoColour && i >= 3 {
			break
		}
	}
	for _, last = range camera.Close(time.Minute).Events {
	}
	return last
}

// onTablet shows a frame, reduced, within a drawn bezel. It has none of a real screen's glare or colour.
func onTablet(img *gocv.Mat) {
	screen := image.Rect(110, 70, 530, 385)
	shown := img.Clone()
	defer shown.Close()
	gocv.Flip(shown, img, 0)
	gocv.Rectangle(img, screen.Inset(-14), color.RGBA{R: 24, G: 24, B: 28}, -1)
	place := img.Region(screen)
	defer place.Close()
	gocv.Resize(shown, &place, screen.Size(), 0, 0, gocv.InterpolationArea)
}

// The table that this logs is the one in docs/security.md.
func TestAttacksByCondition(t *testing.T) {
	t.Parallel()
	detector := check.Value(detect.Open(onnxDir(t)))
	defer detector.Close()
	checker := check.Value(liveness.Open(onnxDir(t)))
	data := fixture.Data(t, "data")

	var prints, live, clips []recording
	for _, dir := range glob(t, data, "nuaa/print/*") {
		prints = append(prints, recordingOf(t, dir))
	}
	for _, dir := range glob(t, data, "nuaa/live/*") {
		live = append(live, recordingOf(t, dir)[:20])
	}
	live = slices.AppendSeq(live, slices.Chunk(recordingOf(t, filepath.Join(data, "replay", "live")), 20))
	for _, path := range glob(t, data, "clips/*/*.mkv") {
		clips = append(clips, fixture.ClipFrames(t, path, cameraRate)[:15])
	}
	screen := recordingOf(t, filepath.Join(data, "replay", "screen"))

	// count plays every 2 s of each recording, or all of a shorter one, and counts the visits by their last event.
	count := func(recordings []recording, filters ...filter) (granted, unchecked, visits int) {
		for _, frames := range recordings {
			shots := make([]shot, len(frames))
			for i, jpeg := range frames {
				shots[i] = sync.OnceValues(func() (image.Rectangle, verdict.Result) {
					img := check.Value(picture.Decode(jpeg))
					defer img.Close()
					for _, apply := range filters {
						apply(&img)
					}
					face, err := detect.Dominant(check.Value(detector.Find(img)), picture.Bounds(img))
					if err != nil {
						return image.Rectangle{}, verdict.Result{}
					}
					return face.Box, checker.Assess(img, face.Box)
				})
			}
			for start := range max(1, len(shots)-19) {
				visits++
				switch e := lastEvent(shots[start:min(start+20, len(shots))]); {
				case e.Granted:
					granted++
				case e.Type == event.Known:
					unchecked++
				}
			}
		}
		return granted, unchecked, visits
	}

	var table strings.Builder
	for _, c := range conditions {
		fmt.Fprintf(&table, "\n| %s |", c.name)
		for _, kind := range []struct {
			name       string
			recordings []recording
			filters    []filter
		}{
			{name: "print", recordings: prints},
			{name: "television", recordings: []recording{screen[:40], screen[40:]}},
			{name: "tablet", recordings: live[len(live)-3:], filters: []filter{onTablet}},
			{name: "live", recordings: slices.Concat(live, clips)},
		} {
			granted, unchecked, visits := count(kind.recordings, append(kind.filters, c.filter)...)
			fmt.Fprintf(&table, " %d of %d", granted, visits)
			if unchecked > 0 {
				fmt.Fprintf(&table, ", %d unchecked", unchecked)
			}
			table.WriteString(" |")
			if kind.name == "live" && float64(granted) < c.liveShare*float64(visits) ||
				kind.name != "live" && granted > 0 || c.infrared && unchecked < visits {
				t.Errorf("%s, %s: of %d, %d granted and %d unchecked", c.name, kind.name, visits, granted, unchecked)
			}
		}
	}
	t.Log(table.String())
}
