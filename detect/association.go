package detect

import (
	"math"
	"slices"
	"time"

	"facegate/internal/face"
)

// TrackMemory is how long a face may be out of sight and still keep its id.
const TrackMemory = 2 * time.Second

// A trackState is the last detection and the velocity of one tracked face.
type trackState struct {
	id       int
	last     detection
	seenAt   time.Duration
	velocity face.Point // pixels a second
}

// expected is where the face should be at a later time.
func (t trackState) expected(at time.Duration) detection {
	const horizon = 300 * time.Millisecond // constant velocity is a poor model for longer
	ahead := min(at-t.seenAt, horizon).Seconds()
	s := t.last.mapped(face.Shift(t.velocity.X*ahead, t.velocity.Y*ahead))
	s.tracked = true
	s.score = 0 // nothing has been seen there yet
	return s
}

// gap is a detection's distance from the predicted place, in face sizes.
// It is infinite if the face cannot have got there.
func (t trackState) gap(s detection, at time.Duration) float64 {
	elapsed := (at - t.seenAt).Seconds()
	gap := distance(t.expected(at).centre, s.centre) / t.last.size()
	growth := math.Abs(math.Log(s.size() / t.last.size()))
	if gap > min(0.6+4*elapsed, 1.6) || growth > min(0.35+elapsed/2, 0.6) {
		return math.Inf(1)
	}
	return gap
}

func (t trackState) extended(s detection, at time.Duration) trackState {
	if elapsed := (at - t.seenAt).Seconds(); elapsed > 0 {
		t.velocity.X = (t.velocity.X + (s.centre.X-t.last.centre.X)/elapsed) / 2
		t.velocity.Y = (t.velocity.Y + (s.centre.Y-t.last.centre.Y)/elapsed) / 2
	}
	t.last = s
	t.seenAt = at
	return t
}

// associator gives ids to the faces of successive frames, by their places alone.
type associator struct {
	all    []trackState
	lastID int
}

// forget drops the faces that have been gone for too long, and all of them if time went backwards.
func (ts *associator) forget(at time.Duration) {
	ts.all = slices.DeleteFunc(ts.all, func(t trackState) bool { return at < t.seenAt || at-t.seenAt > TrackMemory })
}

// assign returns an id for each detection of one frame. An id is kept only where the match is unambiguous.
func (ts *associator) assign(detections []detection, at time.Duration) []int {
	gaps := make([][]float64, len(detections))
	for i, s := range detections {
		for _, t := range ts.all {
			gaps[i] = append(gaps[i], t.gap(s, at))
		}
	}
	owners := make([]int, len(detections))
	for i := range detections {
		owners[i] = unambiguousTrack(gaps, i)
	}
	// A face that comes out from behind another may be the one that the track was following.
	newcomers := slices.Clone(owners)
	for i, s := range detections {
		for j, other := range detections {
			if newcomers[j] < 0 && distance(s.centre, other.centre) < 0.8*max(s.size(), other.size()) {
				owners[i] = -1
			}
		}
	}

	ids := make([]int, len(detections))
	var next []trackState
	for i, s := range detections {
		if owners[i] >= 0 {
			next = append(next, ts.all[owners[i]].extended(s, at))
		} else {
			ts.lastID++
			next = append(next, trackState{id: ts.lastID, last: s, seenAt: at})
		}
		ids[i] = next[i].id
	}
	// An unseen face is remembered, unless it may be one of those that got new ids.
	for j, t := range ts.all {
		consumed := slices.Contains(owners, j)
		for i := range detections {
			consumed = consumed || owners[i] < 0 && !math.IsInf(gaps[i][j], 1)
		}
		if !consumed {
			next = append(next, t)
		}
	}
	ts.all = next
	return ids
}

// unambiguousTrack returns the track that is a detection's mutual nearest neighbour by a clear margin, or -1.
func unambiguousTrack(gaps [][]float64, own int) int {
	// In face sizes. A rival that has a better match of its own needs to be beaten by less.
	const lead, leadOverMatched = 0.4, 0.1
	if len(gaps[own]) == 0 {
		return -1
	}
	gap := slices.Min(gaps[own])
	if math.IsInf(gap, 1) {
		return -1
	}
	owner := slices.Index(gaps[own], gap)
	contests := func(rival float64, matched bool) bool {
		return rival < gap+leadOverMatched || rival < gap+lead && !matched
	}
	for j, rival := range gaps[own] {
		if j != owner && contests(rival, slices.ContainsFunc(gaps, func(row []float64) bool {
			return row[j] < rival
		})) {
			return -1
		}
	}
	for i, row := range gaps {
		if i != own && contests(row[owner], slices.Min(row) < row[owner]) {
			return -1
		}
	}
	return owner
}
