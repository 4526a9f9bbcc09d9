package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"facegate/capture"
	"facegate/daemon/config"
	"facegate/daemon/health"
	"facegate/daemon/metrics"
)

func checkCameras(ctx context.Context, settings config.Config) []Finding {
	findings := make([]Finding, len(settings.Cameras))
	var group sync.WaitGroup
	for i, camera := range settings.Cameras {
		group.Go(func() { findings[i] = checkCamera(ctx, camera, settings.Metrics) })
	}
	group.Wait()
	return findings
}

func checkCamera(ctx context.Context, camera config.Camera, daemon metrics.Config) Finding {
	subject := "camera " + camera.Name
	source := camera.Capture.Source
	size, err := capture.Probe(ctx, camera.Capture)
	switch {
	case err == nil && capture.IsFile(source):
		return warning(subject, fmt.Sprintf("%s is a recording of %dx%d, which opens no door", source, size.X, size.Y),
			"set source to a camera")
	case err == nil:
		return ok(subject, fmt.Sprintf("%s gives frames of %dx%d", source, size.X, size.Y))
	case !capture.IsFile(source) && daemonHealth(ctx, daemon).Cameras[camera.Name]:
		return warning(subject, fmt.Sprintf("the running facegate gets frames, and a second reader does not (%v)", err),
			"nothing, as most cameras serve one reader; to try a changed setting, stop facegate first")
	}
	return failure(subject, err.Error(), cameraRemedy(source))
}

func cameraRemedy(source string) string {
	switch {
	case capture.IsFile(source):
		return "set source to a device such as /dev/video0, an rtsp:// or http:// URL, rpicam, or a video file that " +
			"exists"
	case strings.HasPrefix(source, "rpicam"):
		return "install rpicam-apps-lite, and check the ribbon cable with: rpicam-hello --list-cameras"
	case strings.Contains(source, " ! "):
		return "try the pipeline in gst-launch-1.0, and install the GStreamer plug-ins that it names"
	case strings.Contains(source, "://"):
		return "check the address, user name and password_file, and that the stream plays in VLC or ffplay"
	}
	return "plug the camera in, close other programs that use it, and set source to its entry in /dev/v4l/by-id; " +
		"for a Raspberry Pi ribbon camera, set source to rpicam"
}

// daemonHealth asks a running daemon, and is empty if there is none.
func daemonHealth(ctx context.Context, daemon metrics.Config) (health health.Report) {
	if daemon.Listen == "" {
		return health
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+daemon.Listen+"/health", nil)
	if err != nil {
		return health
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request) // never through a proxy
	if err != nil {
		return health
	}
	defer response.Body.Close()
	_ = json.NewDecoder(response.Body).Decode(&health)
	return health
}
