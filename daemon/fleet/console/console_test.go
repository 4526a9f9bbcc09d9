package console

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/fleet"
	"facegate/daemon/health"
	"facegate/daemon/pipeline"
	"facegate/daemon/publish"
	"facegate/detect"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
	"facegate/internal/wake"
	"facegate/models"
	"facegate/models/builtin"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

type source struct {
	model   atomic.Pointer[models.Model]
	changed wake.Signal
}

func (s *source) Model() *models.Model { return s.model.Load() }
func (s *source) Fault() error         { return nil }

func (s *source) Watch(ctx context.Context, onChange func(*models.Model)) {
	for {
		select {
		case <-s.changed:
			onChange(s.Model())
		case <-ctx.Done():
			return
		}
	}
}

func (s *source) set(people ...models.Person) {
	s.model.Store(&models.Model{Method: models.LSGM, Fingerprint: builtin.Fingerprint(), People: people})
	s.changed.Send()
}

// A site is a real Mosquitto with the shipped ACL, a console, and room for the doors d0, d1 and so on.
type site struct {
	*Console
	t       testing.TB
	broker  *mosquitto.Broker
	dir     string
	source  *source
	stop    func()
	emitted []string // the ids of all doors' events
}

func newSite(t testing.TB, doors int) *site {
	users := []string{"fleet"}
	for i := range doors {
		users = append(users, fmt.Sprint("d", i))
	}
	s := &site{t: t, dir: t.TempDir(), source: &source{changed: wake.New()}}
	acl := mosquitto.ACL(fixture.Root(t, "contrib", "mosquitto", "facegate.acl"))
	s.broker = mosquitto.Start(t, mosquitto.Users(users...), acl)
	check.Value(fleet.CreateKeys(t.Context(), s.dir))
	s.source.set(models.Person{ID: "p", Name: "Zoë"})
	s.start()
	return s
}

// run starts work with a connection and a log, and returns what ends all three.
func (s *site) run(user, door, dir string, work func(*broker.Client, *audit.Log) func(context.Context)) func() {
	login := broker.Config{URL: s.broker.URL, Username: user, PasswordFile: s.broker.PasswordFile(user)}
	client := check.Value(broker.Connect(context.Background(), login, door))
	log := check.Value(audit.Open(audit.Config{Dir: filepath.Join(dir, "audit"), MaxMB: 64, SnapshotsMaxMB: 1}))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	loop := work(client, log)
	running.Go(func() { loop(ctx) })
	stop := func() {
		cancel()
		running.Wait()
		client.Close()
		check.OK(s.t, log.Close())
	}
	s.t.Cleanup(stop)
	return stop
}

func (s *site) start() {
	s.stop = s.run("fleet", "", s.dir, func(client *broker.Client, log *audit.Log) func(context.Context) {
		console := check.Value(New(s.dir, client, log))
		s.Console = console
		return func(ctx context.Context) { console.Run(ctx, s.source) }
	})
}

type testDoor struct {
	site       *site
	id, dir    string
	released   bool // it answers no request
	follower   *fleet.Follower
	dispatcher *publish.Dispatcher
	stop       func()
}

func (s *site) door(number int, released bool) *testDoor {
	d := &testDoor{site: s, id: fmt.Sprint("d", number), dir: s.t.TempDir(), released: released}
	d.start()
	return d
}

func (d *testDoor) start() {
	d.stop = d.site.run(d.id, d.id, d.dir, func(client *broker.Client, log *audit.Log) func(context.Context) {
		config := fleet.DefaultConfig()
		config.KeyFile = filepath.Join(d.site.dir, fleet.DoorKeyFile)
		follower := check.Value(fleet.NewFollower(config, client, d.id, d.dir, func(*models.Model) {}))
		if !d.released {
			Answer(follower, log, camera{})
		}
		dispatcher := publish.New(publish.Options{
			Config: publish.Config{ExpiresAfter: time.Second}, Door: d.id, Audit: log, Broker: client,
		})
		d.follower, d.dispatcher = follower, dispatcher
		return func(ctx context.Context) {
			follower.Run(ctx)
			dispatcher.Close()
		}
	})
}

func (d *testDoor) emit(count int) {
	for range count {
		e := d.dispatcher.Emit(event.Event{Visit: event.NewID(), Type: event.Unknown}, nil)
		d.site.emitted = append(d.site.emitted, e.ID)
	}
	check.OK(d.site.t, d.dispatcher.Flush(d.site.t.Context()))
}

type camera struct{}

var cameraZone = detect.Zone{Left: 0.5, Right: 1, Bottom: 1}

func (camera) Names() []string         { return []string{"main"} }
func (camera) Zone(string) detect.Zone { return cameraZone }

func (camera) Watch(context.Context, string) (<-chan pipeline.View, error) {
	views := make(chan pipeline.View, 1)
	views <- pipeline.View{JPEG: []byte("a face"), Width: 640}
	return views, nil
}

// awaitHistory wants each event exactly once.
func (s *site) awaitHistory(when string) {
	s.t.Helper()
	var got []string
	fixture.Eventually(s.t, "the history "+when, func() bool {
		got = nil
		for _, record := range check.Value(audit.Read(filepath.Join(s.dir, "audit"), audit.Filter{})) {
			got = append(got, record.ID())
		}
		return len(got) >= len(s.emitted)
	})
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(s.emitted))) {
		s.t.Fatalf("%s the history has %d records for %d events", when, len(got), len(s.emitted))
	}
}

func (s *site) awaitProblems(codes ...string) {
	s.t.Helper()
	fixture.Eventually(s.t, fmt.Sprint("the problems ", codes), func() bool {
		return slices.EqualFunc(s.Problems(), codes, func(p health.Problem, code string) bool { return p.Code == code })
	})
}

func TestTheHistoryHasNoGapAndNoDoubleAfterAnyOutage(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2)
	front, back := s.door(0, false), s.door(1, false)
	front.emit(3)
	back.emit(3)
	s.awaitHistory("at first")

	s.stop()
	front.emit(900) // more than a batch
	s.start()
	back.emit(1)
	s.awaitHistory("after the console was away")

	s.broker.Kill()
	back.emit(2)
	s.broker.Restart()
	s.awaitHistory("after the broker was away")

	front.stop()
	check.OK(t, os.Remove(filepath.Join(front.dir, "audit", "forwarded.json")))
	front.start()
	front.emit(1)
	s.awaitHistory("after a door forwarded everything again")

	back.stop()
	check.OK(t, os.RemoveAll(filepath.Join(back.dir, "audit")))
	back.start()
	back.emit(1)
	s.awaitHistory("after a door got a new card")
}

func TestADoorsCameraIsSeenAtTheConsoleAndNotOnTheBroker(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	replies := s.broker.As("fleet").Subscribe(t, "facegate/+/reply")
	door := s.door(0, false)
	fixture.Eventually(t, "the camera", func() bool { return slices.Equal(s.Names(), []string{"d0/main"}) })
	views := check.Value(s.Watch(t.Context(), "d0/main"))
	for range 3 {
		if view := <-views; string(view.JPEG) != "a face" || view.Width != 640 || s.Zone("d0/main") != cameraZone {
			t.Errorf("got %+v", view)
		}
	}
	for _, m := range replies.Settled(t) {
		if bytes.Contains(m.Payload, []byte("a face")) {
			t.Error("the broker can see the picture")
		}
	}
	door.stop()
	fixture.Eventually(t, "the camera to go", func() bool { return len(s.Names()) == 0 })
	if _, err := s.Watch(t.Context(), "d0/main"); err == nil {
		t.Error("an offline door's camera can be watched")
	}
}

func TestTheConsoleSaysWhatIsWrongWithItsDoors(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	door := s.door(0, true)
	fixture.Eventually(t, "the acknowledgement", func() bool { return s.Status().Acknowledged() == 1 })
	door.emit(2)
	s.awaitHistory("of a released door")
	s.awaitProblems("door_silent")
	door.follower.SetHealth([]string{"The camera is down."})
	s.awaitProblems("door_degraded")
	door.stop()
	s.source.set()
	s.awaitProblems("fleet_revocation_pending", "door_offline")
	check.OK(t, s.Forget(t.Context(), "d0"))
	s.awaitProblems()
}

// BenchmarkAChangeReachesTwelveDoors times a change of all 1,000 people's hours, as that of a group is,
// until every door applies it.
func BenchmarkAChangeReachesTwelveDoors(b *testing.B) {
	s := newSite(b, 12)
	var doors []*testDoor
	for i := range 12 {
		doors = append(doors, s.door(i, false))
	}
	change := func(place string) {
		people := make([]models.Person, 1000)
		for i := range people {
			people[i].ID = fmt.Sprint("p", i)
			people[i].Rules.Doors = []string{place}
			people[i].Rules.Hours = []string{"mon-sun", "mon-fri 08:00-18:00", "sat 08:00-12:00"}
		}
		s.source.set(people...)
		for _, d := range doors {
			fixture.Eventually(b, "the change", func() bool {
				refusal := d.follower.Refusal("p999", time.Now(), true)
				return d.id == place && refusal == "" || d.id != place && refusal == event.ReasonWrongDoor
			})
		}
	}
	change("d0")
	for i := 1; b.Loop(); i++ {
		change(fmt.Sprint("d", i%12))
	}
}
