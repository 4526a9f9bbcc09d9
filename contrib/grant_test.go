package contrib

import (
	"encoding/json"
	"testing"
	"time"

	"facegate/internal/event"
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
