package publish

import (
	"bytes"
	"errors"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

const (
	listenerRules = "\nuser listener\ntopic read #\n"
	allowAll      = "user front\ntopic readwrite #\n"
	denyAll       = "user front\ntopic readwrite facegate/other/#\n"
	denyEvents    = allowAll + "topic deny facegate/front/event\n"
)

// doorUnder returns a door that has logged in to a broker with these rules, and all that the broker passes on.
func doorUnder(t *testing.T, rules string) (door, *mosquitto.Broker, *mosquitto.Subscriber) {
	path := filepath.Join(t.TempDir(), "acl")
	check.OK(t, os.WriteFile(path, []byte(rules+listenerRules), 0o600))
	server := mosquitto.Start(t, mosquitto.Users("front", "listener"), mosquitto.ACL(path))
	everything := server.As("listener").Subscribe(t, "#")
	login := "mqtt://front:" + mosquitto.Password("front") + "@" + server.Address
	d := openDoor(t, &mosquitto.Broker{URL: login}, t.TempDir())
	check.OK(t, d.Broker.WaitConnected(t.Context()))
	check.OK(t, d.Flush(t.Context()))
	return d, server, everything
}

func (d door) expectGrant(t *testing.T, want audit.Delivery, problem error) {
	t.Helper()
	d.Emit(grant(), nil)
	check.OK(t, d.Flush(t.Context()))
	got := check.Value(audit.Read(d.Audit.Dir(), audit.Filter{Limit: 1}))[0].Delivery
	if got != want || !errors.Is(d.Broker.Problem(), problem) {
		t.Errorf("the grant is %s and the problem %v; want %s and %v", got, d.Broker.Problem(), want, problem)
	}
}

func messagesOn(t *testing.T, s *mosquitto.Subscriber, topic string) []mosquitto.Message {
	return slices.DeleteFunc(s.Settled(t), func(m mosquitto.Message) bool { return m.Topic != topic })
}

func TestAnACLThatDropsEventsIsNoticedAndNoOther(t *testing.T) {
	t.Parallel()
	shipped := string(check.Value(os.ReadFile(fixture.Root(t, "contrib", "mosquitto", "facegate.acl"))))
	released := string(check.Value(os.ReadFile("testdata/released.acl")))
	for name, c := range map[string]struct {
		rules   string
		want    audit.Delivery
		problem error
	}{
		"shipped":    {shipped, audit.Delivered, nil},
		"released":   {released, audit.Delivered, nil},
		"open":       {allowAll, audit.Delivered, nil},
		"other door": {denyAll, audit.Unconfirmed, broker.ErrStatusDropped},
		"read only":  {"user front\ntopic read #\n", audit.Unconfirmed, broker.ErrStatusDropped},
		"no events":  {denyEvents, audit.Undelivered, broker.ErrEventDropped},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, _, everything := doorUnder(t, c.rules)
			if errors.Is(c.problem, broker.ErrStatusDropped) {
				fixture.Eventually(t, "the problem, before any visit", func() bool { return d.Broker.Problem() != nil })
			}
			d.expectGrant(t, c.want, c.problem)
			if got := len(messagesOn(t, everything, topics.Event())); (got == 1) != (c.problem == nil) || got > 1 {
				t.Errorf("the event topic carried %d messages", got)
			}
			if got := len(messagesOn(t, everything, topics.Status())); got > 1 {
				t.Errorf("the status was announced %d times", got)
			}
		})
	}
}

func TestAReloadedACLIsFollowed(t *testing.T) {
	t.Parallel()
	d, server, everything := doorUnder(t, allowAll)
	reload := func(rules string) { server.ReloadACL([]byte(rules + listenerRules)) }
	reload(denyEvents)
	d.expectGrant(t, audit.Undelivered, broker.ErrEventDropped)
	reload(allowAll)
	d.expectGrant(t, audit.Delivered, nil)
	reload(string(check.Value(os.ReadFile("testdata/released.acl"))))
	d.expectGrant(t, audit.Delivered, nil)
	reload(denyAll)
	d.expectGrant(t, audit.Unconfirmed, broker.ErrStatusDropped)
	reload(allowAll)
	fixture.Eventually(t, "the problem to end", func() bool { return d.Broker.Problem() == nil })
	everything.Until(t, "the record that the ACL dropped", func() bool {
		return slices.ContainsFunc(everything.Messages(), func(m mosquitto.Message) bool {
			return m.Topic == topics.Audit() && decode[audit.Record](t, m).Seq == 4
		})
	})
}

func TestTheLockTheContactAndTheLight(t *testing.T) {
	t.Parallel()
	d, _, everything := doorUnder(t, allowAll)
	d.Unlock(event.Unlock{Cause: event.CausePage, Opened: true})
	d.LockState(true)
	d.ContactState(false)
	d.RequestLight("main", time.Minute)
	check.OK(t, d.Flush(t.Context()))
	for level, want := range map[string]string{
		"lock": "unlocked", "contact": "closed", "light": `"camera":"main","seconds":60`, "audit": `"type":"unlock"`,
	} {
		got := messagesOn(t, everything, topics.Under(level))
		if len(got) != 1 || !bytes.Contains(got[0].Payload, []byte(want)) {
			t.Errorf("%s carried %v", level, got)
		}
	}
}

func TestAStalledDiskDoesNotHoldUpAGrant(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	events := server.Subscribe(t, topics.Event())
	d := openDoor(t, server, t.TempDir())
	// The log's writer blocks on this named pipe once the first record is forwarded.
	pipe := filepath.Join(d.Audit.Dir(), "forwarded.json")
	check.OK(t, syscall.Mkfifo(pipe, 0o600))
	records := server.Subscribe(t, topics.Audit())
	for range 10 {
		d.Emit(grant(), nil)
		events.Next(t)
		records.Next(t)
		_ = d.Audit.Fault()
	}
	if stored := check.Value(audit.Read(d.Audit.Dir(), audit.Filter{})); len(stored) == 10 {
		t.Error("the disk did not stall")
	}
	defer check.Value(os.OpenFile(pipe, os.O_RDWR, 0)).Close()
	check.OK(t, d.Flush(t.Context()))
	if stored := check.Value(audit.Read(d.Audit.Dir(), audit.Filter{Doubtful: new(false)})); len(stored) != 10 {
		t.Errorf("%d delivered events were stored", len(stored))
	}
}

func TestThePictureAlwaysComesFirstAndGoesWithItsPerson(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	everything := server.Subscribe(t, "#")
	d := openDoor(t, server, t.TempDir(), func(o *Options) { o.HomeAssistant.Picture = true })
	pictures := map[string][]byte{}
	for _, picture := range [][]byte{[]byte("first"), nil, []byte("third")} {
		pictures[d.Emit(grant(), picture).ID] = picture
	}
	d.Forget("p")
	check.OK(t, d.Flush(t.Context()))
	var shown, lastPerson []byte
	for _, m := range everything.Settled(t) {
		switch m.Topic {
		case topics.Under("homeassistant/picture"):
			shown = m.Payload
		case topics.Under("homeassistant/last_person"):
			lastPerson = m.Payload
		case topics.Event():
			want := pictures[decode[event.Event](t, m).ID]
			if !bytes.Equal(shown, want) && (want != nil || !bytes.Equal(shown, blankPicture())) {
				t.Errorf("the event of %q found the picture %q", want, shown)
			}
		}
	}
	if _, err := jpeg.Decode(bytes.NewReader(shown)); err != nil || bytes.Contains(lastPerson, []byte("Zoë")) {
		t.Errorf("a removed person is still shown: %q, %s", shown, lastPerson)
	}
}
