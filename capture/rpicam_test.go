package capture

import (
	"bytes"
	"cmp"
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
	mockRpicam(t, `exec >&2
echo 'Mode selection for 1296:1296:12:P(15)'
echo '    SRGGB10_CSI2P,640x480/200.16 - Score: 4069'
echo '[0:01:02.345] [678] ERROR RPI pipeline_base.cpp:1358 Camera frontend has timed out!'
for i in 1 2 3 4 5; do echo "#$i (15.00 fps) exp 33.00 ag 8.00 dg 1.00"; done
echo 'ERROR: *** failed to start camera ***'; exit 255`)
	const want = "ERROR RPI pipeline_base.cpp:1358 Camera frontend has timed out!; ERROR: *** failed to start " +
		"camera ***"
	if got := whyDown(t, "rpicam"); !strings.HasPrefix(got, want+" => check the ribbon cable") {
		t.Errorf("got %s", got)
	}
}

type sensorMode struct {
	width, height, bits, fps float64
	cropped                  bool
}

// distance is the score by which rpicam-vid chooses a mode, for a square request of 12 bits.
func (m sensorMode) distance(side, fps float64) float64 {
	miss := func(asked, got float64) float64 { return max(2*(asked-got), (got-asked)/4) }
	return miss(side, m.width) + miss(side, m.height) + 1500*miss(1, m.width/m.height) +
		2000*max(0, fps-m.fps) + 500*(12-m.bits)
}

func TestRpicamChoosesAnUncroppedMode(t *testing.T) {
	sensors := map[string][]sensorMode{
		"Module 1": {
			{width: 640, height: 480, bits: 10, fps: 58},
			{width: 1296, height: 972, bits: 10, fps: 43},
			{width: 1920, height: 1080, bits: 10, fps: 30, cropped: true},
			{width: 2592, height: 1944, bits: 10, fps: 15.6},
		},
		"Module 2": {
			{width: 640, height: 480, bits: 10, fps: 200, cropped: true},
			{width: 1640, height: 1232, bits: 10, fps: 41},
			{width: 1920, height: 1080, bits: 10, fps: 47, cropped: true},
			{width: 3280, height: 2464, bits: 10, fps: 21},
		},
		"Module 3": {
			{width: 1536, height: 864, bits: 10, fps: 120, cropped: true},
			{width: 2304, height: 1296, bits: 10, fps: 56},
			{width: 4608, height: 2592, bits: 10, fps: 14.3},
		},
		"High Quality": {
			{width: 1332, height: 990, bits: 10, fps: 120, cropped: true},
			{width: 2028, height: 1080, bits: 12, fps: 50, cropped: true},
			{width: 2028, height: 1520, bits: 12, fps: 40},
			{width: 4056, height: 3040, bits: 12, fps: 10},
		},
	}
	for _, config := range []Config{{}, {FPS: 5}, {FPS: 30}, {Width: 1280, Height: 720}, {Width: 1920, Height: 1080}} {
		config.Source = "rpicam"
		config = config.withDefaults()
		arguments := config.rpicamArguments()
		var side float64
		check.Value(fmt.Sscanf(arguments[slices.Index(arguments, "--mode")+1], "%f:", &side))
		for name, modes := range sensors {
			chosen := slices.MinFunc(modes, func(a, b sensorMode) int {
				return cmp.Compare(a.distance(side, float64(config.FPS)), b.distance(side, float64(config.FPS)))
			})
			if chosen.cropped {
				t.Errorf("%s with %v: got %+v", name, arguments, chosen)
			}
		}
	}
	if arguments := (Config{Source: "rpicam --mode=640:480"}).rpicamArguments(); slices.Contains(arguments, "--mode") {
		t.Errorf("the user's mode is overridden: %v", arguments)
	}
}
