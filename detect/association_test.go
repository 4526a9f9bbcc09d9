package detect

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"facegate/internal/face"
)

const tick = 100 * time.Millisecond

func detectionOf(x, y, size float64) detection {
	return detection{centre: face.Point{X: x, Y: y}, width: size, height: size}
}

func (ts *associator) see(at time.Duration, detections ...detection) []int {
	ts.forget(at)
	return ts.assign(detections, at)
}

func TestAnIDOutlastsAShortAbsenceOnly(t *testing.T) {
	var ts associator
	here := detectionOf(100, 100, 80)
	got := slices.Concat(
		ts.see(0, here),
		ts.see(TrackMemory, here),
		ts.see(2*TrackMemory+tick, here),
		ts.see(2*TrackMemory+2*tick, detectionOf(400, 100, 80)),
		ts.see(2*TrackMemory+3*tick, detectionOf(400, 100, 160)),
	)
	if want := []int{1, 1, 2, 3, 4}; !slices.Equal(got, want) {
		t.Errorf("got ids %v, want %v", got, want)
	}
}

func TestNeighboursKeepTheirIDs(t *testing.T) {
	var ts associator
	for frame := range 50 {
		detections := []detection{detectionOf(100+float64(frame%3), 100, 80), detectionOf(160, 95, 70)}
		// The one behind is seen only now and then.
		detections = detections[:2-frame%2]
		if got := ts.see(time.Duration(frame)*tick, detections...); !slices.Equal(got, []int{1, 2}[:len(detections)]) {
			t.Fatalf("frame %d: ids %v", frame, got)
		}
	}
}

// Two people walk through each other's place. While they overlap, only the one in front is seen.
func TestIDsNeverSwap(t *testing.T) {
	for seed := range uint64(2000) {
		rng := rand.New(rand.NewPCG(seed, 1))
		speeds := [2]float64{20 * rng.Float64(), -3 - 20*rng.Float64()} // pixels a frame
		sizes := [2]float64{80, 60 + 40*rng.Float64()}
		lift, front, meeting := 30*rng.NormFloat64(), rng.IntN(2), 30+rng.Float64()
		var ts associator
		owners := map[int]int{}
		for frame := range 60 {
			var detections []detection
			for who, speed := range speeds {
				detections = append(detections, detectionOf(speed*(float64(frame)-meeting)+rng.NormFloat64(),
					lift*float64(who)+rng.NormFloat64(), sizes[who]))
			}
			people := []int{0, 1}
			if detections[0].sameFace(detections[1]) {
				detections, people = detections[front:][:1], people[front:][:1]
			}
			for i, id := range ts.see(time.Duration(frame)*tick, detections...) {
				if owner, seen := owners[id]; seen && owner != people[i] {
					t.Errorf("seed %d, frame %d: id %d passed to the other person", seed, frame, id)
				}
				owners[id] = people[i]
			}
		}
		if len(owners) > 8 {
			t.Errorf("seed %d: one crossing used up %d ids", seed, len(owners))
		}
	}
}
