package homeassistant

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"facegate/daemon/broker"
	"facegate/daemon/health"
	"facegate/internal/event"
)

type component struct {
	Platform        string
	UniqueID        string   `json:"unique_id"`
	DefaultEntityID string   `json:"default_entity_id"`
	StateTopic      string   `json:"state_topic"`
	ImageTopic      string   `json:"image_topic"`
	EventTypes      []string `json:"event_types"`
}

type discovery struct {
	Device           struct{ Identifiers []string }
	Origin           struct{ Name string }
	Availability     []struct{ Topic string }
	AvailabilityMode string `json:"availability_mode"`
	Components       map[string]component
}

func decode[T any](t *testing.T, m broker.Message) (value T) {
	t.Helper()
	if err := json.Unmarshal(m.Payload, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestDiscoveryKeepsToHomeAssistantsRulesForAnyName(t *testing.T) {
	topic := regexp.MustCompile(`^homeassistant/device/[a-zA-Z0-9_-]+/config$`)
	key := regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	entityID := regexp.MustCompile(`^(event|sensor|binary_sensor|image)\.[a-z0-9]+(_[a-z0-9]+)*$`)
	cameras := []string{"main", "Main", "visit", "x_visit", "a/b", "+", "#", "Zoë", "Zoé", "李明", "{{ x }}", "_"}
	seen := map[string]bool{}
	for _, door := range []string{"front", "front_camera_x", "Front", "pi.local", "pi_local", "正门", "后门", "-"} {
		device := Device{
			Config: Config{true, "homeassistant", true}, Door: door, Cameras: cameras, HasLock: true, HasContact: true,
		}
		m := device.Discovery()
		if !topic.MatchString(m.Topic) || !m.Retain || seen[m.Topic] ||
			strings.Contains(string(m.Payload), "object_id") || strings.Contains(string(m.Payload), "command") {
			t.Errorf("door %q: %s, retained %t: %s", door, m.Topic, m.Retain, m.Payload)
		}
		seen[m.Topic] = true
		got := decode[discovery](t, m)
		if len(got.Device.Identifiers) == 0 || got.Origin.Name == "" || len(got.Components) != 7+len(cameras) ||
			got.Availability[0].Topic != event.Topics(door).Status() || got.AvailabilityMode != "all" {
			t.Errorf("door %q: %s", door, m.Payload)
		}
		for name, c := range got.Components {
			if !key.MatchString(name) || seen[c.UniqueID] || strings.ContainsAny(c.StateTopic, "+#") ||
				!entityID.MatchString(c.DefaultEntityID) || !strings.HasPrefix(c.DefaultEntityID, c.Platform+".") {
				t.Errorf("door %q, component %q: %+v", door, name, c)
			}
			seen[c.UniqueID] = true
		}
	}
}

func TestMessagesFitTheirEntities(t *testing.T) {
	device := &Device{Config: Config{true, "homeassistant", true}, Door: "front"}
	components := decode[discovery](t, device.Discovery()).Components
	fires := func(entity string, m broker.Message) {
		kind, _ := decode[object](t, m)["event_type"].(string)
		if c := components[entity]; m.Topic != c.StateTopic || m.Retain || !slices.Contains(c.EventTypes, kind) {
			t.Errorf("%s on %s does not fire %+v", m.Payload, m.Topic, c)
		}
	}
	for _, kind := range []event.Type{event.Known, event.Unknown, event.Spoof} {
		fires("visit", device.Visit(event.Event{Type: kind}))
	}
	fires("alert", device.Alert(event.Alert{Type: event.RepeatedRefusals}))
	if m := device.Picture(nil); m.Topic != components["picture"].ImageTopic || m.Retain {
		t.Errorf("picture: %+v", m)
	}

	long := strings.Repeat("李", 300)
	for name, state := range map[string]string{
		"Zoë": "Zoë", "<b>x</b>": "<b>x</b>", "unknown": `"unknown"`, "None": `"None"`, long: long[:3*255],
	} {
		m := device.LastPerson(event.Event{Person: &event.Person{Name: name}})
		got := decode[object](t, m)
		if m.Topic != components["last_person"].StateTopic || got["state"] != state || got["person_name"] != name {
			t.Errorf("%q: %s", name, m.Payload)
		}
	}
}

func TestEntitiesThatAreNotSetUpAreRemoved(t *testing.T) {
	device := &Device{Config: DefaultConfig(), Door: "front"}
	components := decode[struct{ Components map[string]object }](t, device.Discovery()).Components
	for _, key := range []string{"picture", "lock", "contact"} {
		if c := components[key]; len(c) != 1 || c["platform"] == nil {
			t.Errorf("%s: %v", key, c)
		}
	}
}

func TestHealthLeavesOutThatTheBrokerWasDown(t *testing.T) {
	device := &Device{Door: "front"}
	report := health.Report{Progressing: true, Problems: []health.Problem{health.BrokerDown}}
	if got := string(device.Health(report).Payload); got != `{"problems":[],"status":"ok"}` {
		t.Error(got)
	}
	report.Add(health.NobodyEnrolled)
	got := decode[object](t, device.Health(report))
	if got["status"] != health.Degraded || len(got["problems"].([]any)) != 1 ||
		report.Problems[0] != health.BrokerDown {
		t.Errorf("%v from %v", got, report)
	}
}

func TestValidate(t *testing.T) {
	for config, sound := range map[Config]bool{
		DefaultConfig(): true, {}: true, {true, "site/ha", false}: true,
		{true, "", false}: false, {true, "ha/#", false}: false, {true, "ha/", false}: false, {false, "ha", true}: false,
	} {
		if err := config.Validate(); (err == nil) != sound {
			t.Errorf("%+v: %v", config, err)
		}
	}
}
