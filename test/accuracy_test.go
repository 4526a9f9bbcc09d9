package test

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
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
	for _, c := range []struct {
		suite       string
		cascade     bool
		least, most bounds
	}{
		{suite: "yale-half", least: bounds{"rank1": 99.5}},
		{suite: "yale-scaled", least: bounds{"rank1": 95}},
		{suite: "yale-shifted", least: bounds{"rank1": 99.7}},
		{suite: "yale-stretched", least: bounds{"rank1": 99}},
		{suite: "yale-rotated", least: bounds{"rank1": 99.7}},
		{suite: "yale-corrupted", least: bounds{"rank1": 97}},
		{suite: "yale-sunglasses", least: bounds{"rank1": 99}},
		{suite: "yale-scarf", least: bounds{"rank1": 99}},
		{suite: "yale-outliers", least: bounds{"accepted": 85, "dir1": 99}, most: bounds{"admitted": 1}},
		{suite: "gt-paper", least: bounds{"rank1": 99}},
		{suite: "gt-paper", cascade: true, least: bounds{"rank1": 93}},
		{suite: "gt-door", least: bounds{"accepted": 92, "dir1": 99.3}, most: bounds{"admitted": 1}},
		{suite: "gt-single", least: bounds{"accepted": 95, "dir1": 99}, most: bounds{"admitted": 2}},
		{suite: "lfw-door", least: bounds{"accepted": 75, "dir1": 93}, most: bounds{"admitted": 2, "model_kb": 2000}},
		{suite: "lfw-door", cascade: true, most: bounds{"admitted": 2}},
		{suite: "webcam-prints", least: bounds{"accepted": 90, "live_passed": 95}, most: bounds{"prints_passed": 0}},
	} {
		name := c.suite
		models := fixture.Data(t, "models")
		if c.cascade {
			name += " with the cascade"
			models = t.TempDir()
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
