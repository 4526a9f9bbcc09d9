package audit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// passes is the reference implementation of the matcher, which works on undecoded lines.
func passes(r Record, f Filter) bool {
	e := r.Event
	if e == nil {
		if f.Granted != nil || f.EventsOnly || f.LastOfVisit {
			return false
		}
		e = &event.Event{Type: TypeAlert, Camera: r.Alert.Camera}
	}
	return !r.Time().Before(f.Since) && (f.Until.IsZero() || r.Time().Before(f.Until)) &&
		(f.Type == "" || f.Type == string(e.Type)) && (f.Camera == "" || f.Camera == e.Camera) &&
		(f.Doubtful == nil || *f.Doubtful == r.Delivery.Doubtful()) && (f.Before == 0 || r.Seq < f.Before) &&
		(f.Visit == "" || f.Visit == e.Visit) && (f.Granted == nil || *f.Granted == e.Granted) &&
		(f.Person == "" || e.Person != nil && (e.Person.ID == f.Person || strings.EqualFold(e.Person.Name, f.Person)))
}

func TestFiltersAgreeWithTheReference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"Zoë", "ZOË", "Zoé", "李明", "unknown", "<b>x</b>"}
	names = append(names, `"granted":true`, `x,"granted":`, `"type":"spoof"`, `"time":"1"`, `\`)
	log := openIn(t, t.TempDir())
	var all []Record
	lastOfVisit := map[string]uint64{}
	for i := range 1000 {
		record := stranger(noon.Add(time.Duration(i/10+random.IntN(10)) * time.Minute))
		record.Delivery = pick(random, "", Delivered, Undelivered, Unconfirmed)
		e := record.Event
		e.Visit = fmt.Sprint(i/2 + random.IntN(4))
		e.Camera = pick(random, names...)
		e.Type = pick(random, event.Known, event.Unknown, event.Spoof)
		if e.Type == event.Known {
			e.Person = &event.Person{ID: pick(random, "p1", "p2"), Name: pick(random, names...)}
			e.Granted = pick(random, true, false)
		}
		if random.IntN(10) == 0 {
			record = Record{Alert: &event.Alert{Time: e.Time, Camera: e.Camera, Type: event.RepeatedRefusals}}
		}
		record.Seq = check.Value(log.Append(record))
		all = append(all, record)
		if record.Event != nil {
			lastOfVisit[e.Visit] = record.Seq
		}
	}
	check.OK(t, log.Close())
	check.OK(t, updateIndex(t.Context(), log.Dir()))
	found := 0
	for range 300 {
		filter := Filter{
			Since:   pick(random, time.Time{}, noon.Add(30*time.Minute).In(time.FixedZone("", -7200))),
			Until:   pick(random, time.Time{}, noon.Add(time.Hour)),
			Type:    pick(random, "", "", "known", "spoof", TypeAlert),
			Granted: pick(random, nil, nil, new(true), new(false)),
			Person:  pick(random, "", "", "p1", pick(random, names...)),
			Camera:  pick(random, "", "", pick(random, names...)),
			Limit:   pick(random, 0, 1, 250), Doubtful: pick(random, nil, nil, new(true), new(false)),
			Before: pick[uint64](random, 0, 0, 500), Visit: pick(random, "", "", "", "", "77"),
			EventsOnly: pick(random, true, false), LastOfVisit: pick(random, true, false),
		}
		want := slices.DeleteFunc(slices.Clone(all), func(r Record) bool {
			return !passes(r, filter) || filter.LastOfVisit && lastOfVisit[r.Event.Visit] != r.Seq
		})
		if filter.Limit != 1 {
			expectPages(t, log.Dir(), filter, want)
		}
		if filter.Limit > 0 {
			want = want[max(0, len(want)-filter.Limit):]
		}
		got := check.Value(Read(log.Dir(), filter))
		if !slices.EqualFunc(got, want, func(a, b Record) bool { return a.Seq == b.Seq }) {
			t.Fatalf("%+v: %d records, want %d", filter, len(got), len(want))
		}
		found += len(got)
	}
	if found == 0 {
		t.Error("no filter found anything")
	}
}

func TestTheDoorsOwnLockDecidesWhetherAGrantOpened(t *testing.T) {
	log := openIn(t, t.TempDir())
	for _, opened := range []bool{true, false} {
		grant := stranger(noon)
		grant.Event.Granted = true
		grant.Delivery = map[bool]Delivery{true: Undelivered, false: Delivered}[opened]
		check.Value(log.Append(grant))
		check.Value(log.Append(Record{Unlock: &event.Unlock{Time: noon, Visit: grant.Event.Visit, Opened: opened}}))
	}
	for doubtful, want := range map[bool]uint64{false: 1, true: 3} {
		got := check.Value(Read(log.Dir(), Filter{LastOfVisit: true, Doubtful: &doubtful}))
		if len(got) != 1 || got[0].Seq != want || got[0].Doubtful() != doubtful || got[0].Delivery == "" {
			t.Errorf("doubtful %t: %+v", doubtful, got)
		}
	}
}

// expectPages wants the pages to hold each record once, newest first.
func expectPages(t *testing.T, dir string, filter Filter, want []Record) {
	t.Helper()
	if !filter.Since.IsZero() && !filter.Until.IsZero() {
		if filter.Before > 0 {
			return // there it is only a cursor
		}
		want = slices.Clone(want)
		slices.SortStableFunc(want, func(a, b Record) int { return a.Time().Compare(b.Time()) })
	}
	var got []Record
	for more := true; more; more = filter.Before > 0 {
		page := check.Value(ReadPage(dir, filter))
		got = append(got, page.Records...)
		filter.Before = page.Next
	}
	slices.Reverse(got)
	if !slices.EqualFunc(got, want, func(a, b Record) bool { return a.Seq == b.Seq }) {
		t.Fatalf("%+v: the pages hold %d records, want %d", filter, len(got), len(want))
	}
}

// BenchmarkADayOfAMillion reads from a log of 2,000 events a day.
func BenchmarkADayOfAMillion(b *testing.B) {
	log := check.Value(Open(Config{Dir: b.TempDir(), MaxMB: 1024, SnapshotsMaxMB: 1}))
	for i := range 1_000_000 {
		check.Value(log.Add(stranger(noon.Add(time.Duration(i) * (day / 2000)))))
		if i%10_000 == 0 {
			check.OK(b, log.Flush(b.Context()))
		}
	}
	check.OK(b, log.Close())
	oneDay := Filter{Since: noon.Add(10 * day), Until: noon.Add(11 * day), LastOfVisit: true}
	run := func(name string, filter Filter, want int) {
		b.Run(name, func(b *testing.B) {
			start := fixture.CPUTime()
			for b.Loop() {
				if got := len(check.Value(ReadPage(log.Dir(), filter)).Records); got != want {
					b.Fatalf("%d records, want %d", got, want)
				}
			}
			b.ReportMetric((fixture.CPUTime()-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
	check.OK(b, updateIndex(b.Context(), log.Dir()))
	run("day", oneDay, 2000)
	run("newest", Filter{Limit: 30, LastOfVisit: true}, 30)
	run("person", Filter{Person: "nobody", LastOfVisit: true}, 0)
	check.OK(b, os.Remove(filepath.Join(log.Dir(), indexFile)))
	run("day-without-index", oneDay, 2000)
}

func BenchmarkAppend(b *testing.B) {
	log, record := openIn(b, b.TempDir()), stranger(noon)
	for b.Loop() {
		check.Value(log.Append(record))
	}
}
