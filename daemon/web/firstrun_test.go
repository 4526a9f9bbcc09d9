package web

import (
	"encoding/json"
	"fmt"
	"image/color"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"facegate/daemon/health"
	"facegate/internal/event"
	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

// An install is the real command, running on an empty data folder with a network camera.
type install struct {
	t      testing.TB
	dir    string
	camera *fixture.Camera
	url    string
	pid    int
}

const cameraRate = 10

// settings are further entries of the config's mapping.
func startInstall(t testing.TB, settings ...string) install {
	in := install{t: t, dir: t.TempDir(), camera: fixture.StartCamera(t, cameraRate)}
	in.camera.Show(fixture.PlainFrame(t, 640, 480, color.Gray{Y: 120}))
	in.configure(append(settings, fmt.Sprintf(`cameras: [{source: %q}], liveness: "off"`, in.camera.URL))...)
	return in.start()
}

func (in install) configure(settings ...string) {
	address := freeAddress(in.t) // a reload must come back on the same port
	config := fmt.Sprintf(`{data_dir: data, models: %q, web: {listen: %q}, metrics: {listen: ""}, %s}`,
		fixture.Models(in.t), address, strings.Join(settings, ","))
	check.OK(in.t, os.WriteFile(filepath.Join(in.dir, "facegate.yaml"), []byte(config), 0o600))
}

func (in install) start() install {
	t := in.t
	output, err := os.Create(filepath.Join(in.dir, "output"))
	check.OK(t, err)
	defer output.Close()
	daemon := in.command("run")
	daemon.Stdout, daemon.Stderr = output, output
	check.OK(t, daemon.Start())
	in.pid = daemon.Process.Pid
	t.Cleanup(func() {
		_ = daemon.Process.Signal(syscall.SIGTERM)
		if err := daemon.Wait(); err != nil || t.Failed() {
			t.Errorf("the daemon ended with %v:\n%s", err, in.output())
		}
	})
	fixture.Eventually(t, "the page's address", func() bool {
		in.url = regexp.MustCompile(`url=http://[\d.]+:\d+`).FindString(in.output())
		if strings.Contains(in.output(), "facegate: error") {
			t.Fatal("the daemon did not start")
		}
		return in.url != ""
	})
	in.url = strings.TrimPrefix(in.url, "url=")
	return in
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (in install) command(args ...string) *exec.Cmd {
	return exec.Command(fixture.Binary(in.t), append(args, "--config", filepath.Join(in.dir, "facegate.yaml"))...)
}

func (in install) run(input string, args ...string) {
	in.t.Helper()
	command := in.command(args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		in.t.Fatalf("%q: %v\n%s", args, err, output)
	}
}

func (in install) output() string {
	data, _ := os.ReadFile(filepath.Join(in.dir, "output"))
	return string(data)
}

func (in install) show(sample fixture.Sample) { in.camera.Show(framesOf(in.t, sample)...) }

func (in install) awaitKnown(name, reason string) {
	in.t.Helper()
	fixture.Eventually(in.t, "an event for "+name, func() bool {
		for line := range strings.Lines(in.output()) {
			var e event.Event
			if json.Unmarshal([]byte(line), &e) == nil && e.Type == event.Known && e.Person.Name == name &&
				e.Reason == reason && e.Granted == (reason == "") {
				return true
			}
		}
		return false
	})
}

func TestFromAnEmptyInstallToAKnownEvent(t *testing.T) {
	in := startInstall(t)
	b := browser.Start(t).Open(t, in.url)
	b.See("sudo facegate password")
	b.Inspect("first-run")
	in.run(testPassword+"\n", "password")
	b.Press("I have set it")
	logIn(b)

	b.Press("Add the first person")
	b.Write("Name", "Zoë")
	b.Press("Use the door camera")
	b.Until(`document.querySelector("canvas")?.width === 640`)
	b.InSight("Take pictures")
	b.Inspect("camera-empty")
	b.Press("Take pictures")
	b.See("No usable face was seen")
	in.show(fixture.Resident)
	b.Press("Take pictures")
	b.See("Check that all show the right person")
	b.InSight("Save")
	b.Inspect("camera")
	b.Press("Save")
	b.See("Always allowed")

	b.Press("Door")
	in.awaitKnown("Zoë", "") // without having left the door
	b.See("That is not me")
	seeCaption(b, "Zoë · Let in")
	b.Inspect("known")
}

func TestPageFollowsTheRealDaemon(t *testing.T) {
	broker := mosquitto.Start(t)
	in := startInstall(t, fmt.Sprintf("broker: {url: %q}", broker.URL))
	in.run(testPassword, "password")
	in.run("", "people", "add", "Zoë", fixture.Resident.Video(t))
	b := browser.Start(t).Open(t, in.url)
	logIn(b)

	broker.Kill()
	b.See(health.BrokerDown.Message, strings.ReplaceAll(health.BrokerDown.Remedy, "`", ""))
	in.show(fixture.Resident)
	b.See("so the lock was not told")
	seeCaption(b, "Zoë · Not delivered")
	b.Miss("Let in")
	b.Inspect("broker-down")
	broker.Restart()
	b.Miss(health.BrokerDown.Message)

	in.run("", "people", "disable", "Zoë")
	seeCaption(b, "Zoë · Access is off")

	b.Press("Set up the camera") // saving reloads the daemon
	b.Press("Turn right")
	b.Press("Save")
	b.See("Saved the camera's rotation.")
	fixture.Eventually(t, "the reload", func() bool { return strings.Contains(in.output(), "reloaded") })
	b.Press("Door")
	b.See("Latest visits")
	b.Until(`document.querySelector("canvas")?.width === 480`)
	b.See("sideways")
	b.Inspect("sideways")
	in.camera.Stall()
	b.See("The camera is sending no pictures")
	b.Until(`document.querySelector("#notices .bad")`)
}

func TestCommandReachesTheRunningDaemon(t *testing.T) {
	in := startInstall(t)
	in.show(fixture.Resident)
	in.run("", "people", "add", "a/b", "--camera")
	if !strings.Contains(in.output(), "POST /api/people") {
		t.Error("the command did not go through the daemon")
	}
	in.awaitKnown("a/b", "")
	in.run("", "people", "add", "李明", fixture.Stranger.Video(t))
	in.show(fixture.Stranger)
	in.awaitKnown("李明", "")
}
