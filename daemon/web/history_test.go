package web

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"facegate/daemon/audit"
	"facegate/daemon/web/api"
	"facegate/internal/event"
	"facegate/internal/people"
	"facegate/internal/testkit/check"
)

func (d *testDoor) visits(query string) api.Visits {
	d.t.Helper()
	return decoded[api.Visits](d.t, d.send("GET", "/api/visits?"+query, ""))
}

func TestVisitsShowTheirLatestEvent(t *testing.T) {
	d := newTestDoor(t)
	doubted := d.record(event.Event{Type: event.Unknown, Reason: event.ReasonTooSmall}, nil)
	unknown := d.record(event.Event{Type: event.Unknown, Reason: event.ReasonNoMatch}, resident(t, 1))
	clear(d.pictures) // as after a restart, when only the snapshot is left
	granted := grantTo(people.Person{ID: "gone", Name: "Zoë"})
	granted.Visit = doubted.Visit
	granted = d.record(granted, nil)
	visits := d.visits("").Visits
	if len(visits) != 2 || visits[0].Event.ID != granted.ID || visits[0].Picture ||
		visits[1].Event.ID != unknown.ID || !visits[1].Picture {
		t.Errorf("%+v", visits)
	}
	if refused := d.visits("outcome=refused").Visits; len(refused) != 1 {
		t.Errorf("refused: %+v", refused)
	}
}

func TestPagesAndCSVHoldEachMatchingVisitOnce(t *testing.T) {
	d := newTestDoor(t)
	type entry struct{ id, day, person, outcome string }
	var newestFirst []entry
	for i := range 45 {
		person := []string{"a", "b"}[i%2]
		outcome := []string{"granted", "refused", "undelivered"}[i%3]
		e := grantTo(people.Person{ID: person, Name: "=1+1"})
		e.Granted = outcome != "refused"
		e.Time = time.Date(2027, 1, 30, i, 0, 0, 0, time.Local)
		delivery := audit.Delivered
		if outcome == "undelivered" {
			delivery = audit.Undelivered
		}
		e = d.recordDelivery(e, nil, delivery)
		newestFirst = slices.Insert(newestFirst, 0,
			entry{id: e.ID, day: e.Time.Format(time.DateOnly), person: person, outcome: outcome})
	}
	if page := d.visits(""); len(page.Visits) != 30 || page.Next == 0 {
		t.Errorf("by default: %d visits, next %d", len(page.Visits), page.Next)
	}
	rapid.Check(t, func(t *rapid.T) {
		draw := func(values ...string) string { return rapid.SampledFrom(append(values, "")).Draw(t, values[0]) }
		day := draw("2027-01-29", "2027-01-30", "2027-01-31")
		person := draw("a", "b")
		outcome := draw("granted", "refused", "undelivered")
		var want, paged, exported []string
		for _, e := range newestFirst {
			if strings.HasPrefix(e.day, day) && strings.HasPrefix(e.person, person) &&
				strings.HasPrefix(e.outcome, outcome) {
				want = append(want, e.id)
			}
		}
		query := fmt.Sprintf("day=%s&person=%s&outcome=%s", day, person, outcome)
		limit := rapid.IntRange(4, 50).Draw(t, "limit")
		for page := (api.Visits{Next: 1 << 60}); page.Next != 0; {
			page = d.visits(fmt.Sprintf("%s&limit=%d&before=%d", query, limit, page.Next))
			for _, visit := range page.Visits {
				paged = append(paged, visit.Event.ID)
			}
		}
		table := string(d.send("GET", "/api/visits.csv?"+query, "").body)
		rows := check.Value(csv.NewReader(strings.NewReader(table)).ReadAll())
		for _, row := range slices.Backward(rows[1:]) {
			exported = append(exported, row[slices.Index(rows[0], "id")])
		}
		if !slices.Equal(paged, want) || !slices.Equal(exported, want) {
			t.Fatalf("%s: %d paged and %d exported, want %d", query, len(paged), len(exported), len(want))
		}
	})
	for _, bad := range []string{"day=31/1/27", "day=7d", "outcome=yes", "before=-1", "limit=0", "limit=501"} {
		d.send("GET", "/api/visits?"+bad, "").wantRefusal(t, http.StatusBadRequest, "invalid")
	}
}
