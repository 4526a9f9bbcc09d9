package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"facegate/daemon/health"
)

var (
	progressing     = describe("facegate_progressing", "Whether every pipeline makes progress.")
	cameraOnline    = describe("facegate_camera_online", "Whether the camera delivers frames.", "camera")
	brokerConnected = describe("facegate_broker_connected", "Whether the MQTT broker is connected.")
	healthy         = describe("facegate_healthy", "Whether the status at /health is ok.")
	people          = describe("facegate_people", "People enrolled.")
	auditFailing    = describe("facegate_audit_failing", "Whether the audit log cannot be written.")
	undelivered     = describe("facegate_events_undelivered_total", "Events that expired undelivered.")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

type healthCollector func() health.Report

// Describe sends nothing, which leaves the collector unchecked: its series come and go with the config.
func (healthCollector) Describe(chan<- *prometheus.Desc) {}

func (read healthCollector) Collect(metrics chan<- prometheus.Metric) {
	report := read()
	metrics <- prometheus.MustNewConstMetric(people, prometheus.GaugeValue, float64(report.People))
	metrics <- flag(healthy, report.Status() == health.OK)
	metrics <- flag(progressing, report.Progressing)
	metrics <- flag(auditFailing, report.AuditFailing)
	if report.Broker != nil {
		metrics <- prometheus.MustNewConstMetric(undelivered, prometheus.CounterValue, float64(report.Undelivered))
		metrics <- flag(brokerConnected, *report.Broker)
	}
	for name, online := range report.Cameras {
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
