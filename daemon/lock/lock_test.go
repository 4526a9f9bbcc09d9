package lock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"facegate/daemon/gpio"
	"facegate/internal/event"
)

// A rig is a lock on a fake relay and fake switches. It logs what happens, with the second.
type rig struct {
	*Lock
	t     *testing.T
	begun time.Time

	mutex    sync.Mutex
	log      []string
	failure  error         // of the relay
	delay    time.Duration // of the relay
	switches map[gpio.Line]func(closed bool)
}

const button, door = "button", "door"

// withRig starts with the button pressed and the door shut.
func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, begun: time.Now(), switches: map[gpio.Line]func(bool){}}
		config := DefaultConfig()
		config.Relay.GPIO = "GPIO17"
		config.ExitButton = button
		config.DoorContact = door
		r.Lock = start(config, r, fakeRelay{r}, func(line gpio.Line, report func(bool)) (io.Closer, error) {
			report(true)
			r.change(func() { r.switches[line] = report })
			return io.NopCloser(nil), nil
		})
		defer r.Close()
		r.expect("0 off")
		test(r)
	})
}

type fakeRelay struct{ *rig }

func (f fakeRelay) Set(ctx context.Context, on bool) (err error) {
	var delay time.Duration
	f.change(func() { delay, err = f.delay, f.failure })
	f.note(map[bool]string{true: "on", false: "off"}[on])
	select {
	case <-time.After(delay):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (fakeRelay) Close() {}

func (r *rig) Unlock(u event.Unlock) {
	r.note(strings.TrimSpace(fmt.Sprintln(u.Cause, u.Opened, u.Error)))
}
func (r *rig) Alert(a event.Alert) { r.note(a.Type) }
func (r *rig) LockState(bool)      {}
func (r *rig) ContactState(bool)   {}

func (r *rig) change(do func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	do()
}

func (r *rig) note(what string) {
	r.change(func() { r.log = append(r.log, fmt.Sprint(int(time.Since(r.begun).Seconds()), " ", what)) })
}

func (r *rig) expect(want ...string) {
	r.t.Helper()
	synctest.Wait()
	r.change(func() {
		if diff := cmp.Diff(want, r.log); diff != "" {
			r.t.Errorf("(-want +got):\n%s", diff)
		}
		r.log = nil
	})
}

func (r *rig) grant() {
	r.Consume(event.Event{Granted: true, Expires: time.Now().Add(5 * time.Second)})
}

func TestOnlyAFreshGrantPulsesAndOnce(t *testing.T) {
	withRig(t, func(r *rig) {
		r.Consume(event.Event{Type: event.Known, Expires: time.Now().Add(time.Hour)})
		r.Consume(event.Event{Granted: true, Expires: time.Now()})
		r.expect("0 grant false its time had run out before the relay was free")
		r.grant()
		time.Sleep(2 * time.Second)
		r.grant()
		time.Sleep(time.Hour)
		r.expect("0 on", "0 grant true", "2 on", "2 grant true", "5 off")
	})
}

func TestAGrantNeverOpensLateBehindASlowRelay(t *testing.T) {
	withRig(t, func(r *rig) {
		r.change(func() { r.delay = time.Hour })
		r.grant()
		r.grant()
		time.Sleep(time.Second)
		r.change(func() { r.delay = 0 })
		time.Sleep(time.Minute)
		r.expect("0 on", "5 grant false context deadline exceeded",
			"5 grant false its time had run out before the relay was free", "8 off")
	})
}

func TestAFailureShowsUntilTheLockOpensAgain(t *testing.T) {
	withRig(t, func(r *rig) {
		broken := errors.New("broken")
		r.change(func() { r.failure = broken })
		if err := r.Open(); !errors.Is(err, broken) {
			r.t.Errorf("Open returned %v", err)
		}
		time.Sleep(3500 * time.Millisecond)
		r.expect("0 on", "0 page false broken", "3 off")
		r.change(func() { r.failure = nil })
		time.Sleep(time.Minute)
		if fault, _ := r.Faults(); !errors.Is(fault, broken) || len(r.log) != 1 {
			r.t.Errorf("the fault is %v, after %q", fault, r.log)
		}
		err := r.Open()
		if fault, _ := r.Faults(); err != nil || fault != nil {
			r.t.Errorf("Open returned %v, and the fault is %v", err, fault)
		}
	})
}

func TestOneFailureDoesNotPutTheLockOutOfServiceForGood(t *testing.T) {
	withRig(t, func(r *rig) {
		r.change(func() { r.failure = errors.New("broken") })
		r.grant()
		time.Sleep(time.Second)
		r.change(func() { r.failure = nil })
		atFirst := r.Usable()
		time.Sleep(time.Minute)
		if later := r.Usable(); atFirst || !later {
			r.t.Errorf("usable: %v at first, %v later", atFirst, later)
		}
	})
}

func TestCloseCutsAPulseShort(t *testing.T) {
	withRig(t, func(r *rig) {
		r.grant()
		time.Sleep(time.Second)
		r.Close()
		r.expect("0 on", "0 grant true", "1 off")
	})
}

func TestTheExitButtonOpensOnAPressOnly(t *testing.T) {
	withRig(t, func(r *rig) {
		r.switches[button](false)
		r.switches[button](true)
		time.Sleep(time.Hour)
		r.expect("0 on", "0 exit_button true", "3 off")
	})
}

func TestTheContactRaisesForcedAndHeldOpen(t *testing.T) {
	withRig(t, func(r *rig) {
		r.grant()
		time.Sleep(4 * time.Second)
		r.switches[door](false)
		time.Sleep(29 * time.Second)
		r.switches[door](true)
		r.switches[door](false) // it rebounds
		r.switches[door](true)
		time.Sleep(7 * time.Second)
		r.expect("0 on", "0 grant true", "3 off")

		r.switches[door](false)
		time.Sleep(time.Hour)
		r.expect("40 forced", "70 held_open")
		heldOpen := r.HeldOpen()
		r.switches[door](true)
		if !heldOpen || r.HeldOpen() {
			r.t.Errorf("held open: %v while open, %v once shut", heldOpen, r.HeldOpen())
		}
	})
}
