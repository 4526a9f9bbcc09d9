package capture

import (
	"context"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"facegate/capture/internal/fault"
	"facegate/capture/internal/picture"

	"gocv.io/x/gocv"
)

// rpicam-vid pads each row and does not say by how much; rows of a multiple of this need none.
const rpicamAlignment = 128

// rpicamOwnOptions decide the layout of rpicam-vid's output.
var rpicamOwnOptions = []string{"--width", "--height", "--framerate", "--codec", "-o", "--output", "-t", "--timeout"}

func (c Config) rpicamOptions() []string { return strings.Fields(c.Source)[1:] }

func (c Config) validateRpicam() error {
	if c.Width%rpicamAlignment != 0 {
		return fmt.Errorf("width: a ribbon camera needs a multiple of %d, such as 640 or 1280, not %d", rpicamAlignment,
			c.Width)
	}
	if c.Height%2 != 0 {
		return fmt.Errorf("height: a ribbon camera needs an even number, not %d", c.Height)
	}
	for _, option := range c.rpicamOptions() {
		if name, _, _ := strings.Cut(option, "="); slices.Contains(rpicamOwnOptions, name) {
			return fmt.Errorf("source: facegate sets %s itself; size and rate are the keys width, height and fps", name)
		}
	}
	return nil
}

// fullViewSide is the least side of the sensor mode that is asked for. rpicam-vid takes the nearest mode, and
// left alone it picks a crop of the sensor's centre. A square of this size or more is nearest to an uncropped mode
// on Camera Modules 1, 2 and 3 and the High Quality Camera, because their cropped modes are smaller or flatter.
const fullViewSide = 1296

func (c Config) rpicamArguments() []string {
	arguments := []string{"--timeout", "0", "--nopreview", "--codec", "yuv420", "--flush", "--output", "-"}
	setsMode := func(option string) bool { return option == "--mode" || strings.HasPrefix(option, "--mode=") }
	if !slices.ContainsFunc(c.rpicamOptions(), setsMode) {
		arguments = append(arguments, "--mode", fmt.Sprintf("%[1]d:%[1]d", max(fullViewSide, c.Width, c.Height)))
	}
	arguments = append(arguments,
		"--width", strconv.Itoa(c.Width), "--height", strconv.Itoa(c.Height), "--framerate", strconv.Itoa(c.FPS))
	return append(arguments, c.rpicamOptions()...)
}

// runRpicam reads a Pi's ribbon camera, until that fails or ctx ends. rpicam-vid
// is the killable child here, so there is no reader process to pay for.
func (c *camera) runRpicam(ctx context.Context, send func(report)) error {
	// The drain runs beside Next, so it needs a view of its own.
	shared := c.shared.share()
	defer shared.view.Close()
	command := exec.Command("rpicam-vid", c.config.rpicamArguments()...)
	if command.Err != nil {
		return fault.New(command.Err.Error(), "install rpicam-apps-lite")
	}
	// The option --verbose 0 would drop libcamera's errors too.
	command.Env = append([]string{"LIBCAMERA_LOG_LEVELS=*:ERROR", "LIBCAMERA_LOG_NO_COLOR=1"}, os.Environ()...)
	return runChild(ctx, command, func(pipe *os.File) { command.Stdout = pipe }, func(frames io.Reader) error {
		feed := newYUVFeed(frames, image.Pt(c.config.Width, c.config.Height))
		defer feed.close()
		return drain(feed, shared, c.config, send)
	})
}

// yuvFeed reads planar YUV 4:2:0 frames in JPEG's full range. OpenCV's own
// conversion assumes television range, and would turn the shadows black.
type yuvFeed struct {
	frames          io.Reader
	clock           queueClock
	size            image.Point
	raw             []byte
	luma, blue, red gocv.Mat
	wideBlue        gocv.Mat
	wideRed, merged gocv.Mat
}

func newYUVFeed(frames io.Reader, size image.Point) *yuvFeed {
	area := size.X * size.Y
	raw := make([]byte, area*3/2)
	plane := func(size image.Point, pixels []byte) gocv.Mat {
		mat, _ := gocv.NewMatFromBytes(size.Y, size.X, gocv.MatTypeCV8UC1, pixels) // It fails only without pixels.
		return mat
	}
	return &yuvFeed{
		frames: frames, size: size, raw: raw,
		luma: plane(size, raw), blue: plane(size.Div(2), raw[area:]), red: plane(size.Div(2), raw[area*5/4:]),
		wideBlue: gocv.NewMat(), wideRed: gocv.NewMat(), merged: gocv.NewMat(),
	}
}

func (f *yuvFeed) Grab() (time.Duration, error) {
	return f.clock.grab(func() error {
		_, err := io.ReadFull(f.frames, f.raw)
		return err
	})
}

func (f *yuvFeed) Retrieve(into *picture.Picture) bool {
	gocv.Resize(f.blue, &f.wideBlue, f.size, 0, 0, gocv.InterpolationLinear)
	gocv.Resize(f.red, &f.wideRed, f.size, 0, 0, gocv.InterpolationLinear)
	gocv.Merge([]gocv.Mat{f.luma, f.wideRed, f.wideBlue}, &f.merged)
	gocv.CvtColor(f.merged, &into.Pixels, gocv.ColorYCrCbToBGR)
	return true
}

func (f *yuvFeed) close() {
	for _, mat := range []*gocv.Mat{&f.luma, &f.blue, &f.red, &f.wideBlue, &f.wideRed, &f.merged} {
		mat.Close()
	}
}
