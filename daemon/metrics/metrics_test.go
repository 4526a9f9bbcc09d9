package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"facegate/daemon/health"
	"facegate/daemon/metrics"
	"facegate/internal/event"
)

func get(m *metrics.Metrics, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	m.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

func TestMetricsCountWithoutNames(t *testing.T) {
	m := metrics.New(func() health.Report {
		cameras := map[string]bool{"main": true, `"back"`: false}
		return health.Report{Progressing: true, Cameras: cameras, Broker: new(true), People: 3}
	})
	camera := m.Camera("main")
	camera.Detect.Since(time.Now())
	camera.Frames.Inc()
	person := &event.Person{ID: "id-of-zoe", Name: "Zoë"}
	m.CountEvent(event.Event{Camera: "main", Type: event.Known, Granted: true, Person: person})
	m.CountAlert()
	m.CountReload(http.ErrServerClosed)

	text := get(m, "/metrics").Body.String()
	for _, line := range []string{
		`facegate_stage_seconds_count{camera="main",stage="detect"} 1`,
		`facegate_frames_total{camera="main"} 1`,
		`facegate_events_total{camera="main",granted="true",reason="",type="known"} 1`,
		`facegate_alerts_total 1`,
		`facegate_reloads_total{result="failed"} 1`,
		`facegate_camera_online{camera="main"} 1`,
		`facegate_camera_online{camera="\"back\""} 0`,
		`facegate_broker_connected 1`,
		`facegate_people 3`,
	} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
	if strings.Contains(text, "Zoë") || strings.Contains(text, "id-of-zoe") {
		t.Error("the metrics name a person")
	}
}

func TestHealth(t *testing.T) {
	for _, c := range []struct {
		report health.Report
		code   int
		body   string
	}{
		{health.Report{Progressing: true, Cameras: map[string]bool{"main": true}, People: 2}, 200,
			`{"status":"ok","progressing":true,"cameras":{"main":true},"broker":null,"people":2,"problems":[]}`},
		{health.Report{Progressing: true, Problems: []health.Problem{health.NoOutput}}, 200, `"notice":true`},
		{health.Report{Progressing: true, Problems: []health.Problem{health.BrokerDown}}, 503, `"degraded"`},
		{health.Report{}, 503, `"stuck"`},
	} {
		response := get(metrics.New(func() health.Report { return c.report }), "/health")
		if response.Code != c.code || !strings.Contains(response.Body.String(), c.body) {
			t.Errorf("%+v: %d %s", c.report, response.Code, response.Body)
		}
	}
}
