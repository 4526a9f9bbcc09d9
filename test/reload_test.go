package test

import (
	"os"
	"strings"
	"testing"
	"time"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/mosquitto"
)

func TestReadyWithCameraAndBrokerDown(t *testing.T) {
	t.Parallel()
	broker, d := mosquitto.Start(t), newDoor(t)
	broker.Kill()
	systemd := d.listenAsSystemd(time.Second)
	d.start("--config", d.configure("broker: {url: %q}\ncameras: [{source: /dev/video63}]", broker.URL))
	systemd.await(t, "READY=1", 1)
	systemd.await(t, "WATCHDOG=1", 2)
	d.awaitHealth(`{"status":"degraded","progressing":true,"cameras":{"main":false},"broker":false`)
	d.reload("reloaded")
	systemd.await(t, "RELOADING=1\nMONOTONIC_USEC=", 1)
	systemd.await(t, "READY=1", 2)

	second := newDoor(t).start("--config", d.path("facegate.yaml"))
	if second.wait() == 0 || !strings.Contains(second.stderr.String(), "another facegate") {
		t.Error("a second daemon ran the same door")
	}
	d.stop()
}

func TestReloadTakesGoodChangesAndSurvivesBadOnes(t *testing.T) {
	t.Parallel()
	first, second, broker, d := startCamera(t), startCamera(t), mosquitto.Start(t), newDoor(t)
	model, status := residents(t), broker.Subscribe(t, "facegate/front/status")
	configure := func(model, camera, more string) string {
		return d.configure("broker: {url: %q}\ncool_down: 1h\nmodel: %s\ncameras: [{source: %s}]\n%s",
			broker.URL, model, camera, more)
	}
	d.start("--config", configure(model, first.URL, ""))
	first.Show(standing(t, "a")...)
	d.stdout.awaitGrant(t, "a")
	status.Await(t, event.Online)

	damaged := d.path("damaged.lsgm")
	check.OK(t, os.WriteFile(damaged, read(t, model)[:1000], 0o600))
	configure(model, second.URL, "livenes: off")
	d.reload("livenes: unknown key")
	configure(damaged, second.URL, "")
	d.reload("the model is damaged")
	configure(model, strings.Replace(second.URL, "://", "://me@", 1)+", password_file: "+d.path("absent"), "")
	d.reload("cameras[0].password_file")
	first.Show(standing(t, "c")...)
	d.stdout.awaitGrant(t, "c")
	if strings.Count(d.stderr.String(), "camera online") != 1 || second.Connections() != 0 {
		t.Error("a refused reload touched a camera")
	}

	second.Show(standing(t, "a")...)
	configure(model, second.URL, "")
	d.reload("reloaded")
	d.awaitHealth(`"main":true`)
	d.awaitFrames(10)
	second.Show(standing(t, "b")...)
	d.stdout.awaitGrant(t, "b")
	failed := d.metric(`facegate_reloads_total{result="failed"}`)
	ok := d.metric(`facegate_reloads_total{result="ok"}`)
	if failed != 3 || ok != 1 {
		t.Errorf("%v reloads failed and %v did not", failed, ok)
	}
	if grants := strings.Count(d.stdout.String(), `"granted":true`); grants != 3 {
		t.Errorf("%d grants: the cool-down did not outlast the reload", grants)
	}
	for _, message := range status.Settled(t) {
		if string(message.Payload) == event.Offline {
			t.Error("the door went offline")
		}
	}
}

func TestReloadGoesBackIfTheNewConfigCannotStart(t *testing.T) {
	t.Parallel()
	camera := startCamera(t)
	other, d := newDoor(t).watch(camera.URL, ""), newDoor(t).watch(camera.URL, "")
	d.configure("cameras: [{source: %q}]\naudit: {dir: %s}", camera.URL, other.path("data/audit"))
	d.reload("another facegate")
	camera.Show(standing(t, "a")...)
	d.stdout.awaitGrant(t, "a")
	d.stop()
	if len(d.audited()) == 0 {
		t.Error("the old audit log was not opened again")
	}
}
