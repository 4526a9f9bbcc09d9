package audit

import (
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"runtime"
	"slices"
	"sync"
)

// Read returns the records in dir that pass the filter, oldest first. It works
// beside a running daemon. Damaged lines are skipped, with a warning in the log.
func Read(dir string, filter Filter) ([]Record, error) {
	var records []Record
	err := Each(dir, filter, func(record Record) error {
		records = append(records, record)
		return nil
	})
	return records, err
}

// Each is Read for a log too large to hold in memory. It stops at visit's first error.
func Each(dir string, filter Filter, visit func(Record) error) error {
	segments, err := listSegments(dir)
	if err != nil {
		return err
	}
	r := &reader{matcher: newMatcher(filter), visit: visit}
	if filter.Limit > 0 {
		err = r.newest(segments, filter.Limit)
	} else {
		err = r.all(segments)
	}
	if r.damaged > 0 {
		slog.Warn("skipped damaged lines of the audit log", "dir", dir, "lines", r.damaged)
	}
	return err
}

type reader struct {
	matcher *matcher
	visit   func(Record) error
	damaged int
}

func (r *reader) all(segments []segment) error {
	for _, s := range segments {
		lines, err := r.matchingLines(s)
		if err != nil {
			return err
		}
		records, err := r.decodeAll(lines)
		if err != nil {
			return err
		}
		if err := r.visitAll(records); err != nil {
			return err
		}
	}
	return nil
}

// newest reads backwards, and no further than it must.
func (r *reader) newest(segments []segment, limit int) error {
	var found []Record
	for i := len(segments) - 1; i >= 0 && len(found) < limit; i-- {
		lines, err := r.matchingLines(segments[i])
		if err != nil {
			return err
		}
		for len(lines) > 0 && len(found) < limit {
			cut := max(0, len(lines)-(limit-len(found)))
			records, err := r.decodeAll(lines[cut:])
			if err != nil {
				return err
			}
			found, lines = append(records, found...), lines[:cut]
		}
	}
	return r.visitAll(found)
}

func (r *reader) matchingLines(s segment) ([][]byte, error) {
	content, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) { // the cap has just removed it
		return nil, nil
	}
	var lines [][]byte
	for line := range bytes.Lines(wholeLines(content)) {
		if r.matcher.matches(line) {
			lines = append(lines, line)
		}
	}
	return lines, err
}

// decodeAll uses every core, since decoding is most of an export's time.
func (r *reader) decodeAll(lines [][]byte) ([]Record, error) {
	records, faults := make([]Record, len(lines)), make([]error, len(lines))
	workers := runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker * len(lines) / workers; i < (worker+1)*len(lines)/workers; i++ {
				records[i], faults[i] = decode(lines[i])
			}
		})
	}
	group.Wait()
	sound := records[:0]
	for i, fault := range faults {
		switch {
		case fault == nil:
			sound = append(sound, records[i])
		case errors.Is(fault, errDamaged):
			r.damaged++
		default:
			return nil, fault
		}
	}
	return slices.Clip(sound), nil
}

func (r *reader) visitAll(records []Record) error {
	for _, record := range records {
		if err := r.visit(record); err != nil {
			return err
		}
	}
	return nil
}
