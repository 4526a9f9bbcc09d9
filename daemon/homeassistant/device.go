// Package homeassistant builds a door's messages for Home Assistant's MQTT
// integration. They are for dashboards and notifications: what opens the door is
// the event topic alone.
package homeassistant

import (
	"fmt"
	"slices"

	"facegate/daemon/broker"
	"facegate/daemon/health"
	"facegate/internal/event"
)

// Device is one door, as Home Assistant sees it.
type Device struct {
	Config  Config
	Door    string
	Cameras []string
	Version string

	HasLock    bool // the door drives a lock itself
	HasContact bool
}

func (d *Device) topics() event.Topics { return event.Topics(d.Door) }

func (d *Device) topic(entity string) string { return d.topics().Under("homeassistant/" + entity) }

// BirthTopic is where Home Assistant says "online" when it needs discovery again.
func (d *Device) BirthTopic() string { return d.Config.Prefix + "/status" }

// Visit fires the visit entity.
func (d *Device) Visit(e event.Event) broker.Message {
	payload := describe(e)
	payload["event_type"] = e.Type
	return broker.Message{Topic: d.topic("visit"), Payload: encode(payload), Expires: e.Expires}
}

// Picture updates the picture entity. It is not retained, so that the broker stores no face.
func (d *Device) Picture(jpeg []byte) broker.Message {
	return broker.Message{Topic: d.topic("picture"), Payload: jpeg}
}

// LastPerson updates the sensor from a known event. It is not retained, so that
// the broker stores no name.
func (d *Device) LastPerson(e event.Event) broker.Message {
	payload := describe(e)
	payload["state"] = sensorState(e.Person.Name)
	return broker.Message{Topic: d.topic("last_person"), Payload: encode(payload)}
}

// Alert fires the alert entity.
func (d *Device) Alert(a event.Alert) broker.Message {
	return broker.Message{Topic: d.topic("alert"), Payload: encode(object{
		"event_type": a.Type, "alert_id": a.ID, "time": event.FormatTime(a.Time),
		"camera": a.Camera, "visits": a.Visits, "seconds": a.Seconds,
	})}
}

// Health updates the problem sensor. It is retained, as a report names nobody.
func (d *Device) Health(report health.Report) broker.Message {
	// By the time that this message arrives, the broker is not down.
	report.Problems = slices.DeleteFunc(append([]health.Problem{}, report.Problems...), func(p health.Problem) bool {
		return p.Code == health.BrokerDown.Code
	})
	payload := object{"status": report.Status(), "problems": report.Problems}
	return broker.Message{Topic: d.topic("health"), Payload: encode(payload), Retain: true}
}

// describe gives the attributes of an entity.
func describe(e event.Event) object {
	payload := object{
		"event_id": e.ID, "time": event.FormatTime(e.Time), "camera": e.Camera,
		"person_id": nil, "person_name": nil, "granted": e.Granted, "reason": nil,
	}
	if e.Person != nil {
		payload["person_id"], payload["person_name"] = e.Person.ID, e.Person.Name
	}
	if e.Reason != "" {
		payload["reason"] = e.Reason
	}
	return payload
}

// sensorState quotes the names that Home Assistant would take for "no value", and
// keeps to its limit of 255 characters.
func sensorState(name string) string {
	if slices.Contains([]string{"None", "unknown", "unavailable"}, name) {
		return `"` + name + `"`
	}
	return fmt.Sprintf("%.255s", name)
}
