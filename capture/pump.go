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

// A report says that a frame arrived. If it has a size, the frame is in the mailbox.
type report struct {
	At            time.Duration
	Width, Height int32
}

func (r report) size() image.Point { return image.Pt(int(r.Width), int(r.Height)) }

// pump drains the feed until it fails, filling the mailbox when that is asked
// for. Frames that nobody wants are reported just often enough to show life.
func pump(feed feed, mailbox *mailbox, config Config, send func(report) error) error {
	decoded := gocv.NewMat()
	defer decoded.Close()
	var reported time.Duration
	for {
		if err := feed.grab(); err != nil {
			return err
		}
		arrived := report{At: Now()}
		switch {
		case mailbox.claim(arrived.At):
			if !feed.retrieve(&decoded) {
				mailbox.reopen()
				continue
			}
			size, err := deliver(decoded, mailbox, config.Rotate)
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

func deliver(decoded gocv.Mat, mailbox *mailbox, rotate int) (image.Point, error) {
	if decoded.Type() != gocv.MatTypeCV8UC3 {
		return image.Point{}, errors.New("frames are not 8-bit BGR; leave appsink out of a pipeline to have them converted")
	}
	size := turnedSize(sizeOf(decoded), rotate)
	pixels, err := mailbox.picture(size)
	if err != nil {
		return image.Point{}, err
	}
	turn(decoded, &pixels, rotate)
	return size, nil
}
