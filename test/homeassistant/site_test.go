//go:build homeassistant

package homeassistant

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"facegate/internal/event"
	"facegate/internal/signature"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/homeassistant"
	"facegate/internal/testkit/mosquitto"
)

const (
	key = signature.Key("6f1c0e5d9a7b4c3e8d2f0a1b5c7e9d34") // as in testdata/automations.yaml
	// The name must reach a phone as it is.
	resident = `Zoë "{{ 1 + 1 }}" 李`
)

// unlocker is one unlock automation.
type unlocker struct {
	door       string
	key        signature.Key
	automation string
	helper     string
}

// site is a door with one resident, its camera, its broker and Home Assistant.
type site struct {
	unlocker
	t       *testing.T
	dir     string
	camera  *fixture.Camera
	broker  *mosquitto.Broker
	home    *homeassistant.Instance
	daemon  *exec.Cmd
	events  *mosquitto.Subscriber
	births  *mosquitto.Subscriber
	unlocks int // how many were expected so far
}

func read(t *testing.T, path ...string) string {
	return string(check.Value(os.ReadFile(fixture.Root(t, path...))))
}

// startSite starts all but the daemon. automations is a package in testdata.
func startSite(t *testing.T, u unlocker, acl, automations string) *site {
	homeassistant.Require(t)
	s := &site{unlocker: u, t: t, dir: t.TempDir()}
	s.camera = fixture.StartCamera(t, 10, emptyDoorway(t))
	s.broker = mosquitto.Start(t, mosquitto.Users(u.door, "0101", "short", "deleted", homeassistant.User),
		mosquitto.ACL(fixture.Root(t, acl)))
	s.events = s.broker.As(homeassistant.User).Subscribe(t, event.Topics(u.door).Event())
	s.births = s.broker.As(homeassistant.User).Subscribe(t, "homeassistant/status")

	files := map[string]string{
		"configuration.yaml":     read(t, "test/homeassistant/testdata/configuration.yaml"),
		"packages/facegate.yaml": read(t, "test/homeassistant/testdata", automations),
	}
	for _, name := range []string{"unlock.yaml", "notify.yaml", "light.yaml"} {
		files["blueprints/automation/facegate/"+name] = read(t, "contrib/home-assistant", name)
	}
	s.home = homeassistant.Start(t, s.broker, files)
	s.awaitBirth()

	photos := s.path("gallery/resident")
	check.OK(t, os.MkdirAll(photos, 0o700))
	check.OK(t, os.Rename(fixture.Resident.Photo(t), filepath.Join(photos, "1.jpg")))
	check.OK(t, os.WriteFile(s.path("key"), []byte(u.key+"\n"), 0o600))
	s.configure("")
	rename := exec.Command(fixture.Binary(t), "people", "rename", "resident", resident, "--config", s.path("config"))
	if output, err := rename.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Cleanup(func() {
		s.stopDaemon(syscall.SIGKILL)
		if t.Failed() {
			log, _ := os.ReadFile(s.path("log"))
			t.Logf("facegate's log:\n%s", log)
		}
	})
	return s
}

// step runs a part of the scenario. Each part builds on the last, so a failure ends the test.
func (s *site) step(name string, run func()) {
	s.t.Helper()
	s.t.Log(name)
	run()
	if s.t.Failed() {
		s.t.FailNow()
	}
}

func emptyDoorway(t *testing.T) []byte { return fixture.PlainFrame(t, 640, 480, color.Gray{Y: 128}) }

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// awaitBirth returns when Home Assistant has connected anew, and has made its subscriptions.
func (s *site) awaitBirth() { s.births.Await(s.t, event.Online) }

// configure writes the door's config. Events last as long as they can, which gives a replay its best chance.
func (s *site) configure(more string) {
	check.OK(s.t, os.WriteFile(s.path("config"), fmt.Appendf(nil, `
door: %q
data_dir: %q
models: %q
cameras: [{source: %q, timeout: 1m}]
broker: {url: %q, username: %[1]q, password_file: %[6]q}
signing_key_file: %q
cool_down: 0s
expires_after: 1m
web: {listen: ""}
metrics: {listen: ""}
%s`, s.door, s.dir, fixture.Models(s.t), s.camera.URL, s.broker.URL, s.broker.PasswordFile(s.door), s.path("key"),
		more), 0o600))
}

func (s *site) startDaemon() {
	log := check.Value(os.OpenFile(s.path("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	defer log.Close()
	command := exec.Command(fixture.Binary(s.t), "run", "--config", s.path("config"))
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check.OK(s.t, command.Start())
	s.daemon = command
	s.home.Await(s.entity("binary_sensor", "camera_main"), "on")
}

func (s *site) stopDaemon(signal syscall.Signal) {
	if s.daemon != nil {
		_ = s.daemon.Process.Signal(signal)
		_ = s.daemon.Wait()
		s.daemon = nil
	}
}

func (s *site) restartDaemon(signal syscall.Signal) {
	s.stopDaemon(signal)
	s.home.Await(s.entity("binary_sensor", "camera_main"), "unavailable")
	s.startDaemon()
}

func (s *site) entity(platform, name string) string {
	return platform + ".facegate_" + strings.ToLower(strings.ReplaceAll(s.door, "-", "_")) + "_" + name
}

// visit shows the frames until the door publishes a wanted event, and returns that with its payload.
func (s *site) visit(frames [][]byte, wanted func(event.Event) bool) (e event.Event, payload []byte) {
	seen := len(s.events.Settled(s.t))
	// A stranger is decided on leaving, at the latest.
	s.camera.Show(slices.Concat(frames, slices.Repeat([][]byte{emptyDoorway(s.t)}, 40))...)
	defer s.camera.Show(emptyDoorway(s.t))
	s.events.Until(s.t, "the visit's event", func() bool {
		for _, m := range s.events.Messages()[seen:] {
			seen++
			e = event.Event{}
			payload = m.Payload
			if json.Unmarshal(payload, &e) == nil && wanted(e) {
				return true
			}
		}
		return false
	})
	return e, payload
}

func granted(e event.Event) bool { return e.Granted }

func unknown(e event.Event) bool { return e.Type == event.Unknown }

// publish sends a message with a door's own login, as any client can where no ACL is enforced.
func (s *site) publish(door, levels string, payload []byte) {
	s.broker.As(door).Publish(s.t, event.Topics(door).Under(levels), payload, false)
}

func newGrant(door string) event.Event {
	now := time.Now()
	return event.Event{
		ID: event.NewID(), Visit: event.NewID(), Time: now, Expires: now.Add(time.Minute), Door: door, Camera: "main",
		Type: event.Known, Person: &event.Person{ID: "p1", Name: "Test"}, Granted: true, Liveness: event.LivenessLive,
	}
}

func newRefusal(door string) event.Event {
	e := newGrant(door)
	e.Granted = false
	e.Reason = event.ReasonOutOfHours
	return e
}

func encode(value any) []byte { return check.Value(json.Marshal(value)) }

// expectUnlocks counts the unlocks since it was last called. It sends a sound grant and waits for
// that one's unlock, as the automation has then dealt with every earlier message.
func (s *site) expectUnlocks(u unlocker, what string, want int) {
	s.t.Helper()
	last := newGrant(u.door)
	s.publish(u.door, "event", u.key.Sign(encode(last)))
	short := fmt.Sprintf("%x", sha256.Sum256([]byte(last.ID)))[:7]
	fixture.Eventually(s.t, "a sound grant to unlock after "+what, func() bool {
		states := s.home.States()
		ids := states[u.helper].State
		return (strings.Contains(ids, short) || strings.Contains(ids, last.ID)) &&
			states[u.automation].Attributes["current"] == 0.0
	})
	total := len(s.home.Calls("lock.unlock"))
	if got := total - s.unlocks - 1; got != want {
		s.t.Errorf("%s: %d unlocks, want %d", what, got, want)
	}
	s.unlocks = total
}

func (s *site) expectQuietLog() {
	for line := range strings.Lines(s.home.Log()) {
		if !strings.Contains(line, "Skipping pip installation") {
			s.t.Errorf("Home Assistant logged: %s", line)
		}
	}
}
