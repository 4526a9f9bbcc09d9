package report_test

import (
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/command/eval/report"
)

func sample() *report.Report {
	r := &report.Report{
		Version: report.Version, Data: "gallery", People: 20, Photos: 100, Split: "folds", Episodes: 5, Seed: 1,
	}
	lsgm := report.Figures{
		Name: "lsgm", Probes: 100, Strangers: 50, Rank1: 99, DIR1: new(97.5),
		Decisions: &report.Decisions{Accepted: 91, Admitted: 1},
	}
	first := report.Accuracy{
		Figures: lsgm, Weak: []report.Photo{
			{File: "a\x1b[2J.jpg", Reason: "confused", TakenFor: "李明", Score: new(3.5)},
		},
	}
	for i := range 20 {
		first.People = append(first.People, report.Person{
			Figures: report.Figures{Name: fmt.Sprint("$p_{", i), Probes: 5, Rank1: float64(100 - i)},
		})
	}
	first.People[19].TakenFor = []report.Confusion{{Name: "李明", Times: 2}}
	r.Accuracy = []report.Accuracy{
		first, {
			Figures: report.Figures{
				Name: "src", Probes: 100, Strangers: 50, Rank1: 8, DIR1: new(0.0),
			}, People: first.People[:1],
		},
	}
	r.Outliers = []report.ROC{{Figures: lsgm, Points: []report.Point{{0, 97.5}, {100, 99}}}}
	r.Scale = []*report.Grid{
		{
			Method: "lsgm", Probes: 9, Widths: []float64{1, 1.071}, Heights: []float64{1, 1.25},
			Rank1: [][]float64{{100, 90}, {80, 0}},
		},
	}
	for _, method := range []string{"lsgm", "src"} {
		for _, point := range []report.Point{{0, 100}, {10, 62.5}} {
			r.AddPoint(report.Axis{Name: "rotation", Label: "Turn"}, method, 8, point)
		}
	}
	return r
}

func TestTablesLineUpAndKeepNamesInert(t *testing.T) {
	var text strings.Builder
	if err := sample().WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"  method  probes  rank1  strangers   dir1  accepted  misnamed  admitted\n" +
			"  lsgm       100   99.0         50   97.5      91.0         0         1\n" +
			"  src        100    8.0         50    0.0\n",
		"Turn: rank1 of 8 probes\n            0     10\n  lsgm  100.0   62.5\n  src   100.0   62.5\n",
		"  1.25   80.0    0.0\n",
		"taken for\n  $p_{19       5   81.0  李明 (2)\n",
		"and 5 more",
		`a\u001b[2J.jpg  taken for 李明, score 3.50`,
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("missing:\n%s\nin:\n%s", want, &text)
		}
	}
}

func TestSaveWritesPrivateJSONAndPlots(t *testing.T) {
	dir := t.TempDir()
	if err := sample().Save(dir); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(dir, "report.json"))
	var read report.Report
	if err != nil || json.Unmarshal(data, &read) != nil || !cmp.Equal(&read, sample()) {
		t.Errorf("the JSON differs (%v): %s", err, cmp.Diff(sample(), &read))
	}
	for _, name := range []string{"people-lsgm", "people-src", "outliers", "rotation", "scale-lsgm"} {
		file, err := os.Open(filepath.Join(dir, name+".png"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		img, err := png.Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		coloured, width := 0, img.Bounds().Dx()
		for i := range width * img.Bounds().Dy() {
			if red, _, blue, _ := img.At(i%width, i/width).RGBA(); red != blue {
				coloured++
			}
		}
		if info, err := file.Stat(); err != nil || info.Mode().Perm() != 0o600 || coloured < 1000 {
			t.Errorf("%s: mode %v, %d coloured pixels, %v", name, info.Mode(), coloured, err)
		}
	}
}
