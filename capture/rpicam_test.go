package capture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// mockRpicam puts an rpicam-vid on the path that runs the script, and returns the file that lists its arguments.
func mockRpicam(t *testing.T, script string) string {
	program := writeFile(t, "rpicam-vid", "#!/bin/sh\necho \"$@\" >\"$0.args\"\n"+script)
	t.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	return program + ".args"
}

func TestRpicamCamera(t *testing.T) {
	// Television range would make this shadow black.
	shadow := color.RGBA{R: 16, G: 16, B: 16, A: 255}
	var planes [3][]byte
	for i, samples := range []int{128 * 64, 128 * 64 / 4, 128 * 64 / 4} {
		for _, shade := range []color.RGBA{red, shadow} {
			y, cb, cr := color.RGBToYCbCr(shade.R, shade.G, shade.B)
			planes[i] = append(planes[i], bytes.Repeat([]byte{[]byte{y, cb, cr}[i]}, samples/2)...)
		}
	}
	raw := writeFile(t, "frame", string(slices.Concat(planes[:]...)))
	arguments := mockRpicam(t, fmt.Sprintf("while cat '%s'; do sleep 0.05; done", raw))

	source := watch(t, Config{Source: "rpicam --camera 1", Width: 128, Height: 64, Rotate: 180, Timeout: longTimeout})
	checkFrame := func() {
		t.Helper()
		if frame := next(t, source, Now()); !shows(frame, corner, shadow) || !shows(frame, image.Pt(120, 60), red) {
			t.Errorf("got %v above %v", frame.Image.GetVecbAt(4, 4), frame.Image.GetVecbAt(60, 120))
		}
	}
	checkFrame()
	if got, _ := os.ReadFile(arguments); !strings.HasSuffix(string(got),
		"--width 128 --height 64 --framerate 15 --camera 1\n") {
		t.Errorf("arguments: %s", got)
	}
	check.OK(t, syscall.Kill(onlyChild(t), syscall.SIGKILL))
	fixture.Eventually(t, "a restart", func() bool { return slices.Equal(source.history(), []bool{true, false, true}) })
	checkFrame()
}

func TestRpicamFailureIsExplained(t *testing.T) {
	mockRpicam(t, "echo '[0:01:02.345] [678] ERROR: *** no cameras available ***' >&2; exit 255")
	_, err := Probe(t.Context(), Config{Source: "rpicam", Timeout: longTimeout})
	if want := "rpicam: ERROR: *** no cameras available ***"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
