package chaos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

const (
	topics          = event.Topics("front")
	framesPerSecond = 10
)

// site is a door, its camera, its broker under the sample ACL, and a consumer that
// works a lock. One enrolled person walks up every few seconds.
type site struct {
	t      *testing.T
	dir    string
	camera *fixture.Camera
	broker *mosquitto.Broker
	daemon *exec.Cmd

	events, records, status, health *mosquitto.Subscriber

	acted   map[string]bool     // the ids of the events that opened the lock
	handled int                 // how many of the events the lock has been given
	unlocks []mosquitto.Message // those that opened it
}

func startSite(t *testing.T) *site {
	clips := fixture.Data(t, "data", "clips", "person-a")
	s := &site{t: t, dir: t.TempDir(), acted: map[string]bool{}}

	photos := filepath.Join(s.dir, "gallery", "Zoë")
	check.OK(t, os.MkdirAll(photos, 0o700))
	fixture.FFmpeg(t, "-i", filepath.Join(clips, "again.mkv"), "-vf", "fps=2", filepath.Join(photos, "%d.jpg"))
	visit := fixture.ClipFrames(t, filepath.Join(clips, "yes.mkv"), framesPerSecond)
	empty := slices.Repeat([][]byte{fixture.PlainFrame(t, 640, 480, color.Gray{Y: 128})}, framesPerSecond*5/2)
	s.camera = fixture.StartCamera(t, framesPerSecond, slices.Concat(visit, empty)...)

	s.broker = mosquitto.Start(t, mosquitto.Users("front", "homeassistant", "audit"),
		mosquitto.ACL(fixture.Root(t, "contrib", "mosquitto", "facegate.acl")))
	home := s.broker.As("homeassistant")
	s.events = home.Subscribe(t, topics.Event())
	s.status = home.Subscribe(t, topics.Status())
	s.health = home.Subscribe(t, topics.Camera("main"))
	s.records = s.broker.As("audit").Subscribe(t, topics.Audit())

	check.OK(t, os.WriteFile(s.path("facegate.yaml"), fmt.Appendf(nil, `
door: front
data_dir: %q
models: %q
cameras: [{source: %q}]
broker: {url: "mqtt://front:%s@%s"}
cool_down: 0s
web: {listen: ""}
metrics: {listen: ""}
`, s.dir, fixture.Data(t, "models"), s.camera.URL, mosquitto.Password("front"), s.broker.Address), 0o600))
	t.Cleanup(func() {
		s.killDaemon()
		if t.Failed() {
			log := s.read("stderr")
			t.Logf("the end of the daemon's log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) read(name string) []byte { return check.Value(os.ReadFile(s.path(name))) }

func (s *site) startDaemon() {
	appendTo := func(name string) *os.File {
		file := check.Value(os.OpenFile(s.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
		s.t.Cleanup(func() { _ = file.Close() })
		return file
	}
	command := exec.Command(fixture.Binary(s.t), "run", "--config", s.path("facegate.yaml"))
	command.Stdout, command.Stderr = appendTo("stdout"), appendTo("stderr")
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check.OK(s.t, command.Start())
	s.daemon = command
}

func (s *site) killDaemon() {
	if s.daemon != nil {
		_ = s.daemon.Process.Kill()
		_ = s.daemon.Wait()
	}
}

func (s *site) signalDaemon(signal syscall.Signal) { check.OK(s.t, s.daemon.Process.Signal(signal)) }

func decode[T any](t *testing.T, payload []byte) (value T) {
	t.Helper()
	check.OK(t, json.Unmarshal(payload, &value))
	return value
}

func (s *site) eventsIn(lines []byte) (events []event.Event) {
	for line := range bytes.Lines(lines[:bytes.LastIndexByte(lines, '\n')+1]) {
		events = append(events, decode[event.Event](s.t, line))
	}
	return events
}

func (s *site) printed() []event.Event { return s.eventsIn(s.read("stdout")) }

func (s *site) audited() []event.Event {
	command := exec.Command(fixture.Binary(s.t), "events", "--config", s.path("facegate.yaml"), "--json")
	return s.eventsIn(check.Value(command.Output()))
}

// runLock makes a consumer's three checks on each new message, as of the moment it arrived.
func (s *site) runLock() {
	for _, m := range s.events.Messages()[s.handled:] {
		s.handled++
		if e := decode[event.Event](s.t, m.Payload); e.Granted && m.Received.Before(e.Expires) && !s.acted[e.ID] {
			s.acted[e.ID] = true
			s.unlocks = append(s.unlocks, m)
		}
	}
}
