package pipeline

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"facegate/detect/liveness/verdict"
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
