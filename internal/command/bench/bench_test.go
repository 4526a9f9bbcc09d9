package bench

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"facegate/internal/testkit/fixture"
)

func TestRunNeedsNoDataAndNoDownload(t *testing.T) {
	timings, err := Run(t.Context(), Options{Models: t.TempDir(), People: []int{1, 20}})
	if err != nil {
		t.Fatal(err)
	}
	for _, timing := range timings {
		skipped := timing.Stage == "check liveness" || timing.Stage == "run the verifier"
		if skipped != (timing.Skipped != "") || skipped == (timing.Milliseconds > 0) {
			t.Errorf("%+v: want every stage timed but those that need a download", timing)
		}
	}
	small, large := timings[len(timings)-2], timings[len(timings)-1]
	if large.People != 20 || large.ModelBytes < 15*small.ModelBytes {
		t.Errorf("galleries %+v and %+v: want one about 20 times the other", small, large)
	}
	var table strings.Builder
	if err := WriteTable(&table, timings); err != nil || strings.Count(table.String(), "\n") != len(timings)+1 {
		t.Errorf("table (%v):\n%s", err, &table)
	}
}

func TestRunTimesEveryStageOnPhotos(t *testing.T) {
	untimed := func(t Timing) bool { return t.Milliseconds <= 0 }
	photos := fixture.Data(t, "data", "gt_db", "s01")
	options := Options{Models: fixture.Data(t, "models"), Gallery: photos, Probes: photos, People: []int{5}}
	timings, err := Run(t.Context(), options)
	if err != nil || len(timings) == 0 || slices.ContainsFunc(timings, untimed) {
		t.Errorf("got %+v, %v", timings, err)
	}
}

func TestRunRefuses(t *testing.T) {
	none := t.TempDir()
	if _, err := Run(t.Context(), Options{Models: none, People: []int{0}}); err == nil {
		t.Error("timed a gallery of nobody")
	}
	if _, err := Run(t.Context(), Options{Models: none, Gallery: none}); err == nil {
		t.Error("timed an empty folder")
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Run(stopped, Options{Models: none}); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}
