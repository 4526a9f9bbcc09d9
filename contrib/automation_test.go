package contrib

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/testkit/automation"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func grant() event.Event {
	return event.Event{
		ID: event.NewID(), Visit: event.NewID(), Time: noon, Expires: noon.Add(5 * time.Second),
		Door: "front", Camera: "main", Type: event.Known, Person: &event.Person{ID: "p1", Name: "Zoë"}, Granted: true,
		Score: 14.2, Frames: 3, Liveness: event.LivenessLive,
	}
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	payload, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return payload
}

func TestAutomationOpensOnlyForAFreshGrant(t *testing.T) {
	lock := automation.Start(t)
	if want := event.Topics("front").Event(); lock.Topic != want {
		t.Fatalf("listens to %s, want %s", lock.Topic, want)
	}
	edited := func(old, changed string) []byte {
		return []byte(strings.Replace(string(encode(t, grant())), old, changed, 1))
	}
	wrapped := grant()
	for name, c := range map[string]struct {
		payload []byte
		after   time.Duration
		opens   bool
	}{
		"at once":                {encode(t, grant()), 0, true},
		"just in time":           {encode(t, grant()), 4999 * time.Millisecond, true},
		"a template as a name":   {edited("Zoë", "{{ 1/0 }}"), 0, true},
		"at its expiry":          {encode(t, grant()), 5 * time.Second, false},
		"two minutes late":       {encode(t, grant()), 2 * time.Minute, false},
		"door a year ahead":      {encode(t, grant()), -365 * 24 * time.Hour, false},
		"known but refused":      {edited(`"granted":true`, `"granted":false`), 0, false},
		"granted as text":        {edited(`"granted":true`, `"granted":"false"`), 0, false},
		"no expiry":              {edited(`"expires"`, `"other"`), 0, false},
		"unreadable expiry":      {edited(`"expires":"`, `"expires":"soon`), 0, false},
		"a record for the audit": {encode(t, audit.Record{Event: &wrapped}), 0, false},
		"not JSON":               {[]byte("online"), 0, false},
		"not an object":          {[]byte("true"), 0, false},
		"empty":                  {nil, 0, false},
	} {
		if got := lock.Opens(c.payload, noon.Add(c.after)); got != c.opens {
			t.Errorf("%s: opens = %t, want %t", name, got, c.opens)
		}
	}
}

func TestAutomationIgnoresARepeatedID(t *testing.T) {
	lock := automation.Start(t)
	var recent [][]byte
	for i := range 10 {
		recent = append(recent, encode(t, grant()))
		if !lock.Opens(recent[i], noon) {
			t.Fatalf("grant %d did not open the door", i)
		}
		for j := max(0, i-5); j <= i; j++ {
			if lock.Opens(recent[j], noon) {
				t.Fatalf("grant %d opened the door again after grant %d", j, i)
			}
		}
	}
}
