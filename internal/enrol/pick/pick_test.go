package pick

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"facegate/capture"
	"facegate/detect"
	"facegate/internal/testkit/fixture"
	"facegate/recognize"
)

func TestFromVideo(t *testing.T) {
	models := fixture.Data(t, "models")
	a := fixture.Data(t, "data", "clips", "person-a", "student.mkv")
	c := fixture.Data(t, "data", "clips", "person-c", "learn.mkv")
	const twins = "[0]split[l][r];[r]hflip[f];[l][f]hstack"
	whole := detect.WholeFrame
	for name, test := range map[string]struct {
		filter string
		zone   detect.Zone
		want   error
		says   string
	}{
		"one person":       {"[0]null", whole, nil, ""},
		"one then another": {"concat", whole, ErrUnclear, "two faces"},
		"side by side":     {twins, whole, ErrUnclear, "several people"},
		"one in the zone":  {twins, detect.Zone{Left: 0.5, Right: 1, Bottom: 1}, nil, ""},
		"outside the zone": {"[0]null", detect.Zone{Right: 0.1, Bottom: 1}, ErrNobody, "inside its zone"},
		"nobody":           {"[0]crop=160:120:0:0", whole, ErrNobody, "look at the camera"},
		"far away":         {"[0]scale=140:106", whole, ErrNobody, "come closer"},
	} {
		t.Run(name, func(t *testing.T) {
			video := filepath.Join(t.TempDir(), "video.avi")
			fixture.FFmpeg(t, "-i", a, "-i", c, "-filter_complex", test.filter+",fps=6", "-c:v", "mjpeg", "-q:v", "3",
				video)
			pictures, err := FromSource(t.Context(), capture.Config{Source: video}, test.zone, models)
			if !errors.Is(err, test.want) || err != nil && !strings.Contains(err.Error(), test.says) {
				t.Fatalf("got %v, want %v saying %q", err, test.want, test.says)
			}
			if err == nil && len(pictures) < 3 || err != nil && pictures != nil {
				t.Errorf("got %d pictures", len(pictures))
			}
		})
	}
}

// Each person is one axis, and each pose a step along another.
func drawObservation(t *rapid.T) observation {
	var embedding recognize.Embedding
	person := rapid.SampledFrom([]byte{0, 0, 0, 0, 0, 0, 1, 2}).Draw(t, "person")
	embedding[person] = 100
	embedding[rapid.IntRange(3, 12).Draw(t, "pose")] = rapid.Int8Range(0, 50).Draw(t, "turn")
	return observation{jpeg: []byte{person}, sharpness: rapid.Float64Range(0, 1).Draw(t, "sharpness"),
		embedding: embedding}
}

func TestPicksAreSharpVariedAndOfOnePerson(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(rapid.Custom(drawObservation), 1, 30).Draw(t, "observations")
		own, err := onePerson(all)
		if err != nil {
			if !slices.ContainsFunc(all, func(s observation) bool { return s.jpeg[0] != all[0].jpeg[0] }) {
				t.Fatalf("one person alone was refused: %v", err)
			}
			return
		}
		picks := sharpAndVaried(own)
		for i, s := range picks {
			blurrier := len(slices.DeleteFunc(slices.Clone(own), func(o observation) bool {
				return o.sharpness > s.sharpness
			}))
			if s.jpeg[0] != picks[0].jpeg[0] || blurrier <= len(own)/3 {
				t.Fatalf("pick %d is of somebody else, or among the most blurred", i)
			}
			if slices.ContainsFunc(picks[:i], func(o observation) bool { return o.embedding == s.embedding }) {
				t.Fatalf("pick %d repeats another", i)
			}
		}
	})
}
