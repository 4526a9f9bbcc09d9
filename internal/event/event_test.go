package event

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestEventJSON(t *testing.T) {
	at := time.Date(2027, 1, 2, 14, 4, 5, 120e6, time.FixedZone("", 3600))
	got, err := json.Marshal(Event{
		ID: "e", Visit: "v", Time: at, Expires: at.Add(5 * time.Second), Door: "front", Camera: "main", Type: Known,
		Person: &Person{"p", "Zoë"}, Granted: true, Score: 14.2013, Frames: 3, Liveness: LivenessLive,
		LooksLike: "private",
	})
	const want = `{"id":"e","visit":"v","time":"2027-01-02T13:04:05.120Z","expires":"2027-01-02T13:04:10.120Z",` +
		`"door":"front","camera":"main","type":"known","person":{"id":"p","name":"Zoë"},` +
		`"granted":true,"score":14.2,"frames":3,"liveness":"live"}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestCheckDoor(t *testing.T) {
	for _, door := range []string{"front", "pi.local", "Haustür 2", "正门", ".."} {
		if err := CheckDoor(door); err != nil {
			t.Error(err)
		}
	}
	for _, door := range []string{
		"", "a/b", "+", "#", "a\x00", "a\n", "\xff", "\uffff", " front", strings.Repeat("x", 65),
	} {
		if CheckDoor(door) == nil {
			t.Errorf("%q was accepted", door)
		}
	}
}

func TestSlugsArePlainAndDistinct(t *testing.T) {
	plain := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	names := []string{"C.G.B. Doe", "Zoë", "Zoé", "Zo_", "李明", "a/b", "a_b", "+", "#", "..", "", "=1+1", "<b>x</b>",
		strings.Repeat("x", 999)}
	for seed := range 500 {
		names = append(names, rapid.String().Example(seed))
	}
	owners := map[string]string{}
	for _, name := range names {
		slug := Slug(name)
		if owner, taken := owners[slug]; !plain.MatchString(slug) || taken && owner != name {
			t.Errorf("%q gives %q, as does %q", name, slug, owner)
		}
		owners[slug] = name
	}
	if got := Topics("front").Camera("Porch-2"); got != "facegate/front/camera/Porch-2" {
		t.Errorf("a plain name became %s", got)
	}
}
