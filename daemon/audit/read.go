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
	return (&reader[Record]{decode: decode, visit: visit}).read(dir, filter)
}

// EachPayload is Each for the JSON of the event or alert, as it was published.
// That keeps fields that a later release added, and is several times faster.
func EachPayload(dir string, filter Filter, visit func([]byte) error) error {
	return (&reader[[]byte]{decode: payloadOf, visit: visit}).read(dir, filter)
}

type reader[T any] struct {
	decode  func(line []byte) (T, error)
	visit   func(T) error
	matcher *matcher
	damaged int
}

func (r *reader[T]) read(dir string, filter Filter) error {
	segments, err := listSegments(dir)
	if err != nil {
		return err
	}
	r.matcher = newMatcher(filter)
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

func (r *reader[T]) all(segments []segment) error {
	for _, s := range segments {
		lines, err := r.matchingLines(s)
		if err != nil {
			return err
		}
		values, err := r.decodeAll(lines)
		if err != nil {
			return err
		}
		if err := r.visitAll(values); err != nil {
			return err
		}
	}
	return nil
}

// newest reads backwards, and no further than it must.
func (r *reader[T]) newest(segments []segment, limit int) error {
	var batches [][]T
	missing := limit
	for i := len(segments) - 1; i >= 0 && missing > 0; i-- {
		lines, err := r.matchingLines(segments[i])
		if err != nil {
			return err
		}
		for len(lines) > 0 && missing > 0 {
			cut := max(0, len(lines)-missing)
			values, err := r.decodeAll(lines[cut:])
			if err != nil {
				return err
			}
			batches = append(batches, values)
			lines = lines[:cut]
			missing -= len(values)
		}
	}
	slices.Reverse(batches)
	return r.visitAll(slices.Concat(batches...))
}

func (r *reader[T]) matchingLines(s segment) ([][]byte, error) {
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
func (r *reader[T]) decodeAll(lines [][]byte) ([]T, error) {
	values, errs := make([]T, len(lines)), make([]error, len(lines))
	workers := runtime.GOMAXPROCS(0)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker * len(lines) / workers; i < (worker+1)*len(lines)/workers; i++ {
				values[i], errs[i] = r.decode(lines[i])
			}
		})
	}
	group.Wait()
	intact := values[:0]
	for i, err := range errs {
		switch {
		case err == nil:
			intact = append(intact, values[i])
		case errors.Is(err, errDamaged):
			r.damaged++
		default:
			return nil, err
		}
	}
	return intact, nil
}

func (r *reader[T]) visitAll(values []T) error {
	for _, value := range values {
		if err := r.visit(value); err != nil {
			return err
		}
	}
	return nil
}
