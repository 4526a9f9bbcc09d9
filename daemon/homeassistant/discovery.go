package homeassistant

import (
	"encoding/json"
	"regexp"
	"strings"

	"facegate/daemon/broker"
	"facegate/internal/event"
)

type object = map[string]any

// Discovery is the one retained message that describes the door and its entities.
func (d *Device) Discovery() broker.Message {
	components := object{}
	add := func(key, platform, name string, settings object) {
		settings["platform"], settings["name"] = platform, name
		settings["unique_id"] = d.id() + ":" + key // no slug has a colon, so no two doors share one
		settings["default_entity_id"] = platform + "." + entityName(d.id()+"_"+key)
		components[key] = settings
	}
	add("visit", "event", "Visit", object{
		"state_topic": d.topic("visit"), "icon": "mdi:face-recognition",
		"event_types": []event.Type{event.Known, event.Unknown, event.Spoof},
	})
	add("alert", "event", "Alert", object{
		"state_topic": d.topic("alert"), "icon": "mdi:alert",
		"event_types": []string{event.RepeatedRefusals, event.WrongPINs, event.Forced, event.HeldOpen},
	})
	add("last_person", "sensor", "Last person", object{
		"state_topic": d.topic("last_person"), "value_template": "{{ value_json.state }}",
		"json_attributes_topic": d.topic("last_person"), "icon": "mdi:account",
	})
	for _, camera := range d.Cameras {
		add("camera_"+event.Slug(camera), "binary_sensor", "Camera "+camera, object{
			"state_topic": d.topics().Camera(camera), "payload_on": event.Online, "payload_off": event.Offline,
			"device_class": "connectivity", "entity_category": "diagnostic",
		})
	}
	add("problem", "binary_sensor", "Problem", object{
		"state_topic": d.topic("health"), "value_template": "{{ 'OFF' if value_json.status == 'ok' else 'ON' }}",
		"json_attributes_topic": d.topic("health"), "device_class": "problem", "entity_category": "diagnostic",
	})

	// Home Assistant keeps an entity that is merely left out. One with nothing but a platform is removed.
	addIf := func(wanted bool, key, platform, name string, settings object) {
		if wanted {
			add(key, platform, name, settings)
		} else {
			components[key] = object{"platform": platform}
		}
	}
	addIf(d.Config.Picture, "picture", "image", "Picture", object{
		"image_topic": d.topic("picture"), "content_type": "image/jpeg",
	})
	// A sensor, since a lock entity would need a topic that opens the door.
	addIf(d.HasLock, "lock", "binary_sensor", "Lock", object{
		"state_topic": d.topics().Under("lock"), "payload_on": "unlocked", "payload_off": "locked",
		"device_class": "lock",
	})
	addIf(d.HasContact, "contact", "binary_sensor", "Contact", object{
		"state_topic": d.topics().Under("contact"), "payload_on": "open", "payload_off": "closed",
		"device_class": "door",
	})

	device := object{"identifiers": []string{d.id()}, "name": "facegate " + d.Door, "model": "facegate"}
	origin := object{"name": "facegate"}
	if d.Version != "" {
		device["sw_version"], origin["sw_version"] = d.Version, d.Version
	}
	topic := d.Config.Prefix + "/device/" + d.id() + "/config"
	return broker.Message{Topic: topic, Retain: true, Payload: encode(object{
		"device": device, "origin": origin, "components": components,
		"availability": []object{{"topic": d.topics().Status()}}, "availability_mode": "all",
	})}
}

func (d *Device) id() string { return "facegate_" + event.Slug(d.Door) }

var separators = regexp.MustCompile(`[_-]+`)

// entityName follows the rule for entity ids: lower case, with single underscores inside.
func entityName(slug string) string {
	return strings.Trim(separators.ReplaceAllString(strings.ToLower(slug), "_"), "_")
}

func encode(payload object) []byte {
	encoded, err := json.Marshal(payload)
	if err != nil {
		panic(err) // these payloads hold only strings, integers and booleans
	}
	return encoded
}
