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
)

const (
	forwardedFile = "forwarded.json"
	batchBytes    = 256 << 10
)

// cursor says how far the log has been forwarded.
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
// batch at a time, and none when it has covered all.
func (l *Log) Unforwarded() ([]Line, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.cursor.forwarded == l.last {
		return nil, nil
	}
	segments, err := listSegments(l.config.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for i, s := range segments {
		if i+1 < len(segments) && segments[i+1].first <= l.cursor.forwarded+1 {
			continue
		}
		if lines, err := l.cursor.read(s.path); err != nil || len(lines) > 0 {
			return lines, err
		}
	}
	var lines []Line
	for _, line := range l.held {
		if line.Seq > l.cursor.forwarded {
			lines = append(lines, line)
		}
	}
	return lines, nil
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
		if seq, ok := seqOf(line); ok && seq > c.forwarded && json.Valid(line) {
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

// MarkForwarded notes that the broker has every record up to seq. If the note
// cannot be stored, it holds until the process ends.
func (l *Log) MarkForwarded(seq uint64) error {
	l.mutex.Lock()
	l.cursor.forwarded = seq
	l.mutex.Unlock()
	content, err := json.Marshal(storedCursor{Version: Version, Seq: seq})
	if err != nil {
		return err
	}
	// One write of a fixed size, in place: a kill cannot split it, and a full disk still takes it.
	file, err := os.OpenFile(filepath.Join(l.config.Dir, forwardedFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%-63s\n", content)
	return errors.Join(err, file.Close())
}
