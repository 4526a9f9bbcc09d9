package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	forwardedFile = "forwarded.json"
	batchBytes    = 256 << 10
)

// cursor spares Unforwarded the reading of what it has passed.
type cursor struct {
	forwarded uint64
	// All that lies before offset in the file at path is known to be forwarded.
	path   string
	offset int64
}

type storedCursor struct {
	Version int    `json:"version"`
	Seq     uint64 `json:"seq"`
}

// readForwarded takes a missing or damaged file for zero: sending twice loses nothing.
func readForwarded(dir string) uint64 {
	var stored storedCursor
	content, err := os.ReadFile(filepath.Join(dir, forwardedFile))
	if err != nil || json.Unmarshal(content, &stored) != nil {
		return 0
	}
	return stored.Seq
}

// Unforwarded returns the oldest records that MarkForwarded has not covered, a
// batch at a time, and none when it has covered all. It is for one goroutine.
func (l *Log) Unforwarded() ([]Line, error) {
	l.mutex.Lock()
	forwarded := l.forwarded
	l.mutex.Unlock()
	if forwarded < l.cursor.forwarded {
		l.cursor = cursor{}
	}
	l.cursor.forwarded = forwarded
	lines, _, err := l.next(&l.cursor)
	return lines, err
}

// After returns the first batch of the records that follow seq, and the number of the newest record.
func (l *Log) After(seq uint64) (lines []Line, last uint64, err error) {
	return l.next(&cursor{forwarded: seq})
}

func (l *Log) next(c *cursor) (lines []Line, last uint64, err error) {
	l.mutex.Lock()
	last = l.last
	held := slices.DeleteFunc(slices.Clone(l.held), func(line Line) bool { return line.Seq <= c.forwarded })
	deliveries := l.copyDeliveries()
	l.mutex.Unlock()
	// The disk may be stalled, so it is left alone if the next record is in memory.
	if c.forwarded < last && (len(held) == 0 || held[0].Seq > c.forwarded+1) {
		if lines, err = c.readNext(l.config.Dir); err != nil {
			return nil, last, err
		}
	}
	if len(lines) == 0 {
		lines = held[:min(len(held), batchBytes/512)]
	}
	return settled(slices.DeleteFunc(lines, func(line Line) bool { return line.Seq > last }), deliveries), last, nil
}

func (c *cursor) readNext(dir string) ([]Line, error) {
	segments, err := listSegments(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for i, s := range segments {
		if i+1 < len(segments) && segments[i+1].first <= c.forwarded+1 {
			continue
		}
		if lines, err := c.read(s.path); err != nil || len(lines) > 0 {
			return lines, err
		}
	}
	return nil, nil
}

func (c *cursor) read(path string) ([]Line, error) {
	if c.path != path {
		*c = cursor{forwarded: c.forwarded, path: path}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.NewSectionReader(file, c.offset, maxSegmentSize))
	if err != nil {
		return nil, err
	}
	var lines []Line
	size := 0
	for line := range bytes.Lines(wholeLines(content)) {
		if seq, ok := seqOf(line); ok && seq > c.forwarded && json.Valid(line) && !isExpired(line) {
			lines = append(lines, Line{Seq: seq, JSON: line[:len(line)-1]})
			size += len(line)
			if size > batchBytes {
				break
			}
		} else if len(lines) == 0 {
			c.offset += int64(len(line))
		}
	}
	return lines, nil
}

// MarkForwarded notes that the broker has every record up to seq, and may lack later ones.
// It does not wait for the disk.
func (l *Log) MarkForwarded(seq uint64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.forwarded = seq
	l.changed.Send()
}

func (w *writer) writeForwarded(seq uint64) error {
	if seq == w.forwarded {
		return nil
	}
	content, err := json.Marshal(storedCursor{Version: Version, Seq: seq})
	if err != nil {
		return err
	}
	// One write of a fixed size, in place: a kill cannot split it, and a full disk still takes it.
	file, err := os.OpenFile(filepath.Join(w.dir.Name(), forwardedFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err = fmt.Fprintf(file, "%-63s\n", content); err == nil {
		w.forwarded = seq
	}
	return errors.Join(err, file.Close())
}
