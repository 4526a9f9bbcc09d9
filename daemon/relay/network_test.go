package relay

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"facegate/internal/testkit/check"
)

func TestNetworkRelay(t *testing.T) {
	switched := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/relay?turn=on", http.StatusFound)
		case user != "admin" || password != "p@ss":
			w.Header().Set("WWW-Authenticate", `Basic realm="relay"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			switched <- r.Method + " " + r.URL.RawQuery
		}
	}))
	defer server.Close()
	passwordFile := filepath.Join(t.TempDir(), "password")
	check.OK(t, os.WriteFile(passwordFile, []byte("p@ss\n"), 0o600))
	base := strings.Replace(server.URL, "://", "://admin@", 1)
	config := Config{URL: base + "/relay?turn=on", Method: "POST", PasswordFile: passwordFile}

	check.OK(t, New(config).Set(t.Context(), true))
	check.OK(t, New(config).Set(t.Context(), false))
	config.OffURL = base + "/relay?turn=off"
	check.OK(t, New(config).Set(t.Context(), false))
	if got := <-switched + ", " + <-switched; got != "POST turn=on, POST turn=off" {
		t.Errorf("the relay got %s", got)
	}

	fails := func(address, cause string) {
		t.Helper()
		err := New(Config{URL: address + "?key=hunter2", Method: "GET"}).Set(t.Context(), true)
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", address, err, cause)
		}
	}
	fails(server.URL+"/relay", "401 Unauthorized")
	fails(base+"/moved", "302 Found")
	server.Close()
	fails(server.URL, "cannot be reached")
	if len(switched) > 0 {
		t.Errorf("the relay also got %s", <-switched)
	}
}
