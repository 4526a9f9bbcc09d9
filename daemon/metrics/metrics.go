// Package metrics counts and times what the daemon does, and serves that with its health.
// It knows nothing about people: no name or id can leave through it.
package metrics

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"facegate/daemon/health"
	"facegate/internal/event"
)

// Metrics lasts as long as the process, so that a reload resets no counter. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry
	stages   *prometheus.HistogramVec
	frames   *prometheus.CounterVec
	errors   *prometheus.CounterVec
	events   *prometheus.CounterVec
	alerts   prometheus.Counter
	reloads  *prometheus.CounterVec
	health   func() health.Report
}

// New returns metrics that ask report for the daemon's state whenever they are read.
func New(report func() health.Report) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		healthCollector(report),
	)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		registry: registry,
		health:   report,
		stages: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name:    "facegate_stage_seconds",
			Help:    "Time spent in each stage of the pipeline.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 14),
		}, []string{"camera", "stage"}),
		frames:  counters("facegate_frames_total", "Frames examined.", "camera"),
		errors:  counters("facegate_frame_errors_total", "Frames that could not be examined.", "camera"),
		events:  counters("facegate_events_total", "Events decided.", "camera", "type", "granted", "reason"),
		alerts:  counters("facegate_alerts_total", "Alerts raised.").WithLabelValues(),
		reloads: counters("facegate_reloads_total", "Reloads asked for.", "result"),
	}
}

// A Stage times one step of the pipeline.
type Stage struct{ seconds prometheus.Observer }

// Since records that the stage ran from start until now.
func (s Stage) Since(start time.Time) { s.seconds.Observe(time.Since(start).Seconds()) }

// Camera holds one camera's metrics, looked up once and not on every frame.
type Camera struct {
	Detect, Recognise, Liveness, Picture Stage
	// Frame is all the work on one frame.
	Frame          Stage
	Frames, Errors prometheus.Counter
}

// Camera returns the metrics of the camera with this name.
func (m *Metrics) Camera(name string) Camera {
	stage := func(stage string) Stage { return Stage{m.stages.WithLabelValues(name, stage)} }
	return Camera{
		Detect: stage("detect"), Recognise: stage("recognise"), Liveness: stage("liveness"),
		Picture: stage("picture"), Frame: stage("frame"),
		Frames: m.frames.WithLabelValues(name), Errors: m.errors.WithLabelValues(name),
	}
}

// CountEvent counts an event by its kind.
func (m *Metrics) CountEvent(e event.Event) {
	m.events.WithLabelValues(e.Camera, string(e.Type), strconv.FormatBool(e.Granted), e.Reason).Inc()
}

// CountAlert counts an alert.
func (m *Metrics) CountAlert() { m.alerts.Inc() }

// CountReload counts a reload that ended with err.
func (m *Metrics) CountReload(err error) {
	result := "ok"
	if err != nil {
		result = "failed"
	}
	m.reloads.WithLabelValues(result).Inc()
}
