package publish

import (
	"cmp"
	"encoding/json"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/internal/event"
)

// Unlock sends a try at opening the lock to the audit log. It sets Door and Type, and ID and Time unless they were.
func (d *Dispatcher) Unlock(u event.Unlock) {
	u.ID = cmp.Or(u.ID, event.NewID())
	u.Time = cmp.Or(u.Time, time.Now())
	u.Door = d.options.Door
	u.Type = event.TypeUnlock
	d.record(audit.Record{Unlock: &u})
}

// LockState publishes the state of the lock, now and on each new connection.
func (d *Dispatcher) LockState(unlocked bool) {
	d.SetState("lock", []byte(map[bool]string{true: "unlocked", false: "locked"}[unlocked]))
}

// ContactState publishes the state of the door contact, now and on each new connection.
func (d *Dispatcher) ContactState(open bool) {
	d.SetState("contact", []byte(map[bool]string{true: "open", false: "closed"}[open]))
}

// SetState keeps a retained message on the door's topic with these last levels. It sends only changes.
func (d *Dispatcher) SetState(levels string, payload []byte) {
	if d.mqtt != nil {
		d.mqtt.state.set(broker.Message{Topic: d.mqtt.topics.Under(levels), Payload: payload, Retain: true})
	}
}

// RequestLight asks for light at a camera. A request that cannot be sent at once is dropped.
func (d *Dispatcher) RequestLight(camera string, length time.Duration) {
	if d.mqtt == nil {
		return
	}
	now := time.Now()
	payload, _ := json.Marshal(struct { // strings and integers cannot fail
		Time    string `json:"time"`
		Door    string `json:"door"`
		Camera  string `json:"camera"`
		Seconds int    `json:"seconds"`
	}{Time: event.FormatTime(now), Door: d.options.Door, Camera: camera, Seconds: int(length.Seconds())})
	m := broker.Message{Topic: d.mqtt.topics.Light(), Payload: payload, Expires: now.Add(d.options.Config.ExpiresAfter)}
	d.mqtt.lights.add(func() { _ = d.mqtt.client.Publish(d.group.ctx, m) })
}
