package detect

import (
	"math"
	"slices"
	"time"

	"facegate/internal/face"
)

// TrackMemory is how long a face may be out of sight and still keep its id.
const TrackMemory = 2 * time.Second

// A trail is what is remembered of one face.
type trail struct {
	id       int
	last     spot
	seenAt   time.Duration
	velocity face.Point // pixels a second
}

// expected is where the face should be at a later time.
func (t trail) expected(at time.Duration) spot {
	const horizon = 300 * time.Millisecond // people do not keep a course for longer
	ahead := min(at-t.seenAt, horizon).Seconds()
	s := t.last.mapped(face.Shift(t.velocity.X*ahead, t.velocity.Y*ahead))
	s.score = 0 // nothing has been seen there yet
	return s
}

// gap is how far a spot is from where the face should be, in face sizes. It is infinite if the face cannot have got there.
func (t trail) gap(s spot, at time.Duration) float64 {
	elapsed := (at - t.seenAt).Seconds()
	gap := distance(t.expected(at).centre, s.centre) / t.last.size()
	growth := math.Abs(math.Log(s.size() / t.last.size()))
	if gap > min(0.6+4*elapsed, 1.6) || growth > min(0.35+elapsed/2, 0.6) {
		return math.Inf(1)
	}
	return gap
}

func (t trail) extended(s spot, at time.Duration) trail {
	if elapsed := (at - t.seenAt).Seconds(); elapsed > 0 {
		t.velocity.X = (t.velocity.X + (s.centre.X-t.last.centre.X)/elapsed) / 2
		t.velocity.Y = (t.velocity.Y + (s.centre.Y-t.last.centre.Y)/elapsed) / 2
	}
	t.last, t.seenAt = s, at
	return t
}

// trails gives ids to the faces of successive frames, by their places alone.
type trails struct {
	all    []trail
	lastID int
}

// forget drops the faces that have been gone for too long, and all of them if time went backwards.
func (ts *trails) forget(at time.Duration) {
	ts.all = slices.DeleteFunc(ts.all, func(t trail) bool { return at < t.seenAt || at-t.seenAt > TrackMemory })
}

// assign returns an id for each spot of one frame. A spot keeps an id only when there is no doubt whose it is.
func (ts *trails) assign(spots []spot, at time.Duration) []int {
	gaps := make([][]float64, len(spots))
	for i, s := range spots {
		for _, t := range ts.all {
			gaps[i] = append(gaps[i], t.gap(s, at))
		}
	}
	owners := make([]int, len(spots))
	for i := range spots {
		owners[i] = clearOwner(gaps, i)
	}
	// A face that comes out from behind another may be the one that the trail was following.
	newcomers := slices.Clone(owners)
	for i, s := range spots {
		for j, other := range spots {
			if newcomers[j] < 0 && distance(s.centre, other.centre) < 0.8*max(s.size(), other.size()) {
				owners[i] = -1
			}
		}
	}

	ids := make([]int, len(spots))
	var next []trail
	for i, s := range spots {
		if owners[i] >= 0 {
			next = append(next, ts.all[owners[i]].extended(s, at))
		} else {
			ts.lastID++
			next = append(next, trail{id: ts.lastID, last: s, seenAt: at})
		}
		ids[i] = next[i].id
	}
	// An unseen face is remembered, unless it may be one of those that got new ids.
	for j, t := range ts.all {
		spent := slices.Contains(owners, j)
		for i := range spots {
			spent = spent || owners[i] < 0 && !math.IsInf(gaps[i][j], 1)
		}
		if !spent {
			next = append(next, t)
		}
	}
	ts.all = next
	return ids
}

// clearOwner returns the trail that is clearly the nearest to a spot and has it as its clearly nearest, or -1.
func clearOwner(gaps [][]float64, spot int) int {
	// In face sizes. A rival that has a better match of its own needs to be beaten by less.
	const lead, leadOverMatched = 0.4, 0.1
	if len(gaps[spot]) == 0 {
		return -1
	}
	gap := slices.Min(gaps[spot])
	if math.IsInf(gap, 1) {
		return -1
	}
	owner := slices.Index(gaps[spot], gap)
	contests := func(rival float64, matched bool) bool {
		return rival < gap+leadOverMatched || rival < gap+lead && !matched
	}
	for j, rival := range gaps[spot] {
		if j != owner && contests(rival, slices.ContainsFunc(gaps, func(row []float64) bool { return row[j] < rival })) {
			return -1
		}
	}
	for i, row := range gaps {
		if i != spot && contests(row[owner], slices.Min(row) < row[owner]) {
			return -1
		}
	}
	return owner
}
