package fleet

import (
	"bytes"
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

// settings is the start of a config file for one of the broker's users.
func (s *site) settings(user string) string {
	return fmt.Sprintf("data_dir: .\nmodels: %q\nweb: {listen: ''}\nmetrics: {listen: ''}\n", fixture.Models(s.t)) +
		fmt.Sprintf("broker: {url: %q, username: %s, password_file: %q}\n",
			s.broker.URL, user, s.broker.PasswordFile(user))
}

func TestTheCommandsFromKeysToARevocation(t *testing.T) {
	s, home := newSite(t, 1), t.TempDir()
	s.dir = filepath.Join(home, "publisher")
	config, modelPath := filepath.Join(home, "facegate.yaml"), filepath.Join(home, "other.model")
	check.OK(t, os.WriteFile(config, []byte(s.settings("fleet")), 0o600))
	run := func(succeeds bool, want string, args ...string) {
		t.Helper()
		args = slices.Concat([]string{"fleet"}, args, []string{"--config", config})
		output, err := exec.Command(fixture.Binary(t), args...).CombinedOutput()
		text := string(output)
		if (err == nil) != succeeds || !strings.Contains(text, want) || strings.Contains(text, "AGE-SECRET") {
			t.Fatalf("%v: %v, want %q in\n%s", args, err, want, output)
		}
	}
	run(false, "fleet keys create", "status")
	run(true, "Created key", "keys", "create")
	run(true, "key_file:", "keys", "install", filepath.Join(s.dir, DoorKeyFile))
	run(false, "nobody to publish", "publish")

	door := s.door(0, nil)
	check.OK(t, modelOf(2, 1).Save(modelPath))
	run(true, "Published. People: 2.", "publish", "--model", modelPath)
	s.publisher = s.newPublisher("fleet")
	s.awaitStatus("the acknowledgement", func(s Status) bool { return s.Acknowledged() == 1 })
	run(true, `"model":"`, "status", "--json")
	door.stop()
	check.OK(t, modelOf(1, 1).Save(modelPath))
	run(false, "NOT PUBLISHED: the loss of access of the removed person p1", "status")
	run(true, `STILL HONOURS the removed person p1`, "publish", "--model", modelPath)
	run(false, "1 of 1 doors may still honour", "status")
	run(true, "", "forget", "d0")
	run(true, "Added key", "keys", "rotate")
	run(true, "is left", "keys", "retire")
	run(true, "0 of 0 doors", "status")
}

func TestARealDoorGrantsAndThenRefusesAsThePublishersGalleryChanges(t *testing.T) {
	s := newSite(t, 1)
	photo := fixture.Resident.Photo(t)
	empty := fixture.PlainFrame(t, 640, 480, color.Gray{Y: 120})
	camera := fixture.StartCamera(t, 10, empty)
	configure := func(user, more string) string {
		path := filepath.Join(t.TempDir(), "facegate.yaml")
		check.OK(t, os.WriteFile(path, []byte(s.settings(user)+more), 0o600))
		return "--config=" + path
	}
	publisher := configure("fleet", "")
	door := configure("d0", fmt.Sprintf("door: d0\nliveness: off\ncool_down: 1s\n"+
		"cameras: [{source: %q, timeout: 60s}]\nfleet: {key_file: %q}\n",
		camera.URL, filepath.Join(s.dir, DoorKeyFile)))
	start := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), fixture.Binary(t), args...)
		command.Stderr = t.Output()
		check.OK(t, command.Start())
		t.Cleanup(func() { _ = command.Wait() })
		return command
	}
	events := s.broker.As("homeassistant").Subscribe(t, event.Topics("d0").Event())
	awaitEvent := func(want string) {
		fixture.Eventually(t, "an event with "+want, func() bool {
			return slices.ContainsFunc(events.Messages(), func(m mosquitto.Message) bool {
				return bytes.Contains(m.Payload, []byte(`"name":"Zoë"},`+want))
			})
		})
	}
	// The visitor comes and goes, however slow the door is to start.
	camera.Show(append(fixture.Resident.Frames(t), slices.Repeat([][]byte{empty}, 40)...)...)

	check.OK(t, start("people", "add", publisher, "Zoë", photo).Wait())
	start("fleet", "publish", publisher, "--dir", s.dir, "--watch")
	start("run", door)
	awaitEvent(`"granted":true`)
	check.OK(t, start("people", "disable", publisher, "Zoë").Wait())
	awaitEvent(`"granted":false,"reason":"disabled"`)
}
