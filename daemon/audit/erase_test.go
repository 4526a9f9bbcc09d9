package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
)

func holds(t *testing.T, dir, text string) (found bool) {
	t.Helper()
	check.OK(t, eachSegment(dir, func(_ segment, content []byte) error {
		found = found || bytes.Contains(content, []byte(text))
		return nil
	}))
	return found
}

func TestErasingAPersonBesideARunningLog(t *testing.T) {
	log := openIn(t, t.TempDir())
	people := []event.Person{
		{ID: "id-zoe", Name: "Zoë"}, {ID: "id-zoe", Name: `Renamed "}\`}, {ID: "id-other", Name: `","name":"Zoë"}`},
	}
	for i := range 600 {
		record := stranger(noon)
		record.Event.Person = &people[i%3]
		if i < 3 {
			record = Record{Change: new(event.Change{Action: "add", Person: &people[i]}.Stamped("front"))}
		}
		check.Value(log.Append(record))
	}
	if erased := check.Value(ErasePerson(log.Dir(), "ZOË")); erased != 400 {
		t.Errorf("erased %d", erased)
	}
	fill(t, log, 1)
	expectRun(t, log.Dir(), 1, 601)
	if holds(t, log.Dir(), "id-zoe") || holds(t, log.Dir(), "Renamed") {
		t.Error("the id or a name is still on disk")
	}
	if others := check.Value(Read(log.Dir(), Filter{Person: people[2].Name})); len(others) != 200 {
		t.Errorf("%d records of somebody else are left", len(others))
	}
	if got := forwardAll(log); len(got) != 601 {
		t.Errorf("forwarded %d", len(got))
	}
	if erased := check.Value(ErasePerson(filepath.Join(log.Dir(), "absent"), "Zoë")); erased != 0 {
		t.Errorf("erased %d where there is no log", erased)
	}
}

func TestErasingAPersonTakesTheirNameOutOfLookAlikeEntries(t *testing.T) {
	log := openIn(t, t.TempDir())
	for id, name := range map[string]string{
		"zoe": "Zoë", "about-zoe": "Not Zoë (2027-01-02 13:04:05)", "about-other": "Not Zoë B. (2027-01-02 13:04:05)",
	} {
		record := stranger(noon)
		record.Event.Person = &event.Person{ID: id, Name: name}
		check.Value(log.Append(record))
	}
	erased := check.Value(ErasePerson(log.Dir(), "zoe"))
	if erased != 2 || holds(t, log.Dir(), "Not Zoë (") || !holds(t, log.Dir(), "Not Zoë B. (") {
		t.Errorf("erased %d, and not the right ones", erased)
	}
}

func TestSnapshotsOfRefusedResidentsAndOfSupposedStrangersAreErased(t *testing.T) {
	log := openIn(t, t.TempDir())
	refused, unmatched, other := stranger(noon).Event, stranger(noon).Event, stranger(noon).Event
	refused.Type = event.Known
	refused.Person = &event.Person{ID: "p"}
	check.OK(t, log.KeepSnapshot(1, *refused, []byte("refused")))
	check.OK(t, log.KeepSnapshot(2, *unmatched, []byte("p")))
	check.OK(t, log.KeepSnapshot(3, *other, []byte("other")))
	if !check.Value(SnapshotIndex(log.Dir())).Has(refused.ID) {
		t.Error("a refused resident has no picture")
	}
	check.OK(t, Forget(log.Dir(), "p"))
	erased := check.Value(EraseSnapshots(t.Context(), log.Dir(), func(jpeg []byte) bool { return string(jpeg) == "p" }))
	left := check.Value(SnapshotIndex(log.Dir()))
	if erased != 1 || left.Has(refused.ID) || left.Has(unmatched.ID) || !left.Has(other.ID) {
		t.Errorf("erased %d, and left %v", erased, left)
	}
}

// agedLog has 20 events with pictures on each of the 50 days before noon, and limits that only the test enforces.
func agedLog(t *testing.T, days, snapshotDays int) *Log {
	log := openIn(t, t.TempDir())
	for i := range 1000 {
		record := stranger(noon.AddDate(0, 0, i/20-49).Add(-12 * time.Hour))
		seq := check.Value(log.Append(record))
		if i%20 == 0 {
			check.OK(t, log.KeepSnapshot(seq, *record.Event, []byte("jpeg")))
		}
	}
	check.OK(t, log.Close())
	log.config.MaxDays = days
	log.config.SnapshotsMaxDays = snapshotDays
	return log
}

func TestOldRecordsAndSnapshotsAreErased(t *testing.T) {
	log := agedLog(t, 30, 7)
	oldest := check.Value(Read(log.Dir(), Filter{}))[399].Event.ID
	check.OK(t, log.expire(clockReading{now: noon, first: true}))
	expectRun(t, log.Dir(), 401, 1000)
	if left := check.Value(findSnapshots(log.Dir(), "")); len(left) != 7 || holds(t, log.Dir(), oldest) {
		t.Errorf("%d snapshots are left, or an erased record", len(left))
	}
	check.OK(t, log.expire(clockReading{now: noon.Add(2 * day), first: true})) // switched off over a weekend
	expectRun(t, log.Dir(), 441, 1000)
	check.OK(t, log.expire(clockReading{elapsed: 31 * day})) // with no clock at all
	expectRun(t, log.Dir(), 1001, 1000)

	log = openIn(t, log.Dir())
	fill(t, log, 1)
	if got := forwardAll(log); len(got) != 1 || got[0] != 1001 {
		t.Errorf("after everything expired, forwarded %v", got)
	}
}

func TestAJumpOfTheClockErasesNothing(t *testing.T) {
	log := agedLog(t, 60, 60)
	check.OK(t, log.expire(clockReading{now: noon, first: true}))
	for _, now := range []time.Time{noon.Add(-time.Hour), noon.AddDate(1, 0, 0), {}, noon, noon.AddDate(9, 0, 0)} {
		for _, restarted := range []bool{true, false} {
			check.OK(t, log.expire(clockReading{now: now, elapsed: time.Hour, first: restarted}))
		}
	}
	expectRun(t, log.Dir(), 1, 1000)
	if left := check.Value(findSnapshots(log.Dir(), "")); len(left) != 50 {
		t.Errorf("%d snapshots are left", len(left))
	}
}

func TestRecordsWithAWrongDateAreNotErasedEarly(t *testing.T) {
	log := openIn(t, t.TempDir())
	for _, at := range []time.Time{time.Unix(0, 0), noon.Add(-day), noon.AddDate(-1, 0, 0), noon.AddDate(1, 0, 0)} {
		check.Value(log.Append(stranger(at)))
	}
	check.OK(t, log.Close())
	log.config.MaxDays = 30
	check.OK(t, log.expire(clockReading{now: noon, first: true}))
	expectRun(t, log.Dir(), 1, 4)
	check.OK(t, log.expire(clockReading{elapsed: 31 * day}))
	expectRun(t, log.Dir(), 5, 4)
}

func TestAYearOfHoursKeepsFewMarksAndErasesOnTime(t *testing.T) {
	var known ages
	for hour := range uint64(365 * 24) {
		known.advance(clockReading{elapsed: time.Hour})
		known.mark(ageMark{Seq: hour + 1})
	}
	const due = 335*24 - 1
	if got := known.olderThan(30); got > due || got < due-24 || len(known.Marks) > 600 {
		t.Errorf("record %d is past 30 days, want about %d; %d marks", got, due, len(known.Marks))
	}
}

func TestByDefaultAgeErasesNothing(t *testing.T) {
	dir := agedLog(t, 0, 0).Dir()
	check.OK(t, os.WriteFile(filepath.Join(dir, agesFile), []byte(`{"marks":[{"seq":9,"age":9e18}]}`), 0o600))
	config := DefaultConfig()
	config.Dir = dir
	check.OK(t, check.Value(Open(config)).Close())
	expectRun(t, dir, 1, 1000)
}
