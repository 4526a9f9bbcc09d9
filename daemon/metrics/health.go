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
	whole := (h.Broker == nil || *h.Broker) && !h.AuditFailing
	for _, online := range h.Cameras {
		whole = whole && online
	}
	if !whole {
		return "degraded"
	}
	return "ok"
}

var (
	progressing     = prometheus.NewDesc("facegate_progressing", "Whether every pipeline makes progress.", nil, nil)
	cameraOnline    = prometheus.NewDesc("facegate_camera_online", "Whether the camera delivers frames.", []string{"camera"}, nil)
	brokerConnected = prometheus.NewDesc("facegate_broker_connected", "Whether the MQTT broker is connected.", nil, nil)
	people          = prometheus.NewDesc("facegate_people", "People enrolled.", nil, nil)
	auditFailing    = prometheus.NewDesc("facegate_audit_failing", "Whether the audit log cannot be written.", nil, nil)
	undelivered     = prometheus.NewDesc("facegate_events_undelivered_total", "Events that expired before the broker took them.", nil, nil)
)

type healthCollector func() Health

func (healthCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{progressing, cameraOnline, brokerConnected, people, auditFailing, undelivered} {
		descriptions <- description
	}
}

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
