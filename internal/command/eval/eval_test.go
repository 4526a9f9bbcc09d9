package eval_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/command/eval"
	"facegate/internal/command/eval/report"
	"facegate/internal/testkit/fixture"
)

func yale(t *testing.T, person int, light string) string {
	return fixture.Data(t, "data", "CroppedYale", fmt.Sprintf("yaleB%02d/yaleB%02[1]d_P00A%s.pgm", person, light))
}

func link(t *testing.T, target string, path ...string) {
	name := filepath.Join(path...)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.Symlink(target, name)); err != nil {
		t.Fatal(err)
	}
}

// smallGallery has five mildly lit photos of each of p1 to p4.
func smallGallery(t *testing.T) string {
	dir := t.TempDir()
	for person := 1; person <= 4; person++ {
		for _, light := range []string{"+000E+00", "+010E+00", "-010E+00", "+005E+10", "-005E-10"} {
			link(t, yale(t, person, light), dir, fmt.Sprint("p", person), light+".pgm")
		}
	}
	return dir
}

func run(t *testing.T, options eval.Options) *report.Report {
	t.Helper()
	r, err := eval.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestGalleryCheckFindsThePhotoInTheWrongFolder(t *testing.T) {
	dir := smallGallery(t)
	link(t, yale(t, 3, "+020E+10"), dir, "p1", "misfiled.pgm")
	link(t, "nowhere", dir, "p2", "gone.jpg")
	r := run(t, eval.Options{Data: dir, Cropped: true})
	accuracy := r.Accuracy[0]
	if accuracy.Name != "lsgm" || accuracy.Probes != 21 || len(r.Skipped) != 1 || r.Skipped[0].File != "p2/gone.jpg" {
		t.Errorf("got %+v, skipping %+v", accuracy.Figures, r.Skipped)
	}
	if len(accuracy.Weak) == 0 || accuracy.Weak[0].File != "p1/misfiled.pgm" || accuracy.Weak[0].TakenFor != "p3" {
		t.Errorf("the weak photos are %+v", accuracy.Weak)
	}
	if diff := cmp.Diff([]report.Confusion{{Name: "p3", Times: 1}}, accuracy.People[0].TakenFor); diff != "" {
		t.Error(diff)
	}
	if len(r.Ablation) < 5 || slices.ContainsFunc(r.Ablation, func(f report.Figures) bool { return f.Rank1 < 60 }) {
		t.Errorf("the ablation is %+v", r.Ablation)
	}
}

func TestEveryExperimentRunsAndRepeats(t *testing.T) {
	options := eval.Options{
		Data: smallGallery(t), Cropped: true, Methods: []string{"lhml", "eigen-ns"},
		Experiments: []string{"all"}, Split: "3", SweepProbes: 6,
	}
	r := run(t, options)
	if diff := cmp.Diff(r, run(t, options)); diff != "" {
		t.Errorf("a second run differs: %s", diff)
	}
	if roc := r.Outliers[0]; len(r.Outliers) != 2 || roc.Probes != 4 || roc.Strangers != 4 || *roc.DIR1 != 100 {
		t.Errorf("the outlier test gave %+v", r.Outliers)
	}
	if grid := r.Scale[1].Rank1; len(grid) != 6 || len(grid[5]) != 6 || grid[0][0] != 100 || grid[5][5] == 100 {
		t.Errorf("eigen-ns's scale grid is %v", grid)
	}
	points := map[string][]report.Point{}
	for _, sweep := range r.Sweeps {
		if points[sweep.Name] = sweep.Curves[0].Points; sweep.Probes != 6 {
			t.Errorf("%s has %d probes", sweep.Name, sweep.Probes)
		}
	}
	if len(points) != 6 || len(points["blocks"]) != 7 || points["blocks"][6] != (report.Point{X: 42, Y: 100}) {
		t.Errorf("the sweeps are %v", points)
	}
	if shifts := points["translation"]; shifts[3].Y != 100 || shifts[7].Y != 100 {
		t.Errorf("search windows do not absorb a shift of 8%%: %v", shifts)
	}
}

func TestPublishedMethodsComeNearTheirPublishedRates(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains every method on 1,216 pictures")
	}
	least := map[string]float64{
		"lsgm-paper": 97.3, "vote": 90, "lhml": 90, "meta": 90, "src": 97.1 - 5,
		"eigen-ns": 89.5 - 5, "eigen-svm": 91.9 - 5, "fisher-ns": 84.7 - 5, "fisher-svm": 92.6 - 5,
	}
	text, err := os.ReadFile(fixture.Data(t, "protocols", "yale-half.csv"))
	if err != nil {
		t.Fatal(err)
	}
	probes := 0
	everyFourthProbe := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool {
		if !strings.Contains(line, ",probe,") {
			return false
		}
		probes++
		return probes%4 != 0
	})
	protocol := filepath.Join(t.TempDir(), "quarter.csv")
	if err := os.WriteFile(protocol, []byte(strings.Join(everyFourthProbe, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	r := run(t, eval.Options{Data: protocol, Root: fixture.Data(t), Methods: eval.Methods[1:]})
	for _, accuracy := range r.Accuracy {
		if want, listed := least[accuracy.Name]; !listed || accuracy.Rank1 < want || accuracy.Probes != probes/4 {
			t.Errorf("%s has rank1 %.1f on %d probes, want at least %.1f", accuracy.Name,
				accuracy.Rank1, accuracy.Probes, want)
		}
	}
}

func TestBadOptionsAreRefusedBeforeAnyWork(t *testing.T) {
	_, err := eval.Run(t.Context(), eval.Options{
		Data: "absent", Methods: []string{"pca"}, Experiments: []string{"roc"},
		Split: "third", Distort: "blur", SweepProbes: -1,
	})
	for _, want := range []string{`no method is called "pca"`,
		`no experiment is called "roc"`, `"third"`, `"blur"`, "negative"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInterruptionEndsTheRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := eval.Run(ctx, eval.Options{Data: smallGallery(t), Cropped: true}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
