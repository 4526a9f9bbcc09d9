package audit

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// passes is the reference implementation of the matcher, which works on undecoded lines.
func passes(r Record, f Filter) bool {
	e := r.Event
	if e == nil {
		if f.Granted != nil {
			return false
		}
		e = &event.Event{Type: TypeAlert, Camera: r.Alert.Camera}
	}
	return !r.Time().Before(f.Since) && (f.Until.IsZero() || r.Time().Before(f.Until)) &&
		(f.Type == "" || f.Type == string(e.Type)) && (f.Camera == "" || f.Camera == e.Camera) &&
		(f.Granted == nil || *f.Granted == e.Granted) &&
		(f.Person == "" || e.Person != nil && (e.Person.ID == f.Person || strings.EqualFold(e.Person.Name, f.Person)))
}

func TestFiltersAgreeWithTheReference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"Zoë", "ZOË", "Zoé", "李明", "unknown", "<b>x</b>"}
	names = append(names, `"granted":true`, `x,"granted":`, `"type":"spoof"`, `"time":"1"`, `\`)
	log := openIn(t, t.TempDir())
	var all []Record
	for range 1000 {
		record := stranger(noon.Add(time.Duration(random.IntN(100)) * time.Minute))
		e := record.Event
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
	}
	found := 0
	for range 300 {
		filter := Filter{
			Since:   pick(random, time.Time{}, noon.Add(30*time.Minute).In(time.FixedZone("", -7200))),
			Until:   pick(random, time.Time{}, noon.Add(time.Hour)),
			Type:    pick(random, "", "", "known", "spoof", TypeAlert),
			Granted: pick(random, nil, nil, new(true), new(false)),
			Person:  pick(random, "", "", "p1", pick(random, names...)),
			Camera:  pick(random, "", "", pick(random, names...)),
			Limit:   pick(random, 0, 1, 250),
		}
		want := slices.DeleteFunc(slices.Clone(all), func(r Record) bool { return !passes(r, filter) })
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

func BenchmarkAppend(b *testing.B) {
	log, record := openIn(b, b.TempDir()), stranger(noon)
	for b.Loop() {
		check.Value(log.Append(record))
	}
}

func BenchmarkReadAFullLog(b *testing.B) {
	config := DefaultConfig()
	config.Dir = b.TempDir()
	log := check.Value(Open(config))
	fill(b, log, 110_000)
	check.OK(b, log.Close())
	for name, filter := range map[string]Filter{"newest": {Limit: 50}, "search": {Person: "nobody"}, "all": {}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check.OK(b, Each(config.Dir, filter, func(Record) error { return nil }))
			}
		})
	}
}
