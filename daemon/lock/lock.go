// Package lock opens a door's own lock for grants, its exit button and the page, and watches its contact.
// It decides nothing about people: it is one more consumer of events.
package lock

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"facegate/daemon/relay"
	"facegate/internal/event"
)

// requestTimeout is how long a press of a button may wait for the relay.
const requestTimeout = 3 * time.Second

// ErrNoRelay means that the door drives no lock.
var ErrNoRelay = errors.New("this door has no lock of its own")

// An Output is told what happens, from several goroutines, and must not block.
// Unlocks and alerts lack their id, time and door.
type Output interface {
	Unlock(event.Unlock)
	Alert(event.Alert)
	LockState(unlocked bool)
	ContactState(open bool)
}

// A Lock is safe for concurrent use.
type Lock struct {
	output Output
	pulser *relay.Pulser // nil without a relay
	door   contact

	inputs   []*input
	stop     context.CancelFunc
	watching sync.WaitGroup
}

// Start shuts the lock and starts watching the switches. What cannot be reached shows in Faults, and is tried again.
func Start(config Config, output Output) *Lock {
	return start(config, output, relay.New(config.Relay), watchLine)
}

func start(config Config, output Output, r relay.Relay, watch watchFunc) *Lock {
	ctx, stop := context.WithCancel(context.Background())
	l := &Lock{output: output, stop: stop}
	l.door = contact{output: output, pulse: config.Relay.Pulse, heldOpenAfter: config.HeldOpenAfter}
	if config.Relay.Enabled() {
		l.pulser = relay.Start(r, config.Relay.Pulse, output.LockState)
	}
	if config.ExitButton != "" {
		l.inputs = append(l.inputs, &input{name: "exit button", line: config.ExitButton, report: l.exitButton()})
	}
	if config.DoorContact != "" {
		l.inputs = append(l.inputs, &input{name: "door contact", line: config.DoorContact, report: l.door.report})
	}
	for _, in := range l.inputs {
		l.watching.Go(func() { in.run(ctx, watch) })
	}
	return l
}

// HasRelay reports whether there is a lock to open.
func (l *Lock) HasRelay() bool { return l.pulser != nil }

// Usable reports whether there is a relay that is worth trying.
func (l *Lock) Usable() bool { return l.HasRelay() && l.pulser.Usable() }

// Consume opens the lock if the event is granted. It never blocks.
func (l *Lock) Consume(e event.Event) {
	switch {
	case !e.Granted:
	case l.HasRelay():
		l.unlock(event.Unlock{Cause: event.CauseGrant, Event: e.ID, Visit: e.Visit}, e.Expires)
	default:
		l.door.expect(e.Expires) // something behind the broker opens the lock
	}
}

// Open opens the lock for the page, and returns once the relay has switched or failed to.
func (l *Lock) Open() error {
	if !l.HasRelay() {
		return ErrNoRelay
	}
	return <-l.unlock(event.Unlock{Cause: event.CausePage}, time.Now().Add(requestTimeout))
}

// exitButton acts on a press only, so that a button that is stuck or shorted does not hold the lock open.
func (l *Lock) exitButton() func(closed bool) {
	released := false
	return func(pressed bool) {
		if pressed && released {
			l.unlock(event.Unlock{Cause: event.CauseExitButton}, time.Now().Add(requestTimeout))
		}
		released = !pressed
	}
}

func (l *Lock) unlock(record event.Unlock, expires time.Time) <-chan error {
	// The door can move before a network relay's answer arrives.
	l.door.expect(time.Now())
	outcome := make(chan error, 1)
	l.pulser.Pulse(expires, func(err error) {
		record.Opened = err == nil
		if err != nil {
			record.Error = err.Error()
			slog.Error("the lock did not open", "cause", record.Cause, "error", err)
		} else {
			l.door.expect(time.Now())
		}
		l.output.Unlock(record)
		outcome <- err
	})
	return outcome
}

// Faults says what is wrong with the relay and with the switches. It never blocks.
func (l *Lock) Faults() (relayFault, switchFault error) {
	if l.HasRelay() {
		relayFault = l.pulser.Fault()
	}
	for _, in := range l.inputs {
		if fault := in.fault.Load(); fault != nil {
			switchFault = *fault
		}
	}
	return relayFault, switchFault
}

// HeldOpen reports whether the door has been open for too long.
func (l *Lock) HeldOpen() bool { return l.door.isHeldOpen() }

// Close shuts the lock. Nothing may call Consume or Open after it.
func (l *Lock) Close() {
	l.stop()
	l.watching.Wait()
	l.door.close()
	if l.HasRelay() {
		l.pulser.Close()
	}
}
