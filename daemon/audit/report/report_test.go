package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
)

var (
	noon   = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	berlin = time.FixedZone("CET", 3600)
)

func logOf(t *testing.T, records ...audit.Record) string {
	config := audit.DefaultConfig()
	config.Dir = t.TempDir()
	log := check.Value(audit.Open(config))
	for _, record := range records {
		check.Value(log.Append(record))
	}
	check.OK(t, log.Close())
	return config.Dir
}

func grantTo(name string) audit.Record {
	return audit.Record{Event: &event.Event{
		ID: "e1", Visit: "v1", Time: noon, Expires: noon, Door: "front", Camera: "main", Type: event.Known,
		Person: &event.Person{ID: "p1", Name: name}, Granted: true, Score: 14.2, Frames: 3,
		Liveness: event.LivenessLive,
	}}
}

func TestEachFormat(t *testing.T) {
	stranger := event.Event{
		ID: "e2", Visit: "v2", Time: noon, Expires: noon, Door: "front", Camera: "porch", Type: event.Unknown,
		Reason: "no_match", Score: -3.5, Frames: 9, Liveness: "unchecked",
	}
	alert := event.Alert{
		ID: "a1", Time: noon, Door: "front", Camera: "porch", Type: event.RepeatedRefusals, Visits: 5, Seconds: 120,
	}
	unlock := event.Unlock{ID: "u1", Time: noon, Door: "front", Type: event.TypeUnlock, Cause: "page", Opened: true}
	change := event.Change{ID: "c1", Time: noon, Operator: "=al", Action: "rules", Details: "sat"}.Stamped("front")
	change.Person = grantTo("Zoë").Event.Person
	undelivered := audit.Record{Event: &stranger, Delivery: audit.Undelivered}
	dir := logOf(t, grantTo("Zoë"), undelivered, audit.Record{Alert: &alert}, audit.Record{Unlock: &unlock},
		audit.Record{Change: &change})
	damaged := "{}\n7}\n" + `{"seq":0,"version":1,"event":{"i}` + "\n"
	check.OK(t, os.WriteFile(filepath.Join(dir, "0.jsonl"), []byte(damaged), 0o600))

	var got bytes.Buffer
	check.Value(Table(&got, dir, audit.Filter{}, berlin))
	check.OK(t, CSV(&got, dir, audit.Filter{}))
	check.OK(t, JSON(&got, dir, audit.Filter{}))
	want := `TIME                 DOOR   CAMERA  TYPE     RESULT                 SCORE  PERSON
2027-01-02 13:00:00  front  main    known    granted                14.2   Zoë
2027-01-02 13:00:00  front  porch   unknown  no_match, undelivered  -3.5   -
2027-01-02 13:00:00  front  porch   alert    5 refused in 120s      -      -
2027-01-02 13:00:00  front  -       unlock   opened by page         -      -
2027-01-02 13:00:00  front  -       change   rules by =al: sat      -      Zoë
` + "\ufeff" + `seq,time,door,camera,type,name,granted,reason,score,frames,liveness,person_id,visit,id,` +
		`delivery,opened,operator,details
1,2027-01-02T12:00:00.000Z,front,main,known,Zoë,true,,14.2,3,live,p1,v1,e1,,,,
2,2027-01-02T12:00:00.000Z,front,porch,unknown,,false,no_match,-3.5,9,unchecked,,v2,e2,undelivered,,,
3,2027-01-02T12:00:00.000Z,front,porch,alert,,,repeated_refusals,,,,,,a1,,,,
4,2027-01-02T12:00:00.000Z,front,,unlock,,,page,,,,,,u1,,true,,
5,2027-01-02T12:00:00.000Z,front,,change,Zoë,,rules,,,,p1,,c1,,,'=al,sat
`
	for _, published := range []any{grantTo("Zoë").Event, stranger, alert, unlock, change} {
		line := check.Value(json.Marshal(published))
		want += string(line) + "\n"
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNamesAreIntactAndInert(t *testing.T) {
	for _, c := range []struct{ name, inTable, inCSV string }{
		{name: "C.G.B. Doe"}, {name: "Zoé"}, {name: "李明"}, {name: "a/b"}, {name: "#"}, {name: ".."},
		{name: "unknown"}, {name: "<b>x</b>"}, {name: "Anne-Marie"}, {name: `Doe, "Jo"`}, {name: "علی\u200cرضا"},
		{name: "=1+1", inCSV: "'=1+1"},
		{name: "+", inCSV: "'+"},
		{name: "-2", inCSV: "'-2"},
		{name: " @SUM(A1)", inCSV: "' @SUM(A1)"},
		{name: "x;=1+1", inCSV: "x;'=1+1"},
		{"\x1b[2J\u009b\u202e\x7f", `\u001b[2J\u009b\u202e\u007f`, `\u001b[2J\u009b\u202e\u007f`},
		{"\t=1\r\n\U000e0001", `\u0009=1\u000d\u000a\udb40\udc01`, `\u0009=1\u000d\u000a\udb40\udc01`},
	} {
		if c.inTable == "" {
			c.inTable = c.name
		}
		if c.inCSV == "" {
			c.inCSV = c.name
		}
		dir := logOf(t, grantTo(c.name))
		var table, sheet, line bytes.Buffer
		check.Value(Table(&table, dir, audit.Filter{}, berlin))
		if !strings.HasSuffix(table.String(), "  "+c.inTable+"\n") {
			t.Errorf("%q in a table: %q", c.name, &table)
		}
		check.OK(t, CSV(&sheet, dir, audit.Filter{}))
		if rows, err := csv.NewReader(&sheet).ReadAll(); err != nil || rows[1][5] != c.inCSV {
			t.Errorf("%q in CSV: %q, %v", c.name, rows, err)
		}
		check.OK(t, JSON(&line, dir, audit.Filter{}))
		var e event.Event
		err := json.Unmarshal(line.Bytes(), &e)
		if err != nil || e.Person.Name != c.name || strings.ContainsAny(line.String(), "\x1b\u009b\u202e\x7f") {
			t.Errorf("%q in JSON: %q, %v", c.name, &line, err)
		}
	}
}

func TestAttendanceGoesByLocalDayAndByTimeNotByArrival(t *testing.T) {
	visit := func(id, name, door string, hours float64, granted bool) audit.Record {
		record := grantTo(name)
		e := record.Event
		e.Person.ID, e.Door, e.Granted = id, door, granted
		e.Time = noon.Add(time.Duration(hours * float64(time.Hour)))
		return record
	}
	dir := logOf(t,
		visit("z", "Zoë", "front", 4, true), visit("z", "Zoë", "back", -4, true), visit("z", "Zoë", "lab", 0, true),
		visit("z", "Zoë", "front", 6, false), visit("z", "Zoë Roe", "front", 11.5, true),
		visit("other", "Zoë", "lab", 1, true), visit("m", "=Max", "front", 2, true), visit("", "", "front", 2, true))
	var got bytes.Buffer
	check.OK(t, Attendance(&got, dir, audit.Filter{}, berlin))
	want := "\ufeff" + `date,name,person_id,first,first_door,last,last_door,grants
2027-01-02,'=Max,m,15:00:00,front,15:00:00,front,1
2027-01-02,Zoë,other,14:00:00,lab,14:00:00,lab,1
2027-01-02,Zoë,z,09:00:00,back,17:00:00,front,3
2027-01-03,Zoë Roe,z,00:30:00,front,00:30:00,front,1
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestParsePeriod(t *testing.T) {
	now := noon.In(berlin)
	for text, want := range map[string][2]time.Duration{
		"90m":                  {-90 * time.Minute, -90 * time.Minute},
		" 2d ":                 {-48 * time.Hour, -48 * time.Hour},
		"2027-01-02":           {-13 * time.Hour, 11 * time.Hour},
		"2027-01-02 12:00":     {-time.Hour, -time.Hour},
		"2027-01-02T13:00:01":  {time.Second, time.Second},
		"2027-01-02T12:00:00Z": {0, 0},
	} {
		start, end, err := ParsePeriod(text, now)
		if got := [2]time.Duration{start.Sub(now), end.Sub(now)}; err != nil || got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"02/01/2027", "7", "-1h", "d", "2027-02-30"} {
		if _, _, err := ParsePeriod(text, now); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
