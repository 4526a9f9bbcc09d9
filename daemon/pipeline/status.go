package pipeline

import (
	"sync"
	"time"

	"facegate/capture"
	"facegate/detect"
	"facegate/detect/liveness"
	"facegate/detect/liveness/verdict"
)

const colourInterval = 5 * time.Second

// A PictureStatus says what keeps a camera's pictures from opening the door. It goes by frames with a face,
// so an empty grey scene has no fault.
type PictureStatus struct {
	Framing detect.Framing
	// NoColour and TooDark are set from a face that was seen so until the picture recovers.
	NoColour, TooDark bool
	// Delayed is set from a refusal for old frames until a frame is fresh again.
	Delayed bool
}

type statusKeeper struct {
	mutex      sync.Mutex
	status     PictureStatus
	nextColour time.Duration
}

// PictureStatus returns the state after the latest frame.
func (p *Pipeline) PictureStatus() PictureStatus {
	p.status.mutex.Lock()
	defer p.status.mutex.Unlock()
	return p.status.status
}

func (p *Pipeline) updateStatus(frame capture.Frame, faces int, delayed bool) {
	status := p.PictureStatus()
	status.Framing = p.options.Tracker.Framing()
	status.Delayed = delayed || status.Delayed && !p.frame.Fresh()
	if frame.At >= p.status.nextColour && (faces > 0 || status.NoColour || status.TooDark) {
		p.status.nextColour = frame.At + colourInterval
		obstacle := liveness.ColourObstacle(frame.Image)
		status.NoColour = obstacle == verdict.NoColour
		status.TooDark = obstacle == verdict.TooDark
	}
	p.status.mutex.Lock()
	defer p.status.mutex.Unlock()
	p.status.status = status
}
