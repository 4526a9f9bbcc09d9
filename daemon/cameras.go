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
