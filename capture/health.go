package capture

import (
	"cmp"
	"log/slog"

	"facegate/capture/internal/fault"
	"facegate/internal/secret"
)

// Health says whether a camera gives frames.
type Health struct {
	Online bool
	// Cause says why it does not, and Remedy what to do. They hold no password.
	Cause, Remedy string
}

// usualRemedies are for failures that come with none of their own.
var usualRemedies = map[kind]string{
	recording: "set source to a device such as /dev/video0, an rtsp:// or http:// URL, rpicam, " +
		"or a video file that exists",
	device: "plug the camera in, close other programs that use it, and set source to its entry in " +
		"/dev/v4l/by-id; for a Raspberry Pi ribbon camera, set source to rpicam",
	stream:   "check the camera's address, power and network, and that the stream plays in VLC or ffplay",
	rpicam:   "check the ribbon cable with rpicam-hello --list-cameras, and stop other programs that use the camera",
	pipeline: "try the pipeline in gst-launch-1.0, and install the GStreamer plug-ins that it names",
}

func offline(source string, err error) Health {
	found := fault.Of(err)
	return Health{
		Cause:  secret.Mask(maskProperties(found.Cause, source)),
		Remedy: cmp.Or(found.Remedy, usualRemedies[kindOf(source)]),
	}
}

// healthReporter reports changes only, so that a long outage does not fill the log.
type healthReporter struct {
	source string
	notify func(Health)
	last   Health
}

func (h *healthReporter) up() {
	h.last = Health{Online: true}
	slog.Info("camera online", "source", Describe(h.source))
	h.notify(h.last)
}

func (h *healthReporter) down(err error) {
	health := offline(h.source, err)
	if health != h.last {
		h.last = health
		slog.Warn("camera offline", "source", Describe(h.source), "cause", health.Cause, "remedy", health.Remedy)
		h.notify(health)
	}
}
