package capture

import (
	"errors"
	"image"
	"time"

	"gocv.io/x/gocv"
)

// A feed is an open camera.
type feed interface {
	// grab waits for the next frame.
	grab() error
	// retrieve converts that frame to BGR, unless it is damaged.
	retrieve(into *gocv.Mat) bool
}

// A report says that a frame arrived. If it has a size, the frame is in the shared frame.
type report struct {
	At            time.Duration
	Width, Height int32
}

func (r report) size() image.Point { return image.Pt(int(r.Width), int(r.Height)) }

// drain drains the feed until it fails, filling the shared frame when that is asked
// for. Frames that nobody wants are reported just often enough to prevent a time-out.
func drain(feed feed, shared *sharedFrame, config Config, send func(report) error) error {
	decoded := gocv.NewMat()
	defer decoded.Close()
	var reported time.Duration
	for {
		if err := feed.grab(); err != nil {
			return err
		}
		arrived := report{At: Now()}
		switch {
		case shared.claim(arrived.At):
			if !feed.retrieve(&decoded) {
				shared.reopen()
				continue
			}
			size, err := deliver(decoded, shared, config.Rotate)
			if err != nil {
				return err
			}
			arrived.Width, arrived.Height = int32(size.X), int32(size.Y)
		case arrived.At-reported < config.Timeout/10:
			continue
		}
		reported = arrived.At
		if err := send(arrived); err != nil {
			return err
		}
	}
}

func deliver(decoded gocv.Mat, shared *sharedFrame, degrees int) (image.Point, error) {
	if decoded.Type() != gocv.MatTypeCV8UC3 {
		return image.Point{}, errors.New("frames are not 8-bit BGR; leave appsink out of a pipeline to have them " +
			"converted")
	}
	size := rotatedSize(sizeOf(decoded), degrees)
	pixels, err := shared.picture(size)
	if err != nil {
		return image.Point{}, err
	}
	rotate(decoded, &pixels, degrees)
	return size, nil
}
