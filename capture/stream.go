package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"gocv.io/x/gocv"

	"facegate/capture/internal/video"
)

// maxAge is the age past which a frame no longer shows who is at the door.
const maxAge = time.Second

// stream is a feed that OpenCV reads. Any of its calls can hang or crash, so only a reader process makes them.
type stream struct {
	video *video.Capture
	// lag is nil where the timestamps do not come from the camera.
	lag *lagMeter
}

func openStream(config Config, address string) (*stream, error) {
	switch kindOf(config.Source) {
	case device:
		return openDevice(config, address)
	case pipeline:
		if !video.HasBackend(gocv.VideoCaptureGstreamer) {
			return nil, errors.New("this OpenCV is built without GStreamer")
		}
		opened, ok := video.Open(address, gocv.VideoCaptureGstreamer)
		if !ok {
			return nil, errors.New("cannot start the GStreamer pipeline")
		}
		return &stream{video: opened}, nil
	}
	opened, ok := video.Open(address, gocv.VideoCaptureFFmpeg)
	if !ok {
		return nil, errors.New("cannot open the stream")
	}
	mjpeg := opened.DeferJPEG()
	if strings.HasPrefix(address, "rtsp") {
		return &stream{video: opened, lag: &lagMeter{}}, nil
	}
	// Played again and again as a camera, a recording would open the door each time.
	if !mjpeg && opened.Get(gocv.VideoCaptureFrameCount) > 0 {
		return nil, errors.New("this is a recording, not a camera; download it and give its path")
	}
	return &stream{video: opened}, nil
}

func openDevice(config Config, path string) (*stream, error) {
	// OpenCV does not say why a device failed to open.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; the user must be in the group video", err)
	} else if err != nil {
		return nil, err
	}
	file.Close()
	opened, ok := video.Open(path, gocv.VideoCaptureV4L2)
	if !ok {
		return nil, errors.New("not a V4L2 camera, or another program has it; a Pi ribbon camera is `source: rpicam`")
	}
	// USB 2 carries larger frames uncompressed only a few times a second.
	if config.Width*config.Height > 640*480 {
		opened.Set(gocv.VideoCaptureFOURCC, video.MJPEG)
	}
	opened.Set(gocv.VideoCaptureFrameWidth, float64(config.Width))
	opened.Set(gocv.VideoCaptureFrameHeight, float64(config.Height))
	opened.Set(gocv.VideoCaptureFPS, float64(config.FPS))
	return &stream{video: opened}, nil
}

func (s *stream) grab() error {
	for warned := false; s.video.Grab(); warned = true {
		if s.lag == nil || s.lag.measure(Now(), timestamp(s.video)) <= maxAge {
			return nil
		}
		if !warned {
			fmt.Fprintln(os.Stderr, "frames are over a second late; if that lasts, use the camera's smaller stream")
		}
	}
	return errors.New("the stream ended")
}

func (s *stream) retrieve(into *gocv.Mat) bool { return s.video.Retrieve(into) }

// lagMeter finds how much later a frame arrives than the promptest one did.
// Frames queue up behind a slow network or decoder, and draining cannot cure that.
type lagMeter struct {
	arrived, stamp, lag time.Duration
}

// clockSlack lets the camera's clock run slow by one part in this many.
const clockSlack = 20

func (m *lagMeter) measure(arrived, stamp time.Duration) time.Duration {
	elapsed, advanced := arrived-m.arrived, stamp-m.stamp
	if m.arrived == 0 || advanced <= 0 {
		m.lag = 0
	} else {
		m.lag = max(0, m.lag+elapsed-advanced-elapsed/clockSlack)
	}
	m.arrived, m.stamp = arrived, stamp
	return m.lag
}
