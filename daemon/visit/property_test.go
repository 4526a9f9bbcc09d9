package visit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"facegate/daemon/visit"
	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
)

// A stranger's score is part their own and part the moment's, which drifts. Each comparison is standard normal.
func TestALongVisitGivesAStrangerNoBetterOddsThanOneComparison(t *testing.T) {
	const visits, frames, falseAccept = 1000, 300, 0.05
	for _, scores := range []struct{ own, drift float64 }{{0, 0}, {0.5, 0}, {0.9, 0}, {1, 0}, {0.7, 0.9}, {0, 0.9}} {
		random := rand.New(rand.NewPCG(1, 2))
		granted, lucky := 0, 0
		for range visits {
			s := newSimulation(func(c *visit.Config) { c.FalseAccept = falseAccept })
			own, moment, best := random.NormFloat64(), random.NormFloat64(), math.Inf(-1)
			faces := []face{stranger(1, 0)}
			skipped := 0
			for range frames {
				moment = scores.drift*moment + math.Sqrt(1-scores.drift*scores.drift)*random.NormFloat64()
				faces[0].Match.Score = math.Sqrt(scores.own)*own + math.Sqrt(1-scores.own)*moment
				best = max(best, faces[0].Match.Score)
				// As the pipeline does, take more frames after a match.
				skipped++
				if s.camera.Deciding() || skipped == 3 {
					s.observe(s.camera, faces...)
					skipped = 0
				}
				s.now += frameTime
			}
			if s.events[len(s.events)-1].Granted {
				granted++
			}
			if best > s.Threshold(falseAccept) {
				lucky++
			}
		}
		t.Logf("%+v: of %d, %d had a frame that cleared and %d were granted", scores, visits, lucky, granted)
		if limit := 1.4 * falseAccept * visits; float64(granted) > limit {
			t.Errorf("%+v: %d strangers granted, more than %.0f", scores, granted, limit)
		}
	}
}

// randomFrame shows some of six faces, three of them enrolled, on tracks that keep getting mixed up.
func randomFrame(random *rand.Rand, present []bool, tracks []int) (faces []face) {
	if random.IntN(10) == 0 {
		i, j := random.IntN(len(tracks)), random.IntN(len(tracks))
		tracks[i], tracks[j] = tracks[j], tracks[i]
	}
	for i := range present {
		if random.IntN(25) == 0 {
			present[i] = !present[i]
		}
		if !present[i] {
			continue
		}
		s := stranger(tracks[i], i)
		if i < len(names) {
			s = scoring(sure*random.Float64()+2, resident(tracks[i], i))
		}
		if random.IntN(6) == 0 {
			s = flawed(event.ReasonBlurred, s)
		}
		faces = append(faces, s)
	}
	return faces
}

func TestCrowdsKeepTheContract(t *testing.T) {
	grants := 0
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSimulation()
		s.live = func() verdict.Result {
			if random.IntN(10) == 0 {
				return verdict.Result{Obstacle: verdict.NoColour}
			}
			return verdict.Result{Live: 1 - random.Float64()*random.Float64()}
		}
		present, tracks := make([]bool, 6), []int{0, 1, 2, 3, 4, 5}
		for range 600 {
			faces := randomFrame(random, present, tracks)
			outcome := s.frame(faces...)
			for _, e := range outcome.Events {
				if !e.Granted {
					continue
				}
				i := slices.IndexFunc(outcome.Faces, func(f visit.Face) bool { return f.Visit == e.Visit })
				if i < 0 || faces[i].Flaw != "" || faces[i].Embedding[slices.Index(names, e.Person.Name)] != 1 {
					t.Fatalf("seed %d: %+v grants a face that is not theirs, or not in the frame", seed, e)
				}
			}
		}
		s.record(s.camera.Close(s.now))
		grants += checkContract(t, seed, s.events)
	}
	if grants < 500 {
		t.Errorf("only %d grants", grants)
	}
}

func checkContract(t *testing.T, seed uint64, events []timedEvent) (grants int) {
	t.Helper()
	earlier := map[string]timedEvent{}
	lastGrant := map[string]timedEvent{}
	for _, e := range events {
		if first, ok := earlier[e.Visit]; ok && (first.Granted || !e.Granted) {
			t.Fatalf("seed %d: %+v follows %+v", seed, e, first)
		}
		earlier[e.Visit] = e
		if (e.Person != nil) != (e.Type == event.Known) || e.Granted != (e.Reason == "") ||
			e.Granted != (e.Liveness == event.LivenessLive) {
			t.Fatalf("seed %d: inconsistent %+v", seed, e)
		}
		if e.Granted {
			if last, ok := lastGrant[e.Person.ID]; ok && e.at-last.at < visit.DefaultConfig().CoolDown {
				t.Fatalf("seed %d: %+v is within the cool-down of %+v", seed, e, last)
			}
			lastGrant[e.Person.ID] = e
			grants++
		}
	}
	return grants
}
