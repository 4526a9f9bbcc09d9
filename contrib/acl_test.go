package contrib

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/daemon/audit"
	"facegate/daemon/broker"
	"facegate/daemon/homeassistant"
	"facegate/daemon/publish"
	"facegate/internal/event"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

var users = []string{"audit", "back", "fleet", "front", "homeassistant"}

func startWithACL(t *testing.T) (*mosquitto.Broker, map[string]*mosquitto.Subscriber) {
	server := mosquitto.Start(t, mosquitto.Users(users...), mosquitto.ACL("mosquitto/facegate.acl"))
	listeners := map[string]*mosquitto.Subscriber{}
	for _, user := range users {
		listeners[user] = server.As(user).Subscribe(t, "#")
	}
	return server, listeners
}

func TestACLLetsEachUserDoItsJobAndNoMore(t *testing.T) {
	type access struct{ Writers, Readers []string }
	want := map[string]access{
		"facegate/front/event":                       {[]string{"front"}, []string{"front", "homeassistant"}},
		"facegate/front/alert":                       {[]string{"front"}, []string{"homeassistant"}},
		"facegate/front/camera/main":                 {[]string{"front"}, []string{"front", "homeassistant"}},
		"facegate/front/homeassistant/picture":       {[]string{"front"}, []string{"homeassistant"}},
		"facegate/front/audit":                       {[]string{"front"}, []string{"audit", "fleet"}},
		"facegate/front/status":                      {[]string{"front"}, []string{"fleet", "front", "homeassistant"}},
		"facegate/front/doctor":                      {[]string{"front"}, []string{"front"}},
		"facegate/front/fleet":                       {[]string{"front"}, []string{"fleet"}},
		"facegate-fleet/access":                      {[]string{"fleet"}, []string{"back", "fleet", "front"}},
		"homeassistant/device/facegate_front/config": {[]string{"front", "homeassistant"}, []string{"homeassistant"}},
		"homeassistant/lock/other/config":            {[]string{"homeassistant"}, []string{"homeassistant"}},
		"homeassistant/status":                       {[]string{"homeassistant"}, users},
	}
	server, listeners := startWithACL(t)
	for topic := range want {
		for _, user := range users {
			server.As(user).Publish(t, topic, []byte(user), false)
		}
	}
	add := func(names []string, name string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(names, name))))
	}
	got := map[string]access{}
	for reader, listener := range listeners {
		for _, m := range listener.Settled(t) {
			got[m.Topic] = access{add(got[m.Topic].Writers, string(m.Payload)), add(got[m.Topic].Readers, reader)}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestADoorWorksUnderTheACL(t *testing.T) {
	server, listeners := startWithACL(t)
	login := broker.Config{URL: server.URL, Username: "front", PasswordFile: server.PasswordFile("front")}
	client, err := broker.Connect(t.Context(), login, "front")
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	log, err := audit.Open(audit.Config{Dir: t.TempDir(), MaxMB: 1, SnapshotsMaxMB: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	settings := homeassistant.DefaultConfig()
	settings.Picture = true
	dispatcher := publish.New(publish.Options{
		Door: "front", Cameras: []string{"main"}, HomeAssistant: settings, Broker: client, Audit: log,
	})
	defer dispatcher.Close()
	fixture.Eventually(t, "a connection", client.Connected)
	dispatcher.Emit(grant(), []byte("a picture"))
	dispatcher.Alert(event.Alert{Camera: "main", Visits: 5, Seconds: 60})

	awaitTopics := func(listener *mosquitto.Subscriber, topics ...string) {
		for len(topics) > 0 {
			m := listener.Next(t)
			topics = slices.DeleteFunc(topics, func(topic string) bool { return topic == m.Topic })
		}
	}
	awaitTopics(listeners["homeassistant"],
		"facegate/front/status", "facegate/front/event", "facegate/front/alert", "facegate/front/camera/main",
		"facegate/front/homeassistant/visit", "facegate/front/homeassistant/alert",
		"facegate/front/homeassistant/picture",
		"facegate/front/homeassistant/last_person", "homeassistant/device/facegate_front/config")
	awaitTopics(listeners["audit"], "facegate/front/audit")

	server.As("homeassistant").Publish(t, "homeassistant/status", []byte("online"), false)
	awaitTopics(listeners["homeassistant"], "homeassistant/status")
	awaitTopics(listeners["homeassistant"], "homeassistant/device/facegate_front/config")
}
