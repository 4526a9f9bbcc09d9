//go:build homeassistant

package homeassistant

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/event"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/homeassistant"
)

var (
	signed   = unlocker{door: "Front-Door", key: key, automation: "automation.front", helper: "input_text.front"}
	unsigned = unlocker{door: "0101", automation: "automation.unsigned", helper: "input_text.unsigned"}
)

func TestEntitiesAndBlueprints(t *testing.T) {
	t.Parallel()
	s := startSite(t, signed, "contrib/mosquitto/facegate.acl", "automations.yaml")
	relay := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer relay.Close()
	// No machine has that chip, so the door has a problem to show.
	s.configure(fmt.Sprintf(`liveness: "off"
home_assistant: {picture: true}
lock: {url: %q, pulse: 1m, door_contact: "gpiochip99:1"}`, relay.URL))
	s.startDaemon()

	s.step("Discovery creates every entity", s.checkEntities)
	s.step("A resident unlocks once; a replay and a stranger do not", s.checkVisitsUnlock)
	s.step("The lock's sensor follows the relay", func() { s.home.Await(s.entity("binary_sensor", "lock"), "on") })
	s.step("A phone is notified, with this visitor's picture", s.checkNotifications)
	s.step("Bad events do not unlock", func() {
		s.checkBadEvents(signed)
		s.checkBadEvents(unsigned)
	})
	s.step("Only the door's signature unlocks", s.checkSignatures)
	s.step("What is turned off is removed", s.checkRemoval)
	s.step("The light comes on when the door asks", s.checkLight)
	s.step("Home Assistant has logged no warning", s.expectQuietLog)
	s.step("Without a working helper, nothing unlocks", s.checkUselessHelpers)
	s.step("No restart unlocks", func() { s.checkRestarts(syscall.SIGKILL, syscall.SIGTERM) })
}

// The door signs its events, which the package does not know of.
func TestTheReleasedPackageWorksUnderTheReleasedACL(t *testing.T) {
	t.Parallel()
	s := startSite(t, unlocker{
		door: "front", key: key,
		automation: "automation.unlock_the_front_door_for_facegate", helper: "input_text.facegate_front_used_ids",
	}, "daemon/publish/testdata/released.acl", "released-package.yaml")
	s.configure(`liveness: "off"`)
	s.startDaemon()

	s.step("The door has no problem", func() { s.home.Await(s.entity("binary_sensor", "problem"), "off") })
	s.step("A resident unlocks once; a replay and a stranger do not", s.checkVisitsUnlock)
	s.step("Bad events do not unlock", func() { s.checkBadEvents(s.unlocker) })
	s.step("Home Assistant has logged no warning", s.expectQuietLog)
	s.step("No restart unlocks", func() { s.checkRestarts(syscall.SIGTERM) })
}

func (s *site) awaitEntities(want ...string) {
	slices.Sort(want)
	fixture.Eventually(s.t, fmt.Sprint("just the entities ", want), func() bool {
		entities := slices.Sorted(maps.Keys(s.home.States()))
		return slices.Equal(want, slices.DeleteFunc(entities, func(id string) bool {
			return !strings.Contains(id, ".facegate_")
		}))
	})
}

func (s *site) basicEntities() []string {
	return []string{
		s.entity("event", "visit"), s.entity("event", "alert"), s.entity("sensor", "last_person"),
		s.entity("binary_sensor", "camera_main"), s.entity("binary_sensor", "problem"),
	}
}

func (s *site) checkEntities() {
	lock, contact := s.entity("binary_sensor", "lock"), s.entity("binary_sensor", "contact")
	s.awaitEntities(append(s.basicEntities(), lock, contact, s.entity("image", "picture"))...)
	s.home.Await(lock, "off")
	for payload, state := range map[string]string{"open": "on", "closed": "off"} {
		s.publish(s.door, "contact", []byte(payload))
		s.home.Await(contact, state)
	}
	fixture.Eventually(s.t, "the contact's fault to show", func() bool {
		problem := s.home.States()[s.entity("binary_sensor", "problem")]
		return problem.State == "on" && strings.Contains(fmt.Sprint(problem.Attributes["problems"]), "switch_failing")
	})
}

// awaitNotification returns the message and the picture's address of the notification with a tag.
func (s *site) awaitNotification(tag string) (message, image string) {
	fixture.Eventually(s.t, "a notification", func() bool {
		for _, call := range slices.Backward(s.home.Calls("notify.phone")) {
			if data, _ := call["data"].(map[string]any); data["tag"] == tag {
				message, _ = call["message"].(string)
				image, _ = data["image"].(string)
				return true
			}
		}
		return false
	})
	return message, image
}

func (s *site) checkNotifications() {
	pictures := s.broker.As(homeassistant.User).Subscribe(s.t, event.Topics(s.door).Under("homeassistant/picture"))
	var previous []byte
	expect := func(who fixture.Sample, wanted func(event.Event) bool, want string) {
		e, _ := s.visit(who.Frames(s.t), wanted)
		message, image := s.awaitNotification(e.Visit)
		shown, _ := s.home.Get(image)
		sent := pictures.Settled(s.t)
		if message != want || !bytes.Equal(shown, sent[len(sent)-1].Payload) || bytes.Equal(shown, previous) {
			s.t.Errorf("%q with %d bytes at %q, want %q with this visitor's picture", message, len(shown), image, want)
		}
		previous = shown
		fixture.Eventually(s.t, "the visit entity to fire", func() bool {
			return s.home.States()[s.entity("event", "visit")].Attributes["event_id"] == e.ID
		})
	}
	expect(fixture.ResidentAgain, granted, "Access granted to "+resident+".")
	expect(fixture.Stranger, unknown, "Somebody unknown is at the door.")
	s.home.Await(s.entity("sensor", "last_person"), resident)
	s.expectUnlocks(s.unlocker, "a resident and a stranger", 1)

	outOfHours := newRefusal(s.door)
	s.publish(s.door, "event", encode(outOfHours))
	if message, _ := s.awaitNotification(outOfHours.Visit); message != "Access refused to Test: out of hours." {
		s.t.Errorf("a refusal: %q", message)
	}

	// That door's automation is for alerts alone.
	refusal := newRefusal(unsigned.door)
	s.publish(unsigned.door, "event", encode(refusal))
	for kind, want := range map[string]string{
		event.RepeatedRefusals: "5 visits were refused in 120 seconds.",
		event.WrongPINs:        "5 wrong PINs were entered in a row.",
		event.Forced:           "The door was opened without a grant.",
		event.HeldOpen:         "The door is standing open.",
		"new_kind":             "Alert: new_kind.",
	} {
		s.publish(unsigned.door, "alert", encode(event.Alert{ID: kind, Type: kind, Visits: 5, Seconds: 120}))
		if message, image := s.awaitNotification(kind); message != want || image != "" {
			s.t.Errorf("%s: %q with the picture %q", kind, message, image)
		}
	}
	if strings.Contains(fmt.Sprint(s.home.Calls("notify.phone")), refusal.Visit) {
		s.t.Error("a visit was notified where only alerts are wanted")
	}
}

func (s *site) checkRemoval() {
	s.configure(`liveness: "off"`)
	s.restartDaemon(syscall.SIGTERM)
	s.awaitEntities(s.basicEntities()...)
	if _, status := s.home.Get("/api/image_proxy/" + s.entity("image", "picture")); status != http.StatusNotFound {
		s.t.Errorf("the last face is still served, with status %d", status)
	}
	s.home.Await(s.entity("binary_sensor", "problem"), "off")
}

func (s *site) checkLight() {
	switched := func() (counts [2]int) {
		return [2]int{len(s.home.Calls("light.turn_on")), len(s.home.Calls("light.turn_off"))}
	}
	request := []byte(`{"seconds":2}`)
	s.home.Call("light.turn_on", "light.porch")
	s.home.Await("light.porch", "on")
	s.publish(s.door, "light", request)
	s.expectUnlocks(s.unlocker, "a request for light", 0)
	if triggered := s.home.States()["automation.light"].Attributes["last_triggered"]; triggered != nil {
		s.t.Error("the automation took over a light that was on")
	}
	s.home.Call("light.turn_off", "light.porch")
	s.home.Await("light.porch", "off")

	s.publish(s.door, "light", request)
	fixture.Eventually(s.t, "the light to go on and off", func() bool { return switched()[1] == 2 })
	if diff := cmp.Diff([2]int{2, 2}, switched()); diff != "" {
		s.t.Errorf("times switched on and off (-want +got):\n%s", diff)
	}

	if models, _ := os.ReadDir(fixture.Models(s.t)); len(models) == 0 {
		s.t.Log("without the evaluation data's liveness models, the door itself cannot be made to ask")
		return
	}
	night := s.path("night.mkv")
	fixture.FFmpeg(s.t, "-i", fixture.ResidentAgain.Video(s.t), "-vf", "hue=s=0", "-c:v", "mjpeg", "-q:v", "3", night)
	s.configure("")
	s.restartDaemon(syscall.SIGTERM)
	s.camera.Show(fixture.ClipFrames(s.t, night, 10)...)
	s.home.Await("light.porch", "on")
	s.camera.Show(emptyDoorway(s.t))
	s.expectUnlocks(s.unlocker, "a resident in the dark", 0)
	s.configure(`liveness: "off"`)
	s.restartDaemon(syscall.SIGTERM)
}
