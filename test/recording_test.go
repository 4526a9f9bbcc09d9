package test

import (
	"os"
	"strings"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

func TestRecordingLeavesTheRealDoorAlone(t *testing.T) {
	t.Parallel()
	broker, d := mosquitto.Start(t), newDoor(t)
	everything := broker.Subscribe(t, "#")
	config := d.configure("broker: {url: %q}\nfleet: {key_file: absent.key}\nmodel: %s", broker.URL, residents(t))
	expect(t, d.start("--config", config, "--source", clip(t, "a", "yes")).finish(), "a granted")
	if got := everything.Settled(t); len(got) > 0 {
		t.Errorf("published on %s", got[0].Topic)
	}
	if _, err := os.Stat(d.path("data")); !os.IsNotExist(err) {
		t.Errorf("the door's data folder was made: %v", err)
	}
}

func TestRecordingWaitsForTheBrokerAndListensOnNoPort(t *testing.T) {
	t.Parallel()
	broker, d := mosquitto.Start(t), newDoor(t)
	broker.Kill()
	d.start("--config", d.configure(""), "--model", residents(t), "--source", clip(t, "a", "yes"),
		"--broker", broker.URL)
	d.stderr.await(t, "waiting for the broker", 1)
	if d.stdout.String() != "" || !d.running() || d.get("/health") != "" {
		t.Fatal("it did not wait, or it serves")
	}
	broker.Restart()
	expect(t, d.finish(), "a granted")
}

func TestEmptyGalleryNamesNobody(t *testing.T) {
	t.Parallel()
	d := newDoor(t).start("--source", clip(t, "a", "yes"), "--models", onnxDir(t))
	expect(t, d.finish(), "unknown no_match")
	if !strings.Contains(d.stdout.String(), `"person":null`) {
		t.Error("the event has a person")
	}
}

func TestRunRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	model, video, gallery := residents(t), clip(t, "a", "yes"), t.TempDir()
	addPhotos(t, gallery, "a")
	addPhotos(t, gallery, "b")
	cutOff := t.TempDir() + "/cut.lsgm"
	check.OK(t, os.WriteFile(cutOff, read(t, model)[:1000], 0o600))
	for want, flags := range map[string][]string{
		"eigen-ns":            {"--model", train(t, gallery, "--method", "eigen-ns"), "--source", video},
		"damaged":             {"--model", cutOff, "--source", video},
		"absent.lsgm":         {"--model", t.TempDir() + "/absent.lsgm", "--source", video},
		"absent.mkv":          {"--model", model, "--source", "absent.mkv"},
		"not a video":         {"--model", model, "--source", fixture.Root(t, "go.mod")},
		"absent.yaml":         {"--config", "absent.yaml"},
		"the door id":         {"--model", model, "--source", video, "--door", "a/#"},
		"mqtt:// or mqtts://": {"--model", model, "--source", video, "--broker", "http://127.0.0.1:1"},
	} {
		d := newDoor(t).start(append(flags, "--models", onnxDir(t))...)
		if status := d.wait(); status != 1 || d.stdout.String() != "" || !strings.Contains(d.stderr.String(), want) {
			t.Errorf("%s: exit status %d, and not a word of %q", flags, status, want)
		}
	}
}
