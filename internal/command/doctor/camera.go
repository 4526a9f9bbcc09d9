package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"facegate/capture"
	"facegate/daemon/config"
	"facegate/daemon/health"
	"facegate/daemon/metrics"
)

func checkCameras(ctx context.Context, settings config.Config) []Finding {
	findings := make([][]Finding, len(settings.Cameras))
	var group sync.WaitGroup
	for i, camera := range settings.Cameras {
		group.Go(func() { findings[i] = checkCamera(ctx, camera, settings) })
	}
	group.Wait()
	return slices.Concat(findings...)
}

func checkCamera(ctx context.Context, camera config.Camera, settings config.Config) []Finding {
	subject := "camera " + camera.Name
	name := capture.Describe(camera.Capture.Source)
	recording := capture.IsFile(camera.Capture.Source)
	source, frame, down := capture.Try(ctx, camera.Capture)
	switch {
	case source != nil:
		defer source.Close()
	case !recording && daemonHealth(ctx, settings.Metrics).Cameras[camera.Name]:
		return []Finding{warning(subject,
			"the running facegate gets frames, and a second reader does not ("+down.Cause+")",
			"nothing, as most cameras serve one reader; to try a changed setting, stop facegate first")}
	default:
		return []Finding{failure(subject, name+": "+down.Cause, down.Remedy)}
	}
	size := fmt.Sprintf("%dx%d", frame.Image.Cols(), frame.Image.Rows())
	found := ok(subject, name+" gives frames of "+size)
	if recording {
		found = warning(subject, name+" is a recording of "+size+", which opens no door", "set source to a camera")
	}
	return append([]Finding{found}, checkPicture(ctx, source, frame, camera, settings)...)
}

// checkDaemon lists what a running daemon finds wrong. It has seen the faces that came before doctor did.
func checkDaemon(ctx context.Context, settings config.Config) (findings []Finding) {
	for _, problem := range daemonHealth(ctx, settings.Metrics).Problems {
		findings = append(findings, ofProblem(Warning, "running facegate", problem))
	}
	return findings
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
