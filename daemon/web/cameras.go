package web

import (
	"context"

	"facegate/daemon/pipeline"
	"facegate/detect"
)

// Cameras is what the running daemon shows of its cameras. It is used from many goroutines.
type Cameras interface {
	// Names lists the cameras in the order of the config.
	Names() []string
	// Zone is where faces count in the frames of one of those cameras.
	Zone(camera string) detect.Zone
	// Watch sends a camera's frames until ctx ends, and then closes the channel. A reader that is
	// slow misses frames. Frames are enrolled from, so they have the camera's own size and nothing drawn on them.
	Watch(ctx context.Context, camera string) (<-chan pipeline.View, error)
	// VisitPicture is a JPEG of a recent visitor, whose face is the dominant one in it, with
	// room around the face for the detector to find it again.
	VisitPicture(visitID string) ([]byte, bool)
}
