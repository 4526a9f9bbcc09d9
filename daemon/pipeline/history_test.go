package pipeline

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"facegate/capture"
	"facegate/detect/liveness/verdict"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
)

func TestPicturesThatDoNotChange(t *testing.T) {
	const second = time.Second
	type scene = func(at time.Duration) (pattern, noise uint64)
	frozen := func(time.Duration) (uint64, uint64) { return 1, 0 }
	// A face is hidden for 3 s in every 10.
	hidden := func(face scene) scene {
		return func(at time.Duration) (uint64, uint64) {
			if at%(10*second) > 7*second {
				return 0, 0
			}
			return face(at)
		}
	}
	for name, c := range map[string]struct {
		scene       scene
		score, live float64
		want        []string
	}{
		"a fixed picture of a resident": {scene: frozen, score: 9, live: 1, want: []string{"frozen"}},
		"of a print":                    {scene: frozen, score: 9, live: 0, want: []string{"spoof"}},
		"of a stranger":                 {scene: frozen, want: []string{"no_match"}},
		"with a key frame each second": {
			scene: func(at time.Duration) (uint64, uint64) { return 1, uint64(at / second) },
			score: 9, live: 1, want: []string{"frozen"},
		},
		"with key frames that are refined": {
			scene: func(at time.Duration) (uint64, uint64) { return 1, uint64(min(at%second, second/3)) },
			score: 9, live: 1, want: []string{"frozen"},
		},
		"somebody who holds still before a noisy sensor": {
			scene: func(at time.Duration) (uint64, uint64) { return 1, uint64(at) },
			score: 9, live: 1, want: []string{""},
		},
		"two pictures in turn": {
			scene: func(at time.Duration) (uint64, uint64) { return 1 + uint64(at/(second/10)%2), 0 },
			score: 9, live: 1, want: []string{"frozen"},
		},
		"a camera that sends each picture five times": {
			scene: func(at time.Duration) (uint64, uint64) { return 1 + uint64(at/(second/2)), 0 },
			score: 9, live: 1, want: []string{""},
		},
		"a poster that is hidden now and then": {
			scene: hidden(func(at time.Duration) (uint64, uint64) { return 1, uint64(at) }),
			want:  []string{"no_match"},
		},
		"a resident who holds still, and comes back to the same place": {
			scene: hidden(func(at time.Duration) (uint64, uint64) { return 1, uint64(at) }),
			score: 9, live: 1, want: []string{"", ""},
		},
		"a stranger who sways between a few poses": {
			scene: hidden(func(at time.Duration) (uint64, uint64) { return 1 + uint64(at/(second/4)%3), uint64(at) }),
			want:  []string{"no_match", "no_match", "no_match"},
		},
		"a stranger who keeps coming back": {
			scene: hidden(func(at time.Duration) (uint64, uint64) { return 1 + uint64(at%(10*second)), 0 }),
			want:  []string{"no_match", "no_match", "no_match"},
		},
	} {
		p, f := newPipeline(t, 30*second)
		f.scene = c.scene
		f.score = c.score
		f.liveness = verdict.Result{Live: c.live}
		check.OK(t, p.RunFile(t.Context(), noFlush))
		var reasons []string
		for _, e := range f.events {
			reasons = append(reasons, e.Reason)
		}
		if diff := cmp.Diff(c.want, reasons); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// watch runs a pipeline on its fake, as a camera whose frames are fresh.
func watch(t *testing.T, p *Pipeline, f *fake, start time.Duration) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	p.options.Source = camera{fake: f, start: start, age: -time.Hour, stop: stop}
	check.OK(t, p.RunCamera(ctx))
}

func (f *fake) granted() bool {
	return slices.ContainsFunc(f.events, func(e event.Event) bool { return e.Granted })
}

func TestACameraThatLoopsAFewFramesOpensNothing(t *testing.T) {
	const period = 100 * time.Millisecond
	for frames := time.Duration(1); frames <= recentFrames; frames++ {
		frame := func(at time.Duration) uint64 { return 1 + uint64(at/period%frames) }
		for name, scene := range map[string]func(time.Duration) (pattern, noise uint64){
			"unlike":       func(at time.Duration) (uint64, uint64) { return frame(at), 0 },
			"nearly equal": func(at time.Duration) (uint64, uint64) { return 1, frame(at) },
		} {
			p, f := newPipeline(t, 10*time.Second)
			f.scene = scene
			watch(t, p, f, capture.Now())
			if f.granted() {
				t.Errorf("a loop of %d %s frames was granted", frames, name)
			}
		}
	}
}

func TestAnOutageDoesNotMakeALoopNew(t *testing.T) {
	p, f := newPipeline(t, 2*time.Second)
	start := capture.Now()
	for i, frames := range []time.Duration{1, recentFrames} { // at first, skipping hid all frames but one
		f.scene = func(at time.Duration) (uint64, uint64) { return 1 + uint64(at/(100*time.Millisecond)%frames), 0 }
		watch(t, p, f, start+time.Duration(i)*(f.length+outageAfter))
	}
	if f.granted() {
		t.Errorf("events %+v", f.events)
	}
}

func TestReloadsDoNotMakeAFrozenPictureNew(t *testing.T) {
	const length = 500 * time.Millisecond
	p, f := newPipeline(t, length)
	f.scene = func(time.Duration) (uint64, uint64) { return 1, 0 }
	start := capture.Now()
	for reload := range time.Duration(10) {
		watch(t, New(p.options), f, start+reload*length)
	}
	if f.granted() {
		t.Errorf("events %+v", f.events)
	}
}
