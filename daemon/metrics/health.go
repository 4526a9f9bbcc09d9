package metrics

import "github.com/prometheus/client_golang/prometheus"

// Health is the daemon's state at one moment.
type Health struct {
	// Progressing is false if a pipeline is stuck. One that waits for a camera which is down is not.
	Progressing bool `json:"progressing"`
	// Cameras says which are online.
	Cameras map[string]bool `json:"cameras"`
	// Broker says whether it is connected, and is nil if none is set.
	Broker *bool `json:"broker"`
	People int   `json:"people"`
	// AuditFailing is true while the audit log cannot be written.
	AuditFailing bool `json:"audit_failing,omitempty"`
	// Undelivered counts the events that expired before the broker took them.
	Undelivered uint64 `json:"-"`
}

// Status sums the health up as ok, degraded (a camera, the broker or the audit log is down) or stuck.
func (h Health) Status() string {
	if !h.Progressing {
		return "stuck"
	}
	working := (h.Broker == nil || *h.Broker) && !h.AuditFailing
	for _, online := range h.Cameras {
		working = working && online
	}
	if !working {
		return "degraded"
	}
	return "ok"
}

var (
	progressing     = describe("facegate_progressing", "Whether every pipeline makes progress.")
	cameraOnline    = describe("facegate_camera_online", "Whether the camera delivers frames.", "camera")
	brokerConnected = describe("facegate_broker_connected", "Whether the MQTT broker is connected.")
	people          = describe("facegate_people", "People enrolled.")
	auditFailing    = describe("facegate_audit_failing", "Whether the audit log cannot be written.")
	undelivered     = describe("facegate_events_undelivered_total", "Events that expired undelivered.")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

type healthCollector func() Health

// Describe sends nothing, which leaves the collector unchecked: its series come and go with the config.
func (healthCollector) Describe(chan<- *prometheus.Desc) {}

func (read healthCollector) Collect(metrics chan<- prometheus.Metric) {
	health := read()
	metrics <- prometheus.MustNewConstMetric(people, prometheus.GaugeValue, float64(health.People))
	metrics <- flag(progressing, health.Progressing)
	metrics <- flag(auditFailing, health.AuditFailing)
	if health.Broker != nil {
		metrics <- prometheus.MustNewConstMetric(undelivered, prometheus.CounterValue, float64(health.Undelivered))
		metrics <- flag(brokerConnected, *health.Broker)
	}
	for name, online := range health.Cameras {
		metrics <- flag(cameraOnline, online, name)
	}
}

func flag(description *prometheus.Desc, set bool, labels ...string) prometheus.Metric {
	value := 0.0
	if set {
		value = 1
	}
	return prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
}
