package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/homeassistant"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/mosquitto"
)

const topics = event.Topics("front")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, mosquitto.IgnoreLastRequests()) }

// door is a dispatcher with a broker and an audit log.
type door struct {
	*Dispatcher
	Options
}

func openDoor(t testing.TB, server *mosquitto.Broker, dir string, edits ...func(*Options)) door {
	t.Helper()
	options := Options{Door: "front", Cameras: []string{"main"}, HomeAssistant: homeassistant.DefaultConfig()}
	options.Config.ExpiresAfter = time.Minute
	options.Audit = check.Value(audit.Open(audit.Config{Dir: dir, MaxMB: 4, Snapshots: true, SnapshotsMaxMB: 1}))
	options.Broker = check.Value(broker.Connect(context.Background(), broker.Config{URL: server.URL}, "front"))
	for _, edit := range edits {
		edit(&options)
	}
	d := door{Dispatcher: New(options), Options: options}
	t.Cleanup(d.close)
	return d
}

func (d door) close() {
	d.Close()
	d.Broker.Close()
	_ = d.Audit.Close()
}

func shortLived(options *Options) { options.Config.ExpiresAfter = time.Second }

func grant() event.Event {
	person := &event.Person{ID: "p", Name: "Zoë"}
	return event.Event{Visit: event.NewID(), Camera: "main", Type: event.Known, Person: person, Granted: true}
}

func decode[T any](t *testing.T, m mosquitto.Message) (value T) {
	t.Helper()
	check.OK(t, json.Unmarshal(m.Payload, &value))
	return value
}

func TestFlushDeliversABurstEverywhereInOrder(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	events, records := server.Subscribe(t, topics.Event()), server.Subscribe(t, topics.Audit())
	var printed bytes.Buffer
	d := openDoor(t, server, t.TempDir(), func(o *Options) { o.Stdout = &printed })
	var sent []event.Event
	for range 200 {
		sent = append(sent, d.Emit(grant(), nil))
	}
	check.OK(t, d.Flush(t.Context()))
	d.close()

	lines := bytes.Split(printed.Bytes(), []byte("\n"))
	stored := check.Value(audit.Read(d.Audit.Dir(), audit.Filter{}))
	for i, e := range sent {
		m := events.Next(t)
		if decode[event.Event](t, m).ID != e.ID || m.QoS != 1 || !bytes.Equal(m.Payload, lines[i]) ||
			stored[i].Event.ID != e.ID || stored[i].Delivery != audit.Delivered ||
			decode[audit.Record](t, records.Next(t)).Event.ID != e.ID {
			t.Fatalf("event %d is not the same everywhere: %s", i, m.Payload)
		}
	}
	if stats := d.Stats(); stats != (Stats{Published: 200}) {
		t.Errorf("%+v", stats)
	}

	var retained []string
	for _, m := range server.Subscribe(t, "#").Settled(t) {
		retained = append(retained, m.Topic)
	}
	slices.Sort(retained)
	want := []string{topics.Camera("main"), topics.Status(), "homeassistant/device/facegate_front/config"}
	if !slices.Equal(retained, want) {
		t.Errorf("the broker retains %q, want %q", retained, want)
	}
}

func TestAnOutageGivesNoLateEventAndLosesNoRecord(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string][2]func(*mosquitto.Broker){
		"killed": {(*mosquitto.Broker).Kill, (*mosquitto.Broker).Restart},
		"frozen": {(*mosquitto.Broker).Freeze, (*mosquitto.Broker).Thaw},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, dir := mosquitto.Start(t), t.TempDir()
			events := server.Subscribe(t, topics.Event())
			d := openDoor(t, server, dir, shortLived)
			check.OK(t, d.Broker.WaitConnected(t.Context()))

			outage[0](server)
			missed := d.Emit(grant(), nil)
			check.OK(t, d.Flush(t.Context()))
			if stats := d.Stats(); stats != (Stats{Undelivered: 1}) {
				t.Errorf("%+v", stats)
			}
			d.close() // the record must outlive the process too
			outage[1](server)

			records := server.Subscribe(t, topics.Audit())
			fresh := openDoor(t, server, dir).Emit(grant(), nil)
			if got := decode[event.Event](t, events.Next(t)); got.ID != fresh.ID {
				t.Errorf("the event topic carried %+v", got)
			}
			for i, want := range []string{missed.ID, fresh.ID} {
				got := decode[audit.Record](t, records.Next(t))
				if got.Event.ID != want || got.Delivery != []audit.Delivery{audit.Undelivered, audit.Delivered}[i] {
					t.Errorf("the audit topic carried %s, %s; want %s", got.Event.ID, got.Delivery, want)
				}
			}
		})
	}
}

func TestAShortOutageDelaysButDeliversEventsAndAlerts(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	events, alerts := server.Subscribe(t, topics.Event()), server.Subscribe(t, topics.Alert())
	entity := server.Subscribe(t, topics.Under("homeassistant/alert"))
	server.Freeze()
	d := openDoor(t, server, t.TempDir())
	d.Alert(event.Alert{Camera: "main", Visits: 5, Seconds: 60})
	sent := d.Emit(grant(), nil)
	server.Thaw()

	got := decode[event.Alert](t, alerts.Next(t))
	if got.Visits != 5 || got.Door != "front" || got.Type != event.RepeatedRefusals {
		t.Errorf("alert %+v", got)
	}
	entity.Next(t)
	check.OK(t, d.Flush(t.Context()))
	if got := events.Settled(t); len(got) != 1 || decode[event.Event](t, got[0]).ID != sent.ID {
		t.Errorf("the event topic carried %+v", got)
	}
	if stored, err := audit.Read(d.Audit.Dir(), audit.Filter{Type: audit.TypeAlert}); err != nil || len(stored) != 1 {
		t.Errorf("the log has %d alerts: %v", len(stored), err)
	}
}

func TestEventsGoOutThoughDiskAndStdoutFail(t *testing.T) {
	t.Parallel()
	server, dir := mosquitto.Start(t), filepath.Join(t.TempDir(), "audit")
	events, records := server.Subscribe(t, topics.Event()), server.Subscribe(t, topics.Audit())
	unread, stdout := io.Pipe()
	defer unread.Close()
	d := openDoor(t, server, dir, func(o *Options) { o.Stdout = stdout })
	check.OK(t, os.Remove(dir))
	check.OK(t, os.Symlink("nowhere", dir))
	for range 3 {
		sent := d.Emit(event.Event{Type: event.Unknown}, []byte("jpeg"))
		if decode[event.Event](t, events.Next(t)).ID != sent.ID ||
			decode[audit.Record](t, records.Next(t)).Event.ID != sent.ID {
			t.Fatal("another event went out")
		}
	}
	if d.Audit.Fault() == nil {
		t.Error("the disk did not fail")
	}
}

func TestWhatCloseDropsCountsAsUndelivered(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	server.Kill()
	d := openDoor(t, server, t.TempDir())
	d.Emit(grant(), nil)
	d.Emit(grant(), nil)
	d.Close()
	if stats := d.Stats(); stats != (Stats{Undelivered: 2}) {
		t.Errorf("%+v", stats)
	}
}

func TestStateReturnsAfterABrokerRestart(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	camera := server.Subscribe(t, topics.Camera("main"))
	d := openDoor(t, server, t.TempDir())
	camera.Await(t, event.Offline)
	d.CameraHealth("main", true)
	camera.Await(t, event.Online)

	server.Restart()
	server.Subscribe(t, topics.Camera("main")).Await(t, event.Online)
	server.Subscribe(t, "homeassistant/device/+/config").Next(t)
}

func TestPicturesGoOnlyWhereAsked(t *testing.T) {
	t.Parallel()
	for _, asked := range []bool{false, true} {
		server := mosquitto.Start(t)
		everything := server.Subscribe(t, "#")
		d := openDoor(t, server, t.TempDir(), func(o *Options) { o.HomeAssistant.Picture = asked })
		sent := d.Emit(event.Event{Type: event.Unknown}, []byte("jpeg"))
		check.OK(t, d.Flush(t.Context()))
		published := slices.ContainsFunc(everything.Settled(t), mosquitto.HasPayload("jpeg"))
		if published != asked {
			t.Errorf("asked %t, published %t", asked, published)
		}
		if stored, err := d.Audit.Snapshot(sent.ID); string(stored) != "jpeg" {
			t.Errorf("snapshot %q: %v", stored, err)
		}
	}
}

func TestAnIdleHourWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := audit.DefaultConfig()
		config.Dir = t.TempDir()
		log := check.Value(audit.Open(config))
		defer log.Close()
		dispatcher := New(Options{Door: "front", Audit: log})
		defer dispatcher.Close()
		time.Sleep(time.Hour)
		check.OK(t, dispatcher.Flush(t.Context()))
		if entries, err := os.ReadDir(config.Dir); err != nil || len(entries) > 0 {
			t.Errorf("wrote %v: %v", entries, err)
		}
		if e := dispatcher.Emit(grant(), nil); !e.Time.Equal(time.Now()) || e.Expires.Sub(e.Time) != 5*time.Second {
			t.Errorf("an event of %s expires at %s", e.Time, e.Expires)
		}
		check.OK(t, dispatcher.Flush(t.Context()))
	})
}

// BenchmarkEmit times an event from the decision until every destination has it.
func BenchmarkEmit(b *testing.B) {
	d := openDoor(b, mosquitto.Start(b), b.TempDir())
	check.OK(b, d.Broker.WaitConnected(b.Context()))
	for b.Loop() {
		d.Emit(grant(), nil)
		check.OK(b, d.Flush(b.Context()))
	}
}
