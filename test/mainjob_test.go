package test

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

// The sample faces are photos, so liveness is off. This test needs no evaluation data.
func TestMainJobOnSampleFaces(t *testing.T) {
	t.Parallel()
	camera, broker, d := startCamera(t), mosquitto.Start(t), newDoor(t)
	d.page = freeAddress(t)
	published := broker.Subscribe(t, "facegate/front/event")
	next := func() (e event.Event) {
		check.OK(t, json.Unmarshal(published.Next(t).Payload, &e))
		return e
	}
	config := d.configure("liveness: 'off'\nbroker: {url: %q}\ncameras: [{source: %q}]", broker.URL, camera.URL)
	facegate(t, "people", "add", "--config", config, "Resident", fixture.Resident.Photo(t))
	d.start("--config", config)
	d.awaitHealth(`"broker":true`)

	camera.Show(fixture.ResidentAgain.Frames(t)...)
	grant := next()
	camera.Show(fixture.Stranger.Frames(t)...)
	refusal := next()
	expect(t, []event.Event{grant, refusal}, "Resident granted", "unknown no_match")

	const password = "a long password"
	command := exec.Command(fixture.Binary(t), "password", "--config", config)
	command.Stdin = strings.NewReader(password + "\n")
	check.OK(t, command.Run())
	body := strings.NewReader(`{"password":"` + password + `"}`)
	login, err := http.Post("http://"+d.page+"/login", "application/json", body)
	check.OK(t, err)
	defer login.Body.Close()
	fixture.Eventually(t, "both visits on the page", func() bool {
		visits := get("http://"+d.page+"/api/visits", login.Cookies()...)
		return strings.Contains(visits, grant.ID) && strings.Contains(visits, refusal.ID)
	})
}
