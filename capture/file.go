package capture

import (
	"context"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"time"

	"gocv.io/x/gocv"

	"facegate/capture/internal/video"
)

// assumedFPS is the rate of a file that states none.
const assumedFPS = 25

type file struct {
	path             string
	video            *video.Capture
	rotate           int
	clock            fileClock
	decoded, rotated gocv.Mat
}

func openFile(config Config) (*file, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if err := checkReadable(config.Source); err != nil {
		return nil, err
	}
	// FFmpeg would take a relative name with a colon for a protocol.
	path, err := filepath.Abs(config.Source)
	if err != nil {
		return nil, err
	}
	opened, ok := video.Open(path, gocv.VideoCaptureFFmpeg)
	if !ok {
		return nil, fmt.Errorf("%s is damaged, or not a video that FFmpeg reads", config.Source)
	}
	size := image.Pt(int(opened.Get(gocv.VideoCaptureFrameWidth)), int(opened.Get(gocv.VideoCaptureFrameHeight)))
	if err := checkSize(size); err != nil {
		opened.Close()
		return nil, fmt.Errorf("%s: %w", config.Source, err)
	}
	fps := opened.Get(gocv.VideoCaptureFPS)
	if !(fps > 0 && fps <= 1000) {
		fps = assumedFPS
	}
	return &file{
		path: config.Source, video: opened, rotate: (opened.TakeOverRotation() + config.Rotate) % 360,
		clock:   fileClock{step: time.Duration(float64(time.Second) / fps)},
		decoded: gocv.NewMat(), rotated: gocv.NewMat(),
	}, nil
}

func checkReadable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("video file: %w", err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a video file", path)
	case info.Size() == 0:
		return fmt.Errorf("%s is empty", path)
	}
	opened, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("video file: %w", err)
	}
	return opened.Close()
}

func (f *file) Next(ctx context.Context, notBefore time.Duration) (Frame, error) {
	for ctx.Err() == nil {
		if !f.video.Grab() {
			if !f.clock.started {
				return Frame{}, fmt.Errorf("%s has no frame that can be decoded", f.path)
			}
			return Frame{}, io.EOF
		}
		at := f.clock.advance(timestamp(f.video))
		if at < notBefore || !f.video.Retrieve(&f.decoded) {
			continue
		}
		if f.rotate == 0 {
			return Frame{Image: f.decoded, At: at}, nil
		}
		rotate(f.decoded, &f.rotated, f.rotate)
		return Frame{Image: f.rotated, At: at}, nil
	}
	return Frame{}, ctx.Err()
}

func (f *file) Close() error {
	if f.video != nil {
		f.video.Close()
		f.video = nil
		f.decoded.Close()
		f.rotated.Close()
	}
	return nil
}

// timestamp is that of the frame last grabbed, or 0 if it has none.
func timestamp(opened *video.Capture) time.Duration {
	return time.Duration(opened.Get(gocv.VideoCapturePosMsec) * float64(time.Millisecond)).Round(time.Microsecond)
}

// fileClock makes a file's timestamps rise. They start again in joined files,
// and OpenCV 4.6 gives none for the frames that the decoder holds at the end.
type fileClock struct {
	step       time.Duration
	started    bool
	at, offset time.Duration
}

func (c *fileClock) advance(stamp time.Duration) time.Duration {
	switch {
	case !c.started:
		c.started = true
		c.offset = -stamp
	case stamp+c.offset > c.at:
		c.at = stamp + c.offset
	case stamp == 0:
		c.at += c.step
	default:
		c.at += c.step
		c.offset = c.at - stamp
	}
	return c.at
}
