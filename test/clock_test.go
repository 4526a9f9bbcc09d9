package test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/daemon"
	"facegate/daemon/config"
)

// runInside runs the door in the test's own process, until stop is called or its video ends.
func (d *door) runInside(flags config.Flags, wallClock func() time.Time) (stop func()) {
	ctx, cancel := context.WithCancel(d.t.Context())
	d.exited = make(chan struct{})
	go func() {
		defer close(d.exited)
		if err := daemon.Run(ctx, daemon.Options{Flags: flags, Stdout: &d.stdout, WallClock: wallClock}); err != nil {
			d.t.Error(err)
		}
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		<-d.exited
	})
	d.t.Cleanup(stop)
	return stop
}

func TestWallClockJumpsChangeNothingButDates(t *testing.T) {
	t.Parallel()
	const year = 365 * 24 * time.Hour
	var jump atomic.Int64
	camera := startCamera(t)
	d := newDoor(t)
	flags := config.Flags{File: d.configure("cool_down: 30m\ncameras: [{source: %q}]", camera.URL), Model: residents(t)}
	stop := d.runInside(flags, func() time.Time { return time.Now().Round(0).Add(time.Duration(jump.Load())) })

	camera.Show(standing(t, "a")...)
	d.stdout.awaitGrant(t, "a")
	for _, step := range []struct {
		jump   time.Duration
		person string
	}{{-time.Hour, "b"}, {year, "c"}} {
		jump.Store(int64(step.jump))
		camera.Show(standing(t, step.person)...)
		if off := time.Until(d.stdout.awaitGrant(t, step.person).Time) - step.jump; off.Abs() > 10*time.Minute {
			t.Errorf("the event's time is off by %v", off)
		}
		d.awaitFrames(12) // a's visit ends
		camera.Show(standing(t, "a")...)
		d.awaitFrames(8)
	}
	stop()

	ids := map[string]bool{}
	grants := 0
	for _, e := range d.audited() {
		ids[e.ID] = true
		if e.Granted {
			grants++
		}
	}
	if printed := len(d.stdout.events(t)); grants != 3 || len(ids) != printed {
		t.Errorf("the audit log has %d grants, and %d ids of %d events", grants, len(ids), printed)
	}
}
