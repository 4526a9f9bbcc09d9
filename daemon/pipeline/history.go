package pipeline

import (
	"hash/maphash"
	"image"
	"math"
	"slices"
	"time"

	"gocv.io/x/gocv"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A hung camera repeats its last picture, exactly or through an encoder. Differences are mean absolute ones,
// as a share of the face's contrast. A person who holds still changes by 0.04 or more in a tenth of a second.
const (
	repeatDifference = 0.033
	// An encoder's key frame, and its refinements in the next frames, differ by up to encoderDifference. So do
	// sensor noise and slight movement, but those go on for more than maxRefinements frames in a row.
	encoderDifference = 0.1
	maxRefinements    = 4
	// recentFrames is how many different pictures of each face are remembered.
	recentFrames = 8
	// They are forgotten when the camera has shown no face for emptyAfter, which proves that it is not hung.
	emptyAfter = time.Second
	// A camera that starts, or is back after an outage, may be looping frames that are new only to facegate.
	// So its frames are at first remembered, and are no evidence.
	warmUp      = 800 * time.Millisecond
	outageAfter = 2 * time.Second
)

// A fixture is a face that keeps its place and its picture, but for noise and exposure, such as a poster.
const (
	fixtureCorrelation = 0.95
	fixtureAfter       = 2 * time.Second
	hiddenAfter        = time.Second
	fixtureMemory      = time.Hour
	maxFixtures        = 64
)

const patchSide = 32

// A patch is the green channel on a grid within a box.
type patch struct {
	box    image.Rectangle
	pixels [patchSide * patchSide]float64
}

// sample reads the patch's box from a frame, and reports false if the frame does not hold it.
func (p *patch) sample(frame gocv.Mat) bool {
	bgr, err := frame.DataPtrUint8()
	width := frame.Cols()
	if err != nil || frame.Channels() != 3 || p.box.Empty() || !p.box.In(image.Rect(0, 0, width, frame.Rows())) {
		return false
	}
	for y := range patchSide {
		row := bgr[3*width*(p.box.Min.Y+y*p.box.Dy()/patchSide):]
		for x := range patchSide {
			p.pixels[y*patchSide+x] = float64(row[3*(p.box.Min.X+x*p.box.Dx()/patchSide)+1])
		}
	}
	return true
}

// holds reports whether a face is about where the patch is.
func (p *patch) holds(face image.Rectangle) bool { return face.Min.Add(face.Max).Div(2).In(p.box) }

// halved averages out noise.
func (p *patch) halved() (pixels [patchSide * patchSide / 4]float64) {
	for i, v := range p.pixels {
		pixels[i/patchSide/2*patchSide/2+i%patchSide/2] += v
	}
	return pixels
}

type recentPatch struct {
	patch
	contrast float64
	// variant is the latest patch within encoderDifference, and changes counts how many in a row were new.
	variant patch
	changes int
}

func (p *patch) difference(other *patch) float64 {
	return floats.Distance(p.pixels[:], other.pixels[:], 1) / float64(len(p.pixels))
}

type stillPatch struct {
	patch
	first, last time.Duration
	returned    bool // it has been hidden, and seen again
}

func (s *stillPatch) isFixture() bool { return s.last-s.first >= fixtureAfter }

// history remembers faces' pixels, to tell those that do not show a person who is there now. Pixels are compared
// in the box in which they were first seen, so the detector's jitter does not count as movement.
type history struct {
	recent []recentPatch // oldest first
	// variants are the hashes of the latest different patches that were near a recent one, oldest first.
	variants []uint64
	stills   []stillPatch
	// lastFrame and warmUpEnd are a camera's. They stay zero for a file.
	lastFrame, warmUpEnd time.Duration
	// emptySince is the time of the first of the latest frames without a face, if empty is set.
	emptySince time.Duration
	empty      bool
	scratch    patch
}

// noteCameraFrame starts a warm-up at a camera's first frame, and at the first after an outage.
func (h *history) noteCameraFrame(at time.Duration) {
	if h.lastFrame == 0 || at-h.lastFrame >= outageAfter {
		h.warmUpEnd = at + warmUp
	}
	h.lastFrame = at
}

func (h *history) warmingUp(at time.Duration) bool { return at < h.warmUpEnd }

// startFrame forgets what is no longer needed.
func (h *history) startFrame(at time.Duration, faces int) {
	if faces == 0 && !h.empty {
		h.emptySince = at
	}
	h.empty = faces == 0
	if h.empty && at-h.emptySince >= emptyAfter {
		h.recent = nil
		h.variants = nil
	}
	if !h.empty {
		h.recent = keepLast(h.recent, recentFrames*faces)
		h.variants = keepLast(h.variants, recentFrames*faces)
	}
	h.stills = slices.DeleteFunc(h.stills, func(s stillPatch) bool {
		return at-s.last >= fixtureMemory || at-s.last >= hiddenAfter && !s.isFixture()
	})
}

func keepLast[T any](s []T, count int) []T { return slices.Delete(s, 0, max(0, len(s)-count)) }

// resample reads into scratch what a frame shows in an earlier patch's box, if that is about where a face is now.
func (h *history) resample(frame gocv.Mat, earlier *patch, face image.Rectangle) bool {
	h.scratch.box = earlier.box
	return earlier.holds(face) && h.scratch.sample(frame)
}

// repeats reports whether a face's pixels are those of a recent frame, and remembers them if not.
func (h *history) repeats(frame gocv.Mat, face image.Rectangle) bool {
	for i := range h.recent {
		earlier := &h.recent[i]
		if !h.resample(frame, &earlier.patch, face) {
			continue
		}
		difference := earlier.difference(&h.scratch)
		if difference > earlier.contrast*encoderDifference {
			continue
		}
		earlier.changes++
		nearest := min(difference, earlier.variant.difference(&h.scratch))
		if nearest <= earlier.contrast*repeatDifference || !h.addVariant() {
			earlier.changes = 0
		} else {
			earlier.variant = h.scratch
		}
		return earlier.changes <= maxRefinements
	}
	h.scratch.box = face
	if h.scratch.sample(frame) {
		contrast := math.Sqrt(stat.Variance(h.scratch.pixels[:], nil))
		h.recent = append(h.recent, recentPatch{patch: h.scratch, contrast: contrast, variant: h.scratch})
	}
	return false
}

var hashSeed = maphash.MakeSeed()

// addVariant remembers the patch in scratch, and reports whether it is new.
func (h *history) addVariant() bool {
	hash := maphash.Comparable(hashSeed, h.scratch)
	if slices.Contains(h.variants, hash) {
		return false
	}
	h.variants = append(h.variants, hash)
	return true
}

// isFixture reports whether a face is a fixture that is back in view, and notes the faces that may become one.
func (h *history) isFixture(frame gocv.Mat, face image.Rectangle, at time.Duration) bool {
	for i := range h.stills {
		still := &h.stills[i]
		if !h.resample(frame, &still.patch, face) {
			continue
		}
		before, now := still.halved(), h.scratch.halved()
		if stat.Correlation(before[:], now[:], nil) >= fixtureCorrelation {
			still.returned = still.returned || at-still.last >= hiddenAfter
			still.last = at
			return still.returned
		}
	}
	h.restartStillness(face) // somebody who comes back to a pose has not kept it
	if len(h.stills) == maxFixtures {
		unseen := slices.MinFunc(h.stills, func(a, b stillPatch) int { return int((a.last - b.last).Milliseconds()) })
		h.stills = slices.DeleteFunc(h.stills, func(s stillPatch) bool { return s.last == unseen.last })
	}
	h.scratch.box = face
	if h.scratch.sample(frame) {
		h.stills = append(h.stills, stillPatch{patch: h.scratch, first: at, last: at})
	}
	return false
}

// restartStillness forgets for how long a face that is no fixture yet has been motionless.
func (h *history) restartStillness(face image.Rectangle) {
	h.stills = slices.DeleteFunc(h.stills, func(s stillPatch) bool { return !s.isFixture() && s.holds(face) })
}
