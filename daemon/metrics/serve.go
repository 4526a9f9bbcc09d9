package metrics

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"

	"facegate/daemon/health"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Config says where metrics and health are served.
type Config struct {
	// Listen is host:port, or empty for nowhere.
	Listen string `yaml:"listen"`
}

// DefaultConfig serves this machine only.
func DefaultConfig() Config { return Config{Listen: "127.0.0.1:8421"} }

// Validate reports a setting that cannot work.
func (c Config) Validate() error {
	if c.Listen == "" {
		return nil
	}
	_, port, err := net.SplitHostPort(c.Listen)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil || port == "" {
		return fmt.Errorf("listen: %q is not an address and port, such as %q", c.Listen, DefaultConfig().Listen)
	}
	return nil
}

// Handler answers /metrics in Prometheus's format, and /health in JSON.
func (m *Metrics) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET /health", func(response http.ResponseWriter, _ *http.Request) {
		report := m.health()
		response.Header().Set("Content-Type", "application/json")
		if report.Status() != health.OK {
			response.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = json.NewEncoder(response).Encode(report)
	})
	return mux
}
