package identify

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/detect/picture"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models"
	"facegate/recognize"
)

func photo(t *testing.T, person, number int) string {
	return fixture.Data(t, "data", "gt_db", fmt.Sprintf("s%02d", person), fmt.Sprintf("%02d.jpg", number))
}

// train enrols the first people of the Georgia Tech set under the given names.
func train(t *testing.T, method string, names ...string) *models.Model {
	dir := t.TempDir()
	for i, name := range names {
		check.OK(t, os.Mkdir(filepath.Join(dir, name), 0o700))
		for number := 1; number <= 5; number++ {
			check.OK(t, os.Symlink(photo(t, i+1, number), filepath.Join(dir, name, fmt.Sprint(number, ".jpg"))))
		}
	}
	model, _, err := enrol.Train(t.Context(), dir, enrol.Options{Method: method, Models: fixture.Data(t, "models")})
	check.OK(t, err)
	return model
}

func tryOpen(t *testing.T, model *models.Model) (*Identifier, error) {
	path := filepath.Join(t.TempDir(), "model")
	check.OK(t, model.Save(path))
	return Open(path, Options{Models: fixture.Data(t, "models"), FalseAccept: recognize.DefaultFalseAccept})
}

func open(t *testing.T, model *models.Model) *Identifier {
	id, err := tryOpen(t, model)
	check.OK(t, err)
	t.Cleanup(id.Close)
	return id
}

func onlyFace(t *testing.T, id *Identifier, path string) Face {
	t.Helper()
	result, err := id.File(path)
	if err != nil || len(result.Faces) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	return result.Faces[0]
}

func TestJSONLinesAndAnUnreadableFileInBetween(t *testing.T) {
	id := open(t, train(t, models.LSGM, "<b>Zoë", "b"))
	if stranger := onlyFace(t, id, photo(t, 3, 1)); stranger.Decision != event.Unknown || id.liveness != nil {
		t.Errorf("a stranger gave %+v, or loaded the liveness networks", stranger)
	}
	var output bytes.Buffer
	err := id.Files(t.Context(), []string{photo(t, 1, 6), "missing.jpg", photo(t, 3, 1)}, nil,
		func(result Result) error { return result.WriteJSON(&output) })
	if err == nil || !strings.Contains(err.Error(), "1 of 3") {
		t.Errorf("got %v", err)
	}
	const start = `\{"file":"[^"]+\.jpg","faces":\[\{"box":\[\d+,\d+,\d+,\d+\],`
	want := `^` + start + `"decision":"known","nearest":"<b>Zoë","score":[\d.]+,"liveness":"(live|spoof)"\}\]\}\n` +
		`\{"file":"missing.jpg","faces":\[\],"error":"[^"]+no such file or directory"\}\n` +
		start + `"decision":"unknown","nearest":"[^"]+","score":-?[\d.]+,` +
		`"liveness":"unchecked","reason":"no_match"\}\]\}\n$`
	if !regexp.MustCompile(want).Match(output.Bytes()) {
		t.Errorf("got\n%s", &output)
	}
}

func TestAFlawedFaceIsNeverNamed(t *testing.T) {
	id := open(t, train(t, models.LSGM, "a", "b"))
	img, err := picture.Read(photo(t, 1, 1))
	check.OK(t, err)
	defer img.Close()
	faces, err := id.detector.Find(img)
	check.OK(t, err)
	good := id.decide(faces[0])
	faces[0].Flaw = "blurred"
	if flawed := id.decide(faces[0]); good.Decision != event.Known || flawed.Decision != event.Unknown ||
		flawed.Reason != "blurred" || flawed.Nearest != "a" || flawed.Score != good.Score {
		t.Errorf("good: %+v; flawed: %+v", good, flawed)
	}
}

func TestAnotherMethodRanksButNeverDecides(t *testing.T) {
	id := open(t, train(t, "eigen-ns", "a", "b"))
	got := onlyFace(t, id, photo(t, 2, 1))
	if got.Decision != event.Unknown || got.Nearest != "b" || got.Reason != ReasonUncalibrated {
		t.Errorf("got %+v", got)
	}
}

func TestAnEmptyModelNamesNobodyAndAStaleOneIsRefused(t *testing.T) {
	model := train(t, models.LSGM)
	if got := onlyFace(t, open(t, model), photo(t, 1, 1)); got.Decision != event.Unknown || got.Nearest != "" {
		t.Errorf("got %+v", got)
	}
	model.Fingerprint = "old"
	if _, err := tryOpen(t, model); !errors.Is(err, models.ErrStale) {
		t.Errorf("got %v", err)
	}
}

func TestExplainWritesAPrivatePicture(t *testing.T) {
	id := open(t, train(t, models.LSGM, "a"))
	path := filepath.Join(t.TempDir(), "why.png")
	if err := id.Explain(Result{}, path); err == nil {
		t.Error("a picture without a face was explained")
	}
	check.OK(t, id.Explain(Result{Faces: []Face{onlyFace(t, id, photo(t, 1, 6))}}, path))
	data, err := os.ReadFile(path)
	check.OK(t, err)
	drawing, err := png.Decode(bytes.NewReader(data))
	check.OK(t, err)
	if info, _ := os.Stat(path); info.Mode() != 0o600 || !image.Rect(0, 0, 200, 200).In(drawing.Bounds()) {
		t.Errorf("mode %v, bounds %v", info.Mode(), drawing.Bounds())
	}
}

func TestPicturesSearchesFoldersAndTakesFilesAsGiven(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{
		"in/b.JPG", "in/a/c.heic", "in/._b.JPG", "in/Thumbs.db", "in/@eaDir/b.jpg", "none/notes.txt",
	} {
		check.OK(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)))
	}
	check.OK(t, os.Symlink("in", "link"))
	got, err := Pictures([]string{"link", "none/notes.txt", "missing"})
	check.OK(t, err)
	if diff := cmp.Diff([]string{"link/a/c.heic", "link/b.JPG", "none/notes.txt", "missing"}, got); diff != "" {
		t.Error(diff)
	}
	if _, err := Pictures([]string{"none"}); err == nil {
		t.Error("a folder without pictures gave no error")
	}
}

func TestTextKeepsNamesInert(t *testing.T) {
	var output strings.Builder
	check.OK(t, Result{File: "a\n.jpg", Faces: []Face{
		{Box: [4]int{1, 2, 30, 40}, Decision: event.Known, Nearest: "李明", Score: 14.2, Liveness: "live"},
		{Decision: event.Unknown, Nearest: "\x1b[2J", Score: -1, Reason: "no_match"},
	}}.WriteText(&output))
	check.OK(t, Result{File: "b.jpg"}.WriteText(&output))
	want := `a\u000a.jpg: known "李明", score 14.20, liveness live, face 30x40 at 1,2
a\u000a.jpg: unknown (no_match), nearest "\x1b[2J", score -1.00, face 0x0 at 0,0
b.jpg: no face
`
	if diff := cmp.Diff(want, output.String()); diff != "" {
		t.Error(diff)
	}
}
