package capture

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"gocv.io/x/gocv"

	"facegate/capture/internal/fault"
	"facegate/capture/internal/mjpeg"
	"facegate/capture/internal/picture"
	"facegate/capture/internal/video"
)

// opencvFeed is a USB camera or a GStreamer pipeline. Any of its calls
// can hang or crash, so only a reader process makes them.
type opencvFeed struct {
	video *video.Capture
	clock queueClock
	// coded receives a USB camera's JPEG frames, and is nil where OpenCV converts them.
	coded *gocv.Mat
}

func openPipeline(description string) (feed, error) {
	if !video.HasBackend(gocv.VideoCaptureGstreamer) {
		return nil, fault.New("this OpenCV is built without GStreamer", "set source to the camera's device or URL")
	}
	opened, ok := video.Open(description, gocv.VideoCaptureGstreamer)
	if !ok {
		return nil, errors.New("cannot start the GStreamer pipeline")
	}
	if opened.Get(gocv.VideoCaptureFrameCount) > 1 {
		return nil, fault.ErrRecording
	}
	return &opencvFeed{video: opened}, nil
}

func openDevice(config Config, path string) (feed, error) {
	// OpenCV does not say why a device failed to open.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fault.New(err.Error(), "add the user to the group video: sudo usermod -aG video USER")
	} else if err != nil {
		return nil, err
	}
	file.Close()
	opened, ok := video.Open(path, gocv.VideoCaptureV4L2)
	if !ok {
		return nil, errors.New("not a V4L2 camera, or another program has it")
	}
	// USB 2 carries larger frames uncompressed only a few times a second.
	if config.Width*config.Height > 640*480 {
		opened.Set(gocv.VideoCaptureFOURCC, video.MJPEG)
	}
	opened.Set(gocv.VideoCaptureFrameWidth, float64(config.Width))
	opened.Set(gocv.VideoCaptureFrameHeight, float64(config.Height))
	opened.Set(gocv.VideoCaptureFPS, float64(config.FPS))
	// OpenCV decodes each JPEG over the last picture, and returns that for a damaged one.
	if codec := opened.Get(gocv.VideoCaptureFOURCC); codec == video.MJPEG || codec == video.JPEG {
		opened.Set(gocv.VideoCaptureConvertRGB, 0)
		return &opencvFeed{video: opened, coded: new(gocv.NewMat())}, nil
	}
	return &opencvFeed{video: opened}, nil
}

func (f *opencvFeed) Grab() (time.Duration, error) {
	return f.clock.grab(func() error {
		if !f.video.Grab() {
			return errors.New("the stream ended")
		}
		return nil
	})
}

func (f *opencvFeed) Retrieve(into *picture.Picture) bool {
	if f.coded == nil {
		return f.video.Retrieve(&into.Pixels)
	}
	return f.video.Retrieve(f.coded) && decodeCoded(*f.coded, into)
}

// decodeCoded takes a row of JPEG bytes, or the picture itself from an OpenCV that has converted it all the same.
func decodeCoded(coded gocv.Mat, into *picture.Picture) bool {
	if coded.Type() == gocv.MatTypeCV8UC3 {
		coded.CopyTo(&into.Pixels)
		return true
	}
	data, err := coded.DataPtrUint8()
	return err == nil && mjpeg.Decode(data, into)
}
