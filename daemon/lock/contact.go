package lock

import (
	"sync"
	"time"

	"facegate/internal/event"
)

// openingGrace covers a latch that was released at the last moment, and a door that rebounds as it closes.
const openingGrace = 2 * time.Second

// A contact raises the alerts of a door that opens with no unlock, or stays open.
type contact struct {
	output               Output
	pulse, heldOpenAfter time.Duration

	mutex         sync.Mutex
	known, open   bool
	expectedUntil time.Time
	heldOpen      bool
	heldOpenTimer *time.Timer // nil while the door is shut
}

// expect allows for the door opening during a pulse that starts at the given time.
func (c *contact) expect(start time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.expectUntil(start.Add(c.pulse + openingGrace))
}

func (c *contact) expectUntil(end time.Time) {
	if end.After(c.expectedUntil) {
		c.expectedUntil = end
	}
}

// report takes the switch's state. It is closed while the door is shut, so a cut wire reads as an open door.
func (c *contact) report(closed bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	changed := c.known && c.open == closed
	if c.known && !changed {
		return
	}
	c.known = true
	c.open = !closed
	c.output.ContactState(c.open)
	if closed {
		c.stopTimer()
		if changed {
			c.expectUntil(time.Now().Add(openingGrace))
		}
		return
	}
	if changed && time.Now().After(c.expectedUntil) {
		c.output.Alert(event.Alert{Type: event.Forced})
	}
	var timer *time.Timer
	timer = time.AfterFunc(c.heldOpenAfter, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.heldOpenTimer == timer {
			c.heldOpen = true
			c.output.Alert(event.Alert{Type: event.HeldOpen, Seconds: int(c.heldOpenAfter.Seconds())})
		}
	})
	c.heldOpenTimer = timer
}

func (c *contact) isHeldOpen() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.heldOpen
}

func (c *contact) close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stopTimer()
}

func (c *contact) stopTimer() {
	if c.heldOpenTimer != nil {
		c.heldOpenTimer.Stop()
	}
	c.heldOpenTimer = nil
	c.heldOpen = false
}
