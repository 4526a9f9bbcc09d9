package pick

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"facegate/capture"
	"facegate/detect"
)

// How much of a source is looked at.
const (
	Interval   = 150 * time.Millisecond // between frames
	CameraTime = 4 * time.Second
	VideoTime  = time.Minute
)

// FrameWait leaves a network camera time to connect.
const FrameWait = 20 * time.Second

// FromSource picks from the start of a video file, or from a camera's next few seconds.
func FromSource(ctx context.Context, config capture.Config, zone detect.Zone, modelsDir string) ([][]byte, error) {
	picker, err := Open(modelsDir, zone)
	if err != nil {
		return nil, err
	}
	defer picker.Close()
	source, err := capture.Open(ctx, config, nil)
	if err != nil {
		return nil, err
	}
	defer source.Close()

	length := CameraTime
	if capture.IsFile(config.Source) {
		length = VideoTime
	}
	frame, err := next(ctx, source, 0)
	for end := frame.At + length; err == nil && frame.At < end; frame, err = next(ctx, source, frame.At+Interval) {
		if err := picker.Add(frame.Image); err != nil {
			return nil, err
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return picker.Pictures()
}

func next(ctx context.Context, source capture.Source, notBefore time.Duration) (capture.Frame, error) {
	ctx, cancel := context.WithTimeout(ctx, FrameWait)
	defer cancel()
	frame, err := source.Next(ctx, notBefore)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no picture came for %v; `facegate doctor` can tell why", FrameWait)
	}
	return frame, err
}
