//go:build homeassistant

package homeassistant

import (
	"bytes"
	"syscall"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/signature"
	"facegate/internal/testkit/fixture"
)

func replace(payload []byte, old, changed string) []byte {
	return bytes.Replace(payload, []byte(old), []byte(changed), 1)
}

func (s *site) checkVisitsUnlock() {
	s.home.Await("lock.front_door", "locked")
	_, payload := s.visit(fixture.ResidentAgain.Frames(s.t), granted)
	s.home.Await("lock.front_door", "unlocked")
	s.expectUnlocks(s.unlocker, "a resident", 1)
	s.publish(s.door, "event", payload)
	s.expectUnlocks(s.unlocker, "a replay", 0)
	s.visit(fixture.Stranger.Frames(s.t), unknown)
	s.expectUnlocks(s.unlocker, "a stranger", 0)
}

// checkBadEvents signs each event, so that the other checks must stop it.
func (s *site) checkBadEvents(u unlocker) {
	expiring := func(in time.Duration) []byte {
		e := newGrant(u.door)
		e.Expires = time.Now().Add(in)
		return encode(e)
	}
	edited := func(old, changed string) []byte { return replace(encode(newGrant(u.door)), old, changed) }
	for what, payload := range map[string][]byte{
		"an expired event":     expiring(-time.Millisecond),
		"a clock far ahead":    expiring(time.Hour),
		"a refusal":            encode(newRefusal(u.door)),
		"granted as text":      edited(`"granted":true`, `"granted":"false"`),
		"no expiry":            edited(`"expires"`, `"other"`),
		"an unreadable expiry": edited(`"expires":"`, `"expires":"soon`),
		"an audit record":      encode(audit.Record{Event: new(newGrant(u.door))}),
		"not JSON":             []byte("online"),
	} {
		s.publish(u.door, "event", u.key.Sign(payload))
		s.expectUnlocks(u, what, 0)
	}

	var payloads [][]byte
	for range 4 {
		payloads = append(payloads, u.key.Sign(encode(newGrant(u.door))))
	}
	for _, payload := range append(payloads, payloads...) {
		s.publish(u.door, "event", payload)
	}
	s.expectUnlocks(u, "four grants, twice each", 4)
}

func (s *site) checkSignatures() {
	sound := func() []byte { return key.Sign(encode(newGrant(s.door))) }
	refusal := key.Sign(encode(newRefusal(s.door)))
	appended := append(bytes.Clone(refusal[:len(refusal)-1]), `,"granted":true}`...)
	for what, payload := range map[string][]byte{
		"no signature":                encode(newGrant(s.door)),
		"an empty signature":          replace(encode(newGrant(s.door)), `"granted"`, `"signature":"","granted"`),
		"another key":                 signature.Key("another").Sign(encode(newGrant(s.door))),
		"a refusal turned to a grant": replace(refusal, `"granted":false`, `"granted":true`),
		"a field after the signature": appended,
		"another id":                  replace(sound(), `"id":"`, `"id":"1`),
		"another door's grant":        key.Sign(encode(newGrant("back"))),
		"not an object":               []byte("true"),
		"nothing":                     nil,
	} {
		s.publish(s.door, "event", payload)
		s.expectUnlocks(s.unlocker, what, 0)
	}
	s.publish(unsigned.door, "event", key.Sign(encode(newGrant(unsigned.door))))
	s.expectUnlocks(unsigned, "a key that the automation was not given", 0)
}

func (s *site) checkUselessHelpers() {
	for _, door := range []string{"short", "deleted"} {
		s.publish(door, "event", encode(newGrant(door)))
		fixture.Eventually(s.t, "the automation to end", func() bool {
			attributes := s.home.States()["automation."+door].Attributes
			return attributes["last_triggered"] != nil && attributes["current"] == 0.0
		})
		s.expectUnlocks(s.unlocker, "a "+door+" helper", 0)
	}
}

// checkRestarts replays a real grant after each restart, too. Home Assistant saves no helper when it crashes,
// which only the blueprint allows for.
func (s *site) checkRestarts(homeAssistantSignals ...syscall.Signal) {
	frames := fixture.ResidentAgain.Frames(s.t)
	restart := func(what string, run func()) {
		_, payload := s.visit(frames, granted)
		s.expectUnlocks(s.unlocker, "a resident before "+what, 1)
		run()
		s.home.Await(s.entity("binary_sensor", "camera_main"), "on")
		s.publish(s.door, "event", payload)
		s.expectUnlocks(s.unlocker, what, 0)
	}
	for _, signal := range homeAssistantSignals {
		restart("Home Assistant is "+signal.String(), func() {
			s.home.Stop(signal)
			s.home.Run()
			s.awaitBirth()
		})
	}
	restart("Mosquitto is killed", func() {
		s.broker.Restart()
		s.awaitBirth()
	})
	restart("facegate is killed", func() { s.restartDaemon(syscall.SIGKILL) })
}
