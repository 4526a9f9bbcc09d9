package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"facegate/internal/people/access"
)

const (
	agesFile = "ages.json"
	day      = 24 * time.Hour
	// longestPause is the longest time between two runs that is believed. More may be a jump of the clock.
	longestPause = 4 * day
)

// A record dated before this was written with the clock unset.
var earliestRecord = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

// ages tells how old the records are. It counts the time for which the daemon has run, so that a
// jump of the wall clock erases nothing.
type ages struct {
	Version int       `json:"version"`
	Updated time.Time `json:"updated,omitzero"` // zero if the clock was not set
	Marks   []ageMark `json:"marks"`            // oldest first
}

// An ageMark says that the records up to Seq are at least this old.
type ageMark struct {
	Seq uint64        `json:"seq"`
	Age time.Duration `json:"age"`
}

// A clockReading is what the clocks say at one pass.
type clockReading struct {
	now     time.Time     // zero if the wall clock is not set
	elapsed time.Duration // by the monotonic clock, since the last pass or the start
	first   bool          // of this run
}

// keepYoung enforces the limits by age, once an hour.
func (l *Log) keepYoung(ctx context.Context) {
	if l.config.MaxDays == 0 && l.config.SnapshotsMaxDays == 0 {
		_ = os.Remove(filepath.Join(l.config.Dir, agesFile)) // it would be out of date when a limit is set again
		return
	}
	const timeServerWait = 10 * time.Minute
	previous, first := time.Now(), true
	for {
		pause := time.Hour
		reading := clockReading{elapsed: time.Since(previous), first: first}
		if access.ClockSet() {
			reading.now = time.Now().Round(0)
		}
		if first && reading.now.IsZero() && reading.elapsed < timeServerWait {
			pause = time.Minute
		} else {
			previous = previous.Add(reading.elapsed)
			first = false
			if err := l.expire(reading); err != nil {
				slog.Error("cannot erase old audit records", "error", err)
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (l *Log) expire(reading clockReading) error {
	dir := l.config.Dir
	var known ages
	content, err := os.ReadFile(filepath.Join(dir, agesFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if json.Unmarshal(content, &known) == nil {
		known.advance(reading)
	} else if known, err = agesByDate(dir, reading.now); err != nil {
		return err
	}
	l.mutex.Lock()
	last := l.last
	l.mutex.Unlock()
	// A mark beyond the last record is from a log that has been deleted.
	known.Marks = slices.DeleteFunc(known.Marks, func(m ageMark) bool { return m.Seq > last })
	known.mark(ageMark{Seq: last})
	known.Version = Version
	known.Updated = reading.now
	records := known.olderThan(l.config.MaxDays)
	snapshots := max(records, known.olderThan(l.config.SnapshotsMaxDays))
	err = errors.Join(eraseRecords(dir, records), eraseSnapshotsUpTo(dir, snapshots))
	return errors.Join(err, writeJSON(filepath.Join(dir, agesFile), known))
}

func (a *ages) advance(reading clockReading) {
	elapsed := reading.elapsed
	if pause := reading.now.Sub(a.Updated); reading.first && !a.Updated.IsZero() && pause <= longestPause {
		elapsed = max(elapsed, pause)
	}
	old := a.Marks
	a.Marks = nil
	for _, m := range old {
		a.mark(ageMark{Seq: m.Seq, Age: m.Age + elapsed})
	}
}

// mark appends m. It drops a mark whose neighbours are within 2% of each other, which keeps the list short.
func (a *ages) mark(m ageMark) {
	count := len(a.Marks)
	if count > 0 && a.Marks[count-1].Seq >= m.Seq || m.Seq == 0 {
		return
	}
	if count > 1 && a.Marks[count-2].Age-m.Age <= max(m.Age/50, time.Hour) {
		a.Marks = a.Marks[:count-1]
	}
	a.Marks = append(a.Marks, m)
}

// olderThan returns the last record that is past the limit, or 0.
func (a *ages) olderThan(days int) (seq uint64) {
	for _, m := range a.Marks {
		if days > 0 && m.Age > time.Duration(days)*day {
			seq = m.Seq
		}
	}
	return seq
}

// agesByDate dates the records from before a limit was set. It believes no date that is in the
// future, or earlier than that of a record before it: such a record goes with the next one.
func agesByDate(dir string, now time.Time) (known ages, err error) {
	latest := earliestRecord
	err = eachSegment(dir, func(_ segment, content []byte) error {
		for line := range bytes.Lines(content) {
			seq, _ := seqOf(line)
			at, err := time.Parse(time.RFC3339, string(timeOf(line)))
			if err == nil && !at.Before(latest) && !at.After(now) {
				latest = at
				known.mark(ageMark{Seq: seq, Age: now.Sub(at)})
			}
		}
		return nil
	})
	return known, err
}
