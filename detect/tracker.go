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
// to notice one person taking the exact place of another, compare their embeddings.
type Track struct {
	ID int // from 1, never reused
	Face
}

// A Tracker follows the faces in one camera's frames. It is not for concurrent use.
// Trackers may take turns with one Detector.
//
// It re-examines the place where each face was last seen. It scans for others only after the picture has changed.
type Tracker struct {
	detector     *Detector
	zone         Zone
	size         image.Point
	updatedAt    time.Duration
	tracks       associator
	motion       motionGrid
	coarse, fine scanSchedule
	aspect       aspectEstimator
	survey       framingSurvey
}

// A scanSchedule decides when a scan of one size is repeated.
type scanSchedule struct {
	done bool
	at   time.Duration
	grid motionGrid
}

// due reports whether to scan: after a change, at most once an interval, and once a minute regardless.
func (s *scanSchedule) due(now *motionGrid, at, interval time.Duration) bool {
	const maxInterval = time.Minute
	elapsed := at - s.at
	if s.done && elapsed < maxInterval && (elapsed < interval || !now.differs(&s.grid)) {
		return false
	}
	*s = scanSchedule{done: true, at: at, grid: *now}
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
		if size != t.size {
			t.aspect, t.survey = aspectEstimator{}, framingSurvey{}
		}
		t.size = size
		t.tracks.all = nil
		t.coarse.done, t.fine.done = false, false
	}
	t.tracks.forget(at)
	zone := t.zone.In(t.size)
	if err := t.motion.sample(img, zone); err != nil {
		return nil, err
	}
	detections, err := t.locate(zone, at)
	if err != nil {
		return nil, err
	}
	t.updatedAt = at
	var tracks []Track
	for i, id := range t.tracks.assign(detections, at) {
		t.aspect.observe(frame, id, detections[i])
		tracks = append(tracks, Track{ID: id, Face: frame.cut(detections[i], t.aspect.pixelAspect(t.size))})
	}
	return tracks, t.survey.observe(t.detector, detections, zone, t.coarse.at == at, at)
}

func (t *Tracker) locate(zone image.Rectangle, at time.Duration) ([]detection, error) {
	var expected []detection
	inSight := 0
	for _, state := range t.tracks.all {
		expected = append(expected, state.expected(at))
		if state.seenAt == t.updatedAt {
			inSight++
		}
	}
	detections := t.detector.confirm(expected, nil, zone)
	var err error
	coarseInterval, fineInterval := 400*time.Millisecond, 1500*time.Millisecond
	if len(detections) == 0 || len(detections) < inSight {
		coarseInterval, fineInterval = 0, 500*time.Millisecond
	}
	if t.coarse.due(&t.motion, at, coarseInterval) {
		if detections, err = t.detector.search(coarseSide, detections, zone); err != nil {
			return nil, err
		}
	}
	if t.fine.due(&t.motion, at, fineInterval) {
		side := min(max(t.detector.picture.longSide()/usualReduction, 2*coarseSide), fineSide)
		if detections, err = t.detector.search(side, detections, zone); err != nil {
			return nil, err
		}
	}
	return t.detector.withoutPrints(detections, expected), nil
}
