package capture

import (
	"image"
	"time"

	"facegate/capture/internal/fault"
	"facegate/capture/internal/picture"

	"gocv.io/x/gocv"
)

// A feed is an open camera.
type feed interface {
	// Grab waits for the next frame, and returns the earliest time at which it can have been taken.
	Grab() (captured time.Duration, err error)
	// Retrieve converts that frame to BGR, unless it is damaged.
	Retrieve(into *picture.Picture) bool
}

// A report says that a frame arrived, or with a Fault why none does. If it has a Size, the frame is in shared memory.
type report struct {
	At, Captured time.Duration
	Size         image.Point
	Fault        *fault.Fault `json:",omitempty"`
}

var errDamaged = fault.Fault{
	Cause:  "the camera's frames are damaged, or too large",
	Remedy: "lower the camera's resolution, and check its cable and power supply",
}

// drain reads the feed until it fails, filling the shared frame when that is asked
// for. Frames that nobody wants are reported just often enough to prevent a time-out.
func drain(feed feed, shared *sharedFrame, config Config, send func(report)) error {
	decoded := picture.New()
	defer decoded.Close()
	var reported time.Duration
	for {
		captured, err := feed.Grab()
		if err != nil {
			return err
		}
		arrived := report{At: Now(), Captured: captured}
		switch {
		case !shared.claim(arrived.At):
			if arrived.At-reported < config.Timeout/10 {
				continue
			}
		case !feed.Retrieve(decoded):
			shared.reopen()
			arrived.Fault = &errDamaged
		default:
			if arrived.Size, err = deliver(decoded, shared, config.Rotate); err != nil {
				return err
			}
		}
		reported = arrived.At
		send(arrived)
	}
}

func deliver(decoded *picture.Picture, shared *sharedFrame, degrees int) (image.Point, error) {
	if decoded.Pixels.Type() != gocv.MatTypeCV8UC3 {
		return image.Point{}, fault.New("frames are not 8-bit BGR", "leave appsink out of the pipeline")
	}
	square := decoded.Square()
	size := picture.RotatedSize(picture.Size(square), degrees)
	pixels, err := shared.picture(size)
	if err != nil {
		return image.Point{}, err
	}
	picture.Rotate(square, &pixels, degrees)
	return size, nil
}

// queueClock dates the frames of a camera on this machine, which wait in a queue while their reader is held up.
type queueClock struct{ empty time.Duration }

// grab runs a read. If that had to wait, the queue was empty when it began.
// Otherwise all that is known is that it was taken after the queue was last empty.
func (q *queueClock) grab(read func() error) (captured time.Duration, err error) {
	const noWait = 2 * time.Millisecond
	start := Now()
	err = read()
	// The wait counts only in part, since the reader may have been stopped with its frame waiting.
	if took := Now() - start; took > noWait || q.empty == 0 {
		q.empty = start + min(took, MaxAge/2)
	}
	return q.empty, err
}
