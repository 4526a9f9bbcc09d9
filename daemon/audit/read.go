package audit

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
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

// A Page is a part of the log, newest first.
type Page struct {
	Records []Record
	Next    uint64 // the Filter.Before of the following page, or 0 if there is none
}

// ReadPage returns the newest filter.Limit records that pass the filter. Within a day or less
// it goes by time and not by number, as a fleet's doors deliver their records late after an outage.
func ReadPage(dir string, filter Filter) (Page, error) {
	if !filter.Since.IsZero() && !filter.Until.IsZero() && filter.Until.Sub(filter.Since) <= day+time.Hour {
		return readPageByTime(dir, filter)
	}
	size := filter.Limit
	if size > 0 {
		filter.Limit++
	}
	records, err := Read(dir, filter)
	slices.Reverse(records)
	if size > 0 && len(records) > size {
		return Page{Records: records[:size], Next: records[size-1].Seq}, err
	}
	return Page{Records: records}, err
}

func readPageByTime(dir string, filter Filter) (page Page, err error) {
	type entry struct {
		seq        uint64
		time, line []byte
	}
	var entries []entry
	lines := reader[entry]{
		decode: func(line []byte) (entry, error) {
			line = bytes.Clone(line)
			seq, _ := seqOf(line)
			return entry{seq: seq, time: timeOf(line), line: line}, nil
		},
		visit: func(e entry) error {
			entries = append(entries, e)
			return nil
		},
	}
	size, before := filter.Limit, filter.Before
	filter.Limit, filter.Before = 0, 0
	if err := lines.read(dir, filter); err != nil {
		return page, err
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(bytes.Compare(b.time, a.time), cmp.Compare(b.seq, a.seq))
	})
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.seq == before }); i >= 0 && before > 0 {
		entries = entries[i+1:]
	} else if before > 0 {
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.seq >= before })
	}
	for _, e := range entries {
		record, err := Decode(e.line)
		if errors.Is(err, errDamaged) {
			continue
		} else if err != nil {
			return page, err
		}
		if size > 0 && len(page.Records) == size {
			page.Next = page.Records[size-1].Seq
			break
		}
		page.Records = append(page.Records, record)
	}
	return page, nil
}

// Each is Read for a log too large to hold in memory. It stops at visit's first error.
func Each(dir string, filter Filter, visit func(Record) error) error {
	return (&reader[Record]{decode: Decode, visit: visit}).read(dir, filter)
}

// EachPayload is Each for the JSON within each record, as it was published, which is valid
// during the call. That keeps fields that a later release added, and is several times faster.
func EachPayload(dir string, filter Filter, visit func([]byte) error) error {
	return (&reader[[]byte]{decode: payloadOf, visit: visit}).read(dir, filter)
}

type reader[T any] struct {
	decode  func(line []byte) (T, error)
	visit   func(T) error
	matcher *matcher
	index   index
	buffer  bytes.Buffer // holds one segment at a time
	damaged int
}

func (r *reader[T]) read(dir string, filter Filter) error {
	segments, err := listSegments(dir)
	if err != nil {
		return err
	}
	r.matcher = newMatcher(filter)
	if !filter.Since.IsZero() || !filter.Until.IsZero() {
		r.index = readIndex(dir)
	}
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
	for i := range segments {
		lines, err := r.matchingLines(segments[i:])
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
		lines, err := r.matchingLines(segments[i:])
		if err != nil {
			return err
		}
		for len(lines) > 0 && missing > 0 {
			cut := max(0, len(lines)-missing)
			for i := cut; i < len(lines); i++ {
				lines[i] = bytes.Clone(lines[i]) // a value may share its line's memory, and outlives the buffer
			}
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

// matchingLines searches the first of the segments. The lines are valid until the next call.
func (r *reader[T]) matchingLines(segments []segment) ([][]byte, error) {
	s, filter := segments[0], r.matcher.filter
	if filter.Before > 0 && s.first >= filter.Before {
		return nil, nil
	}
	if span, known := r.index.spanOf(s); known && !r.matcher.overlaps([]byte(span.From), []byte(span.To)) {
		return nil, nil
	}
	r.buffer.Reset()
	if err := readInto(&r.buffer, s.path, math.MaxInt64); err != nil {
		return nil, err
	}
	content := wholeLines(r.buffer.Bytes())
	if !r.matcher.hasFields(content) {
		return nil, nil
	}
	var lines [][]byte
	for line := range bytes.Lines(content) {
		if r.matcher.matches(line) {
			lines = append(lines, line)
		}
	}
	if !filter.LastOfVisit && filter.Doubtful == nil || len(lines) == 0 {
		return lines, nil
	}
	// A visit's records are seconds apart, so the start of the next segment has any that follow.
	const lookAhead = 64 << 10
	var next bytes.Buffer
	if len(segments) > 1 {
		if err := readInto(&next, segments[1].path, lookAhead); err != nil {
			return nil, err
		}
	}
	return joinVisits(filter, lines, content, wholeLines(next.Bytes())), nil
}

func readInto(buffer *bytes.Buffer, path string, limit int64) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // the cap has just removed it
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		buffer.Grow(int(min(info.Size(), limit)) + bytes.MinRead)
	}
	_, err = buffer.ReadFrom(io.LimitReader(file, limit))
	return err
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
