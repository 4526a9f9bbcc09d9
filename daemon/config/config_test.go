package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"

	"facegate/daemon/config"
	"facegate/daemon/visit"
	"facegate/internal/yamlfile"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "facegate.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, flags config.Flags) config.Config {
	t.Helper()
	c, err := flags.Load()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSampleStatesEveryDefault(t *testing.T) {
	var sample config.Config
	if err := yamlfile.Read("facegate.yaml", &sample); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(config.Default(), sample); diff != "" {
		t.Errorf("(-default +sample):\n%s", diff)
	}

	text, err := os.ReadFile("facegate.yaml")
	if err != nil {
		t.Fatal(err)
	}
	all, err := yaml.Marshal(config.Default())
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(all)) {
		if key, _, _ := strings.Cut(strings.TrimLeft(line, " -"), ":"); !strings.Contains(string(text), key+":") {
			t.Errorf("the sample leaves out %s", key)
		}
	}
}

func TestSettingsLeftOutKeepTheirDefaults(t *testing.T) {
	t.Setenv("STATE_DIRECTORY", "/state")
	path := write(t, `
door: 007
liveness: off
false_accept: 1e-4
gallery: people
alert: {visits: 3}
audit:
web:
  # listen: ""
cameras:
  - name: outside
    source: 0
    zone: {left: 0.25}
  - {name: 李明's, source: "rtsp://camera.invalid/a", timeout: 2s}
`)
	want := config.Default()
	want.File = path
	want.Door = "007"
	want.DataDir = "/state"
	want.Model = "/state/model.lsgm"
	want.Audit.Dir = "/state/audit"
	want.Gallery = filepath.Join(filepath.Dir(path), "people")
	want.Visits.Liveness, want.Visits.FalseAccept, want.Visits.Alert.Visits = visit.LivenessOff, 1e-4, 3
	want.Cameras = append(want.Cameras, want.Cameras[0])
	want.Cameras[0].Name, want.Cameras[0].Capture.Source, want.Cameras[0].Zone.Left = "outside", "0", 0.25
	want.Cameras[1].Name = "李明's"
	want.Cameras[1].Capture.Source = "rtsp://camera.invalid/a"
	want.Cameras[1].Capture.Timeout = 2 * time.Second
	if diff := cmp.Diff(want, load(t, config.Flags{File: path})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFlagsAlone(t *testing.T) {
	t.Setenv("STATE_DIRECTORY", "")
	t.Setenv("XDG_DATA_HOME", "/own")
	host, _ := os.Hostname()
	c := load(t, config.Flags{Source: "clip.mkv", Model: "my.lsgm"})
	if c.File != "" || c.Door != host || c.DataDir != "/own/facegate" ||
		c.Model != "my.lsgm" || c.Gallery != "" || !c.Recording() {
		t.Errorf("got %+v", c)
	}
	c = load(t, config.Flags{Source: "0", Model: "/own/facegate/model.lsgm"})
	if c.Gallery != "/own/facegate/gallery" || c.Recording() {
		t.Errorf("got %+v", c)
	}
}

func TestFlagsOverrideTheFile(t *testing.T) {
	path := write(t, `
door: front
gallery: /people
models: /onnx
broker: {url: "mqtt://file.invalid", username: door}
cameras: [{name: porch, source: "rtsp://me@camera.invalid", password_file: camera, rotate: 90}]
`)
	c := load(t, config.Flags{
		File: path, Door: "back", Model: "m", Models: "o", Broker: "mqtt://flag.invalid", Source: "clip.mkv",
	})
	camera := c.Cameras[0]
	got := []any{c.Door, c.Gallery, c.Model, c.Models, c.Broker.URL, c.Broker.Username,
		camera.Name, camera.Capture.Source, camera.Capture.Rotate}
	want := []any{"back", "/people", "m", "o", "mqtt://flag.invalid", "door", "porch", "clip.mkv", 90}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBadConfigs(t *testing.T) {
	for content, want := range map[string]string{
		"dor: front":                                    "line 1: dor: unknown key",
		"broker:\n  uri: mqtt://host":                   "line 2: broker.uri: unknown key",
		"cameras:\n- name: a\n  sorce: 0":               "line 3: cameras[0].sorce: unknown key",
		"cameras:\n- zone: {lft: 0}":                    "line 2: cameras[0].zone.lft: unknown key",
		"alert: {visit: 3}":                             "line 1: alert.visit: unknown key",
		"cameras: /dev/video0":                          "line 1: cameras: expected a list, such as [a, b]",
		"cameras: [rtsp://camera.invalid]":              `line 1: cameras[0]: expected lines of the form "key: value"`,
		"cameras: []":                                   "cameras: list between 1 and 16",
		"cameras: [{source: 0}, {source: 1}]":           `cameras[1].name: two cameras are called "main"`,
		"cameras: [{name: a}, {source: a.mkv}]":         "cameras[1].source: a video file must be the only camera",
		`cameras: [{name: ""}]`:                         "cameras[0].name: must be 1 to 64 printable characters",
		"cameras: [{rotate: 45}]":                       "cameras[0].rotate: 45 is not 0, 90, 180 or 270",
		"cameras: [{zone: {right: 640}}]":               "cameras[0].zone: left (0) and right (640) must be fractions",
		"door: a/b":                                     `door: the door id "a/b" contains /, + or #`,
		"false_accept: 0.5":                             "false_accept: 0.5 is not between 0.000000001 and 0.05",
		"false_accept: 0":                               "false_accept: 0 is not between",
		"false_accept: NaN":                             "false_accept: NaN is not between",
		"false_accept: 0,001":                           "line 1: false_accept: expected a number, such as 0.5",
		"liveness: false":                               `liveness: "false" is neither "required" nor "off"`,
		"cool_down: 10":                                 "line 1: cool_down: ",
		"cool_down: -1s":                                "cool_down: must be between 0s and 1h",
		"expires_after: 1h":                             "expires_after",
		"alert: {visits: 1}":                            "alert.visits: must be between 2 and 1000",
		"alert: {lasts: 0s}":                            "alert.lasts: must be at least 1s",
		"audit: {max_mb: 0}":                            "max_mb",
		"metrics: {listen: 8421}":                       `metrics.listen: "8421" is not an address and port`,
		"web: {cert_file: a}":                           "web: cert_file and key_file must be given together",
		"fleet: {key_file: door.key}":                   "fleet.key_file: a fleet needs broker.url",
		"lock: {gpio: 17, url: 'http://relay.invalid'}": "lock: give gpio or url, not both",
		"lock: {url: 'relay.invalid/?key=hunter2'}":     "lock.url: not an http:// or https:// address",
		"lock: {gpio: 'pin 11'}":                        `lock.gpio: "pin 11" is not a line`,
		"lock: {gpio: 17, pulse: 1h}":                   "lock.pulse: must be between 100ms and 1m0s",
		"lock: {exit_button: 27}":                       "lock.exit_button: needs a relay",
		"lock: {gpio: 17}\nlight: {gpio: gpio17}":       "the line GPIO17 is given twice",
		"fleet: {publisher: true}":                      "fleet.publisher: a fleet needs broker.url",
		"fleet: {publisher: true}\nbroker: {url: 'mqtt://b.invalid'}\nlock: {gpio: 4}": "it is no door",
		"gallery: ~/faces":                         `write "~/faces" in full`,
		"liveness: required\nliveness: off":        "line 2: ",
		"broker: {url: 'http://me:hunter2@host/'}": "mqtt:// or mqtts://",
	} {
		path := write(t, content)
		_, err := config.Load(path)
		if err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func TestNamedFileMustExist(t *testing.T) {
	if _, err := config.Load(filepath.Join(t.TempDir(), "absent.yaml")); !os.IsNotExist(err) {
		t.Errorf("got %v", err)
	}
}
