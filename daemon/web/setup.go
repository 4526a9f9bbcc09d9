package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"facegate/daemon/web/api"
	"facegate/detect"
	"facegate/internal/enrol"
)

// CameraSetup reads and stores the zone and rotation of the cameras that Cameras names.
type CameraSetup interface {
	// CameraSetup gives the rotation in degrees clockwise, and the zone in the rotated frame.
	CameraSetup(camera string) (zone detect.Zone, rotate int)
	// SetCameraSetup returns once they are stored. They may take effect a little later.
	SetCameraSetup(camera string, zone detect.Zone, rotate int) error
}

func describeSetup(zone detect.Zone, rotate int) api.Setup {
	if zone == (detect.Zone{}) {
		zone = detect.WholeFrame
	}
	return api.Setup{Zone: api.Zone(zone), Rotate: rotate, Revision: fmt.Sprint(zone, rotate)}
}

func (s *server) setupOf(camera string) (api.Setup, error) {
	if s.Setup == nil || !slices.Contains(s.cameraNames(), camera) {
		return api.Setup{}, s.noSuchCamera(camera)
	}
	return describeSetup(s.Setup.CameraSetup(camera)), nil
}

func (s *server) getSetup(_ http.ResponseWriter, r *http.Request) (any, error) {
	return s.setupOf(r.PathValue("camera"))
}

func (s *server) putSetup(w http.ResponseWriter, r *http.Request) (any, error) {
	var setup api.Setup
	if err := readJSON(w, r, &setup); err != nil {
		return nil, err
	}
	s.cameraSetup.Lock()
	defer s.cameraSetup.Unlock()
	camera := r.PathValue("camera")
	zone := detect.Zone(setup.Zone)
	current, err := s.setupOf(camera)
	switch {
	case err != nil:
		return nil, err
	case zone == detect.Zone{}:
		return nil, invalid("the zone is missing")
	case zone.Validate() != nil:
		return nil, invalid("zone: %v", zone.Validate())
	case !slices.Contains([]int{0, 90, 180, 270}, setup.Rotate):
		return nil, invalid("rotate must be 0, 90, 180 or 270")
	case setup.Revision != "" && setup.Revision != current.Revision:
		return nil, enrol.Refuse(enrol.ErrStale, "not saved: the camera was set up elsewhere meanwhile")
	}
	if err := s.Setup.SetCameraSetup(camera, zone, setup.Rotate); err != nil {
		return nil, err
	}
	s.people.Audit(r.Context(), "camera", "set the zone and rotation of the camera "+camera)
	slog.Info("a camera was set up", "camera", camera, "from", r.RemoteAddr)
	return describeSetup(zone, setup.Rotate), nil
}
