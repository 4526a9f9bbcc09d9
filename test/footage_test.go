package test

import (
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// enrolledFrom names the one clip that each resident's photos are taken from. People d and e are strangers.
var enrolledFrom = map[string]string{"a": "again", "b": "bird", "c": "book"}

func clip(t testing.TB, person, name string) string {
	t.Helper()
	return fixture.Data(t, "data", "clips", "person-"+person, name+".mkv")
}

// otherClips lists a person's clips, less the one that they are enrolled from.
func otherClips(t testing.TB, person string) (clips []string) {
	t.Helper()
	for _, path := range glob(t, fixture.Data(t, "data", "clips", "person-"+person), "*.mkv") {
		if filepath.Base(path) != enrolledFrom[person]+".mkv" {
			clips = append(clips, path)
		}
	}
	return clips
}

func glob(t testing.TB, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s in %s: %v", pattern, dir, err)
	}
	return paths
}

func onnxDir(t testing.TB) string {
	t.Helper()
	return fixture.Data(t, "models")
}

// addPhotos puts two frames a second of a resident's clip into a gallery.
func addPhotos(t testing.TB, gallery, person string) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), person)
	check.OK(t, os.Mkdir(folder, 0o700))
	fixture.FFmpeg(t, "-i", clip(t, person, enrolledFrom[person]), "-vf", "fps=2",
		"-q:v", "2", filepath.Join(folder, "%d.jpg"))
	check.OK(t, os.Rename(folder, filepath.Join(gallery, person)))
}

func train(t testing.TB, gallery string, flags ...string) (model string) {
	t.Helper()
	model = filepath.Join(t.TempDir(), "model.lsgm")
	facegate(t, append([]string{"train", "--gallery", gallery, "--out", model, "--models", onnxDir(t)}, flags...)...)
	return model
}

// facegate runs a command that must succeed.
func facegate(t testing.TB, args ...string) {
	t.Helper()
	if output, err := exec.Command(fixture.Binary(t), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
}

var trained struct {
	sync.Mutex
	residents []byte
}

// residents returns the test's own copy of a model of a, b and c.
func residents(t testing.TB) (model string) {
	t.Helper()
	trained.Lock()
	defer trained.Unlock()
	if trained.residents == nil {
		gallery := t.TempDir()
		for person := range enrolledFrom {
			addPhotos(t, gallery, person)
		}
		trained.residents = read(t, train(t, gallery))
	}
	model = filepath.Join(t.TempDir(), "model.lsgm")
	check.OK(t, os.WriteFile(model, trained.residents, 0o600))
	return model
}

// join makes one video of several that are encoded alike.
func join(t testing.TB, parts ...string) (video string) {
	t.Helper()
	var list strings.Builder
	for _, part := range parts {
		fmt.Fprintf(&list, "file '%s'\n", part)
	}
	listFile := filepath.Join(t.TempDir(), "list")
	check.OK(t, os.WriteFile(listFile, []byte(list.String()), 0o600))
	video = filepath.Join(t.TempDir(), "joined.mkv")
	fixture.FFmpeg(t, "-f", "concat", "-safe", "0", "-i", listFile, "-c", "copy", video)
	return video
}

// film encodes what the arguments give ffmpeg.
func film(t testing.TB, args ...string) (video string) {
	t.Helper()
	video = filepath.Join(t.TempDir(), "film.mkv")
	args = append(args, "-c:v", "libx264", "-preset", "ultrafast", "-crf", "23", "-pix_fmt", "yuv420p", video)
	fixture.FFmpeg(t, args...)
	return video
}

const cameraRate = 10

// startCamera starts a network camera that shows nobody.
func startCamera(t testing.TB) *fixture.Camera {
	t.Helper()
	return fixture.StartCamera(t, cameraRate, nobody(t))
}

func nobody(t testing.TB) []byte {
	t.Helper()
	return fixture.PlainFrame(t, 640, 480, color.Gray{Y: 120})
}

// standing returns a camera's frames of one person.
func standing(t testing.TB, person string) [][]byte {
	t.Helper()
	name := map[string]string{"a": "yes", "b": "thanks", "c": "learn", "d": "night", "e": "want"}[person]
	return fixture.ClipFrames(t, clip(t, person, name), cameraRate)
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check.OK(t, err)
	return content
}
