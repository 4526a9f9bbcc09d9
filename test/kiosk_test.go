package test

import (
	"os/exec"
	"strings"
	"testing"

	"facegate/internal/event"
	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

func setPIN(t *testing.T, config, person, pin string) {
	t.Helper()
	command := exec.Command(fixture.Binary(t), "people", "pin", "--config", config, person)
	command.Stdin = strings.NewReader(pin + "\n")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestKioskAsksForThePINAndRecoversFromARestart(t *testing.T) {
	t.Parallel()
	const name = "<b>Zoë</b>"
	camera, relay, d, kiosk := startCamera(t), startRelay(t), newDoor(t), freeAddress(t)
	config := d.configure("liveness: 'off'\nsecond_factor: always\ncameras: [{source: %q}]\n"+
		"lock: {url: %s/on}\nkiosk: {listen: %q}", camera.URL, relay.url, kiosk)
	facegate(t, "people", "add", "--config", config, name, fixture.Resident.Photo(t))
	setPIN(t, config, name, "2580")
	d.start("--config", config)
	d.awaitHealth(`"main":true`)
	tab := browser.Start(t).Open(t, "http://"+kiosk)
	tab.See("Look at the camera")
	camera.Show(fixture.Stranger.Frames(t)...)
	tab.See("Not recognised")
	tab.Inspect("kiosk-refused")

	enter := func(pin string) {
		for _, digit := range pin {
			tab.Press(string(digit))
		}
		tab.Press("OK")
	}
	camera.Show(fixture.ResidentAgain.Frames(t)...)
	tab.See("Enter your PIN")
	tab.Miss(name)
	enter("1379")
	tab.See("Wrong PIN")
	tab.Inspect("kiosk-pin")
	if relay.pulses.Load() != 0 {
		t.Fatal("the lock opened without the PIN")
	}
	enter("2580")
	tab.See("Welcome", name)
	tab.Inspect("kiosk-welcome")
	if grant := d.stdout.awaitGrant(t, name); !grant.PIN {
		t.Errorf("the grant does not tell of its PIN: %+v", grant)
	}
	fixture.Eventually(t, "the lock to open", relay.on.Load)

	camera.Show(nobody(t))
	d.stop()
	tab.See("Out of service")
	tab.Inspect("kiosk-out-of-service")
	d.start("--config", config)
	tab.See("Look at the camera")
}

func TestAtNightTheDoorAsksForLightAndTakesAKeypadsPIN(t *testing.T) {
	t.Parallel()
	camera, lamp, broker, d := startCamera(t), startRelay(t), mosquitto.Start(t), newDoor(t)
	topics := event.Topics("front")
	requests := broker.Subscribe(t, topics.Light())
	config := d.configure("broker: {url: %q}\ncameras: [{source: %q}]\nlight: {url: %s/on}",
		broker.URL, camera.URL, lamp.url)
	facegate(t, "people", "add", "--config", config, "a", clip(t, "a", enrolledFrom["a"]))
	setPIN(t, config, "a", "2580")
	d.start("--config", config)
	d.awaitHealth(`"broker":true`)

	infrared := film(t, "-i", clip(t, "a", "yes"), "-vf", "hue=s=0")
	camera.Show(fixture.ClipFrames(t, infrared, cameraRate)...)
	requests.Next(t)
	fixture.Eventually(t, "the lamp", lamp.on.Load)
	d.stdout.await(t, event.ReasonLivenessUnchecked, 1)
	d.awaitHealth("no_colour")

	broker.Publish(t, topics.PIN(), []byte("1379"), false)
	d.stderr.await(t, "a wrong PIN", 1)
	if strings.Contains(d.stdout.String(), `"granted":true`) {
		t.Fatal("granted without the PIN")
	}
	broker.Publish(t, topics.PIN(), []byte("2580\n"), false)
	grant := d.stdout.awaitGrant(t, "a")
	if !grant.PIN || grant.Liveness != event.LivenessUnchecked {
		t.Errorf("got %+v", grant)
	}
}
