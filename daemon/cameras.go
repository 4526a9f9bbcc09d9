package daemon

import (
	"context"
	"fmt"
	"slices"

	"facegate/daemon/pipeline"
	"facegate/detect"
)

// Names implements web.Cameras.
func (in *instance) Names() []string { return in.resources.config.CameraNames() }

// Zone implements web.Cameras.
func (in *instance) Zone(camera string) detect.Zone {
	return in.resources.config.Cameras[slices.Index(in.Names(), camera)].Zone
}

// CameraSetup implements web.Setup.
func (in *instance) CameraSetup(camera string) (zone detect.Zone, rotate int) {
	settings := in.resources.config.Cameras[slices.Index(in.Names(), camera)]
	return settings.Zone, settings.Capture.Rotate
}

// SetCameraSetup implements web.Setup. The reload that applies it follows after it returns.
func (in *instance) SetCameraSetup(camera string, zone detect.Zone, rotate int) error {
	in.setupMutex.Lock()
	defer in.setupMutex.Unlock()
	if err := in.Flags.SaveSetup(camera, zone, rotate); err != nil {
		return err
	}
	in.setupChanged.Send()
	return nil
}

// VisitPicture implements web.Cameras.
func (in *instance) VisitPicture(visitID string) ([]byte, bool) { return in.pictures.Get(visitID) }

// Watch implements web.Cameras.
func (in *instance) Watch(ctx context.Context, camera string) (<-chan pipeline.View, error) {
	i := slices.Index(in.Names(), camera)
	if i < 0 {
		return nil, fmt.Errorf("there is no camera %q", camera)
	}
	return in.cameras[i].Subscribe(ctx), nil
}
