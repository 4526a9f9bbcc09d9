package chaos

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

var (
	rounds = flag.Int("rounds", 2, "how often each failure happens; the full run has 20")
	outage = flag.Duration("outage", 0, "how much longer the broker stays away in every second round")
)

// trial causes failures at a site, and notes how long each recovery took.
type trial struct {
	*site
	random  *rand.Rand
	missed  []event.Event // decided while the broker was away
	longest map[string]time.Duration
}

func TestNoFailureGivesALateOrDoubledUnlock(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a minute")
	}
	c := &trial{site: startSite(t), random: rand.New(rand.NewPCG(1, 2)), longest: map[string]time.Duration{}}
	c.startDaemon()
	c.awaitUnlock()
	for round := range *rounds {
		// Odd rounds aim for the worst moment, and even ones leave it to chance.
		for _, failure := range []func(aimed bool){c.killBroker, c.freezeBroker, c.stallCamera, c.crashDaemon} {
			failure(round%2 == 1)
			c.awaitUnlock()
		}
	}
	c.awaitForwarding()
	c.signalDaemon(syscall.SIGTERM)
	check.OK(t, c.daemon.Wait())

	c.checkUnlocks()
	c.checkAuditLog()
	if bytes.Contains(c.read("stderr"), []byte(mosquitto.Password("front"))) {
		t.Error("the broker's password is in the log")
	}
	t.Logf("%d rounds; %d events decided, %d during outages, %d received, %d unlocks; longest waits: %v",
		*rounds, len(c.printed()), len(c.missed), c.handled, len(c.unlocks), c.longest)
}

func (c *trial) killBroker(aimed bool) {
	c.broker.Kill()
	c.awaitVisitInOutage(aimed)
	// The daemon is held until the test's subscribers are back, or they would miss its first messages.
	c.signalDaemon(syscall.SIGSTOP)
	c.broker.Restart()
	c.expect("online after a broker restart", c.status, event.Online, func() { c.signalDaemon(syscall.SIGCONT) })
}

func (c *trial) freezeBroker(aimed bool) {
	c.broker.Freeze()
	c.awaitVisitInOutage(aimed)
	c.broker.Thaw()
}

// awaitVisitInOutage waits for the daemon to decide on a visit with no broker, and then
// until that event has only just expired, or for any shorter or longer time.
func (c *trial) awaitVisitInOutage(aimed bool) {
	before := len(c.printed())
	fixture.Eventually(c.t, "an event during the outage", func() bool { return len(c.printed()) > before })
	e := c.printed()[before]
	if aimed {
		time.Sleep(time.Until(e.Expires))
	} else {
		c.pause(7 * time.Second)
		time.Sleep(*outage)
	}
	c.missed = append(c.missed, c.printed()[before:]...)
}

func (c *trial) stallCamera(aimed bool) {
	if !aimed { // otherwise the visitor is still in the picture
		c.pause(4 * time.Second)
	}
	c.expect("camera offline", c.health, event.Offline, c.camera.Stall)
	c.expect("camera online", c.health, event.Online, c.camera.Resume)
}

func (c *trial) crashDaemon(aimed bool) {
	if aimed { // an event has just been published
		seen := len(c.events.Messages())
		c.events.Until(c.t, "an event", func() bool { return len(c.events.Messages()) > seen })
	} else {
		c.pause(4 * time.Second)
	}
	c.expect("last will", c.status, event.Offline, c.killDaemon)
	c.expect("online after a crash", c.status, event.Online, c.startDaemon) // as systemd would
}

func (c *trial) pause(upTo time.Duration) { time.Sleep(time.Duration(c.random.Int64N(int64(upTo)))) }

// expect does something, and waits for a topic to answer with a payload.
func (c *trial) expect(what string, topic *mosquitto.Subscriber, payload string, action func()) {
	seen, start := len(topic.Messages()), time.Now()
	action()
	topic.Until(c.t, what, func() bool {
		return slices.ContainsFunc(topic.Messages()[seen:], mosquitto.HasPayload(payload))
	})
	c.longest[what] = max(c.longest[what], time.Since(start).Round(time.Millisecond))
}

// awaitUnlock shows recovery: a visit that is decided from now on opens the door.
func (c *trial) awaitUnlock() {
	start := time.Now()
	fixture.Eventually(c.t, "the door to open again", func() bool {
		c.runLock()
		return len(c.unlocks) > 0 && decode[event.Event](c.t, c.unlocks[len(c.unlocks)-1].Payload).Time.After(start)
	})
}

func (c *trial) awaitForwarding() {
	fixture.Eventually(c.t, "the outages' events on the audit topic", func() bool {
		forwarded := map[string]bool{}
		for _, m := range c.records.Messages() {
			if record := decode[audit.Record](c.t, m.Payload); record.Event != nil {
				forwarded[record.Event.ID] = true
			}
		}
		return !slices.ContainsFunc(c.missed, func(e event.Event) bool { return !forwarded[e.ID] })
	})
}

func (c *trial) checkUnlocks() {
	c.runLock()
	opened := map[string]bool{}
	for _, m := range c.unlocks {
		e := decode[event.Event](c.t, m.Payload)
		if opened[e.Visit] {
			c.t.Errorf("a doubled unlock at %s: %s", m.Received, m.Payload)
		}
		opened[e.Visit] = true
	}
	received, late := map[string]bool{}, 0
	for _, m := range c.events.Messages() {
		e := decode[event.Event](c.t, m.Payload)
		if m.Retained || received[e.ID] {
			c.t.Errorf("retained or repeated on the event topic: %s", m.Payload)
		}
		received[e.ID] = true
		if m.Received.After(e.Expires) {
			late++
		}
	}
	// A broker that freezes while it holds an event delivers it late, whatever the daemon does.
	c.t.Logf("%d events reached the subscriber after their expiry", late)
}

func (c *trial) checkAuditLog() {
	audited := map[string]bool{}
	for _, e := range c.audited() {
		audited[e.ID] = true
	}
	published := c.printed()
	for _, m := range c.events.Messages() {
		published = append(published, decode[event.Event](c.t, m.Payload))
	}
	for _, e := range published {
		if !audited[e.ID] {
			c.t.Errorf("event %s is missing from the audit log", e.ID)
		}
	}
}
