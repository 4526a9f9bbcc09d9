package test

import (
	"fmt"
	"os"
	"testing"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/mosquitto"
)

func TestDisabledPersonIsKnownAndNotGranted(t *testing.T) {
	t.Parallel()
	d := newDoor(t)
	config := d.configure("")
	check.OK(t, os.MkdirAll(d.path("data/gallery"), 0o700))
	addPhotos(t, d.path("data/gallery"), "a")
	facegate(t, "people", "disable", "a", "--config", config)
	expect(t, d.start("--config", config, "--source", clip(t, "a", "yes")).finish(), "a disabled")
}

func TestFleetDoorTakesItsPeopleAndRevocationsFromTheBroker(t *testing.T) {
	t.Parallel()
	camera := startCamera(t)
	broker := mosquitto.Start(t)
	publisher := newDoor(t)
	d := newDoor(t)
	settings := fmt.Sprintf("broker: {url: %q}\n", broker.URL)
	office := publisher.configure("%s", settings)
	check.OK(t, os.MkdirAll(publisher.path("data/gallery"), 0o700))
	addPhotos(t, publisher.path("data/gallery"), "a")
	addPhotos(t, publisher.path("data/gallery"), "c")
	facegate(t, "fleet", "keys", "create", "--config", office)
	d.start("--config", d.configure("%scameras: [{source: %q}]\nfleet: {key_file: %s}", settings, camera.URL,
		publisher.path("data/publisher/door.key")))
	d.awaitHealth(`"broker":true,"people":0`)

	facegate(t, "fleet", "publish", "--config", office, "--wait", "2m")
	d.awaitHealth(`"people":2`)
	camera.Show(standing(t, "a")...)
	d.stdout.awaitGrant(t, "a")

	facegate(t, "people", "disable", "c", "--config", office)
	facegate(t, "fleet", "publish", "--config", office, "--wait", "2m")
	camera.Show(standing(t, "c")...)
	d.stdout.await(t, `"name":"c"},"granted":false`, 1)
}
