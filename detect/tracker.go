package detect

import (
	"image"
	"time"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
)

// A Track is a face in a frame, with an id that lasts while it is in sight and for TrackMemory after.
//
// Where faces cross, or it is otherwise in doubt which is which, they get new ids. The tracker knows only places:
// to notice one person taking the exact place of another, compare their looks.
type Track struct {
	ID int // from 1, never reused
	Face
}

// A Tracker follows the faces in one camera's frames. It is not for concurrent use. Trackers may take turns with one Detector.
//
// It looks closely where it last saw each face. It scans for others only after the picture has changed.
type Tracker struct {
	detector     *Detector
	zone         Zone
	size         image.Point
	updatedAt    time.Duration
	trails       trails
	now          glance
	coarse, fine sweep
}

// A sweep is the state of one size of scan.
type sweep struct {
	done bool
	at   time.Duration
	saw  glance
}

// due reports whether to scan: after a change, though no more often than every pause, and once in a long while regardless.
func (s *sweep) due(now *glance, at, pause time.Duration) bool {
	const longestRest = time.Minute
	rested := at - s.at
	if s.done && rested < longestRest && (rested < pause || !now.differs(&s.saw)) {
		return false
	}
	s.done, s.at, s.saw = true, at, *now
	return true
}

// NewTracker follows the faces that detector finds within zone. The caller still closes the detector.
func NewTracker(detector *Detector, zone Zone) *Tracker {
	return &Tracker{detector: detector, zone: zone}
}

// Update returns the faces seen in the next frame, which is 8-bit BGR and was taken at the given time.
// It should be called at least three times a second.
func (t *Tracker) Update(img gocv.Mat, at time.Duration) ([]Track, error) {
	frame := &t.detector.picture
	if err := frame.load(img); err != nil {
		return nil, err
	}
	defer frame.unload()
	if size := picture.Bounds(img).Size(); size != t.size || at < t.updatedAt {
		t.size, t.trails.all, t.coarse.done, t.fine.done = size, nil, false, false
	}
	t.trails.forget(at)
	zone := t.zone.In(t.size)
	if err := t.now.take(img, zone); err != nil {
		return nil, err
	}
	spots, err := t.locate(zone, at)
	if err != nil {
		return nil, err
	}
	t.updatedAt = at
	var tracks []Track
	for i, id := range t.trails.assign(spots, at) {
		tracks = append(tracks, Track{id, frame.cut(spots[i])})
	}
	return tracks, nil
}

func (t *Tracker) locate(zone image.Rectangle, at time.Duration) ([]spot, error) {
	var expected []spot
	inSight := 0
	for _, trail := range t.trails.all {
		expected = append(expected, trail.expected(at))
		if trail.seenAt == t.updatedAt {
			inSight++
		}
	}
	spots, err := t.detector.confirm(expected, nil, zone)
	if err != nil {
		return nil, err
	}
	coarsePause, finePause := 400*time.Millisecond, 1500*time.Millisecond
	if len(spots) == 0 || len(spots) < inSight {
		coarsePause, finePause = 0, 500*time.Millisecond
	}
	if t.coarse.due(&t.now, at, coarsePause) {
		if spots, err = t.detector.search(coarseSide, spots, zone); err != nil {
			return nil, err
		}
	}
	if t.fine.due(&t.now, at, finePause) {
		side := min(max(t.detector.picture.longSide()/usualReduction, 2*coarseSide), fineSide)
		return t.detector.search(side, spots, zone)
	}
	return spots, nil
}
