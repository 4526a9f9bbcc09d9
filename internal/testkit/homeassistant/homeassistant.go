// Package homeassistant gives a test its own real Home Assistant on loopback.
package homeassistant

import (
	"bytes"
	_ "embed" // for launch.py
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

// PythonSetting is the environment variable that names a Python with the homeassistant package.
const PythonSetting = "FACEGATE_HOME_ASSISTANT_PYTHON"

// User is Home Assistant's name at the broker.
const User = "homeassistant"

//go:embed launch.py
var launcher string

// Instance is a Home Assistant process that ends with its test. It has an action notify.phone, which does nothing.
type Instance struct {
	t       testing.TB
	dir     string
	port    string
	token   string
	process *exec.Cmd
}

// Require skips the test if there is no Home Assistant.
func Require(t testing.TB) {
	t.Helper()
	if os.Getenv(PythonSetting) == "" {
		t.Skip("needs Home Assistant, which make check-home-assistant installs")
	}
}

// Start runs Home Assistant with these files in its configuration folder, and the MQTT integration.
func Start(t testing.TB, broker *mosquitto.Broker, files map[string]string) *Instance {
	t.Helper()
	Require(t)
	h := &Instance{t: t, dir: t.TempDir()}
	listener := check.Value(net.Listen("tcp", "127.0.0.1:0"))
	_, h.port, _ = net.SplitHostPort(listener.Addr().String())
	check.OK(h.t, listener.Close())
	for name, content := range files {
		check.OK(t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
		check.OK(t, os.WriteFile(h.path(name), []byte(content), 0o600))
	}
	host, port, _ := net.SplitHostPort(broker.Address)
	check.OK(t, os.MkdirAll(h.path(".storage"), 0o700))
	entry := fmt.Appendf(nil, mqttEntry, host, port, User, mosquitto.Password(User))
	check.OK(t, os.WriteFile(h.path(".storage/core.config_entries"), entry, 0o600))
	t.Cleanup(func() {
		h.Stop(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("Home Assistant's log:\n%s", h.Log())
		}
	})
	h.Run()
	return h
}

// mqttEntry is what the MQTT integration's dialog stores.
const mqttEntry = `{"version": 1, "minor_version": 1, "key": "core.config_entries", "data": {"entries": [{
	"entry_id": "mqtt", "domain": "mqtt", "title": "MQTT", "source": "user", "version": 2, "minor_version": 1,
	"data": {"broker": %q, "port": %s, "username": %q, "password": %q, "protocol": "5"}}]}}`

func (h *Instance) path(name string) string { return filepath.Join(h.dir, name) }

// Run starts a stopped instance, and returns once it has started.
func (h *Instance) Run() {
	h.t.Helper()
	appendTo := func(name string) *os.File {
		file := check.Value(os.OpenFile(h.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
		h.t.Cleanup(func() { _ = file.Close() })
		return file
	}
	command := exec.Command(os.Getenv(PythonSetting), "-P", "-c", launcher, h.dir)
	// Without its bytecode, each start compiles Home Assistant again.
	command.Env = append(os.Environ(), "SETUP_PORT="+h.port, "PYTHONDONTWRITEBYTECODE=")
	command.Stdout = appendTo("reports")
	command.Stderr = appendTo("log")
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	earlier := len(h.reports())
	check.OK(h.t, command.Start())
	h.process = command
	fixture.Eventually(h.t, "Home Assistant to start", func() bool {
		for _, r := range h.reports()[earlier:] {
			if r.Token != "" {
				h.token = r.Token
				return true
			}
		}
		return false
	})
}

// Stop sends a signal, and waits for the exit.
func (h *Instance) Stop(signal syscall.Signal) {
	if h.process != nil {
		_ = h.process.Process.Signal(signal)
		_ = h.process.Wait()
		h.process = nil
	}
}

// Log returns the warnings and errors of every run.
func (h *Instance) Log() string { return string(check.Value(os.ReadFile(h.path("log")))) }

type report struct {
	Token string
	Call  struct {
		Domain  string
		Service string
		Data    map[string]any `json:"service_data"`
	}
}

func (h *Instance) reports() (reports []report) {
	for line := range bytes.Lines(check.Value(os.ReadFile(h.path("reports")))) {
		if bytes.HasSuffix(line, []byte("\n")) {
			var r report
			check.OK(h.t, json.Unmarshal(line, &r))
			reports = append(reports, r)
		}
	}
	return reports
}

// Calls returns the data of each call of an action, such as lock.unlock, in every run.
func (h *Instance) Calls(action string) (calls []map[string]any) {
	for _, r := range h.reports() {
		if r.Call.Domain+"."+r.Call.Service == action {
			calls = append(calls, r.Call.Data)
		}
	}
	return calls
}

// Call performs an action on an entity, and returns when it is done.
func (h *Instance) Call(action, entity string) {
	h.t.Helper()
	path := "/api/services/" + strings.Replace(action, ".", "/", 1)
	body, status := h.request(http.MethodPost, path, fmt.Sprintf(`{"entity_id":%q}`, entity))
	if status != http.StatusOK {
		h.t.Fatalf("%s: %d %s", action, status, body)
	}
}

// State is an entity's state.
type State struct {
	Entity     string `json:"entity_id"`
	State      string
	Attributes map[string]any
}

// States returns every entity, by its id.
func (h *Instance) States() map[string]State {
	h.t.Helper()
	body, _ := h.Get("/api/states")
	var list []State
	check.OK(h.t, json.Unmarshal(body, &list))
	states := map[string]State{}
	for _, state := range list {
		states[state.Entity] = state
	}
	return states
}

// Await waits for an entity's state. That of an entity which does not exist is empty.
func (h *Instance) Await(entity, state string) {
	h.t.Helper()
	fixture.Eventually(h.t, fmt.Sprintf("%s to be %q", entity, state), func() bool {
		return h.States()[entity].State == state
	})
}

// Get reads a path with a login, as the phone app does.
func (h *Instance) Get(path string) (body []byte, status int) {
	h.t.Helper()
	return h.request(http.MethodGet, path, "")
}

func (h *Instance) request(method, path, content string) (body []byte, status int) {
	h.t.Helper()
	request := check.Value(http.NewRequest(method, "http://127.0.0.1:"+h.port+path, strings.NewReader(content)))
	request.Header.Set("Authorization", "Bearer "+h.token)
	response, err := http.DefaultClient.Do(request)
	check.OK(h.t, err)
	defer response.Body.Close()
	return check.Value(io.ReadAll(response.Body)), response.StatusCode
}
