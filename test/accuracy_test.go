package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models/pinned"
)

// TestAccuracy holds the default method to its promised figures, as the outside scorer measures them.
func TestAccuracy(t *testing.T) {
	t.Parallel()
	scorer := filepath.Join(t.TempDir(), "score")
	build := exec.Command("go", "build", "-o", scorer, fixture.Data(t, "tools", "score.go"))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	type bounds map[string]float64
	nobody, one := bounds{"admitted": 0}, bounds{"admitted": 1}
	for _, c := range []struct {
		suite       string
		without     string // "the verifier", or "any network"
		least, most bounds
	}{
		{suite: "badges", least: bounds{"accepted": 94, "dir1": 98}, most: one},
		{suite: "masks", least: bounds{"accepted": 65, "dir1": 89}, most: nobody},
		{suite: "lfw-door", least: bounds{"accepted": 98, "dir1": 99.6}, most: bounds{"admitted": 1, "model_kb": 2000}},
		{suite: "gt-door", least: bounds{"accepted": 99.7, "dir1": 100}, most: nobody},
		{suite: "gt-single", least: bounds{"accepted": 99, "dir1": 100}, most: nobody},
		{suite: "gt-paper", least: bounds{"rank1": 100}},
		{suite: "london", least: bounds{"accepted": 100, "dir1": 100}, most: nobody},
		{suite: "yale-outliers", least: bounds{"accepted": 99, "dir1": 100}, most: one},
		{suite: "yale-half", least: bounds{"accepted": 99, "rank1": 99.8}},
		{suite: "yale-scaled", least: bounds{"accepted": 85, "rank1": 98.5}},
		{suite: "yale-shifted", least: bounds{"accepted": 98, "rank1": 99.8}},
		{suite: "yale-stretched", least: bounds{"accepted": 85, "rank1": 99.8}},
		{suite: "yale-rotated", least: bounds{"accepted": 98, "rank1": 99.8}},
		{suite: "yale-corrupted", least: bounds{"accepted": 94, "rank1": 99.5}},
		{suite: "yale-sunglasses", least: bounds{"accepted": 90, "rank1": 99.5}},
		{suite: "yale-scarf", least: bounds{"accepted": 97, "rank1": 99.8}},
		{suite: "webcam-prints", least: bounds{"accepted": 95, "live_passed": 95}, most: bounds{"prints_passed": 0}},

		{suite: "gt-door", without: "the verifier", least: bounds{"accepted": 98, "dir1": 99.3}, most: nobody},
		{suite: "lfw-door", without: "the verifier", least: bounds{"accepted": 75, "dir1": 93}, most: one},
		{suite: "yale-outliers", without: "the verifier", least: bounds{"accepted": 98, "dir1": 100}, most: nobody},
		{suite: "yale-scaled", without: "the verifier", least: bounds{"accepted": 49, "rank1": 97.5}},
		{suite: "gt-paper", without: "any network", least: bounds{"rank1": 93}},
		{suite: "lfw-door", without: "any network", most: bounds{"admitted": 2}},
	} {
		name := c.suite
		models := fixture.Data(t, "models")
		if c.without != "" {
			name += " without " + c.without
			models = t.TempDir()
		}
		if c.without == "the verifier" {
			detector := pinned.YuNet.Name
			check.OK(t, os.Symlink(fixture.Data(t, "models", detector), filepath.Join(models, detector)))
		}
		t.Run(name, func(t *testing.T) {
			out, err := exec.Command(scorer, "-root", fixture.Data(t), "-tool", fixture.Binary(t),
				"-flags", "--models "+models, c.suite).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			figure := func(key string) float64 {
				_, rest, _ := strings.Cut(string(out), " "+key+"=")
				value, err := strconv.ParseFloat(strings.Fields(rest + " ?")[0], 64)
				check.OK(t, err)
				return value
			}
			passed := figure("misnamed") == 0
			for key, least := range c.least {
				passed = passed && figure(key) >= least
			}
			for key, most := range c.most {
				passed = passed && figure(key) <= most
			}
			if !passed {
				t.Errorf("got %swant nobody misnamed, at least %v, at most %v", out, c.least, c.most)
			}
		})
	}
}
