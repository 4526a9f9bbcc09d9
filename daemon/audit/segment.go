package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	segmentSuffix = ".jsonl"
	// The cap is kept by removing one of this many files at a time.
	segmentsPerLog = 16
	maxSegmentSize = 4 * megabyte
)

// segment is one file of the log, named after the number of its first record.
type segment struct {
	path  string
	first uint64
}

// listSegments returns the files oldest first.
func listSegments(dir string) ([]segment, error) {
	entries, err := os.ReadDir(dir)
	var segments []segment
	for _, entry := range entries {
		name, isSegment := strings.CutSuffix(entry.Name(), segmentSuffix)
		if first, err := strconv.ParseUint(name, 10, 64); isSegment && err == nil {
			segments = append(segments, segment{path: filepath.Join(dir, entry.Name()), first: first})
		}
	}
	return segments, err
}

// read returns the whole lines, and none if the cap has just removed the file.
func (s segment) read() ([]byte, error) {
	content, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return wholeLines(content), err
}

// eachSegment visits the files oldest first. A missing folder is an empty log.
func eachSegment(dir string, visit func(s segment, content []byte) error) error {
	segments, err := listSegments(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, s := range segments {
		content, err := s.read()
		if err == nil {
			err = visit(s, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writer appends lines to the newest segment, and keeps all of them under a cap.
type writer struct {
	dir       *os.File
	maxSize   int64
	file      atomic.Pointer[os.File] // nil until there is something to write
	size      int64
	forwarded uint64 // as stored
}

func (w *writer) segmentSize() int64 { return min(w.maxSize/segmentsPerLog, maxSegmentSize) }

// resume opens the newest segment, and returns the number of the last record.
func (w *writer) resume() (last uint64, err error) {
	segments, err := listSegments(w.dir.Name())
	if err != nil || len(segments) == 0 {
		return 0, err
	}
	newest := segments[len(segments)-1]
	content, err := os.ReadFile(newest.path)
	if err != nil {
		return 0, err
	}
	whole := wholeLines(content)
	if len(whole) < len(content) {
		if err := os.Truncate(newest.path, int64(len(whole))); err != nil {
			return 0, err
		}
	}
	last = max(newest.first, 1) - 1
	for line := range bytes.Lines(whole) {
		if seq, ok := seqOf(line); ok {
			last = max(last, seq)
		}
	}
	w.size = int64(len(whole))
	file, err := os.OpenFile(newest.path, os.O_WRONLY, 0)
	w.file.Store(file)
	return last, err
}

// write adds a whole line or nothing.
func (w *writer) write(seq uint64, line []byte) error {
	if w.file.Load() == nil || w.size > 0 && w.size+int64(len(line)) > w.segmentSize() || w.removed() {
		if err := w.rotate(seq); err != nil {
			return err
		}
	}
	if _, err := w.file.Load().WriteAt(line, w.size); err != nil {
		return errors.Join(err, w.file.Load().Truncate(w.size))
	}
	w.size += int64(len(line))
	return nil
}

// removed reports that somebody deleted the open file, to free space perhaps.
func (w *writer) removed() bool {
	_, err := os.Stat(w.file.Load().Name())
	return errors.Is(err, fs.ErrNotExist)
}

func (w *writer) rotate(first uint64) error {
	if err := w.close(); err != nil {
		return err
	}
	if err := os.MkdirAll(w.dir.Name(), 0o700); err != nil {
		return err
	}
	segments, err := listSegments(w.dir.Name())
	if err != nil {
		return err
	}
	paths := make([]string, len(segments))
	for i, s := range segments {
		paths[i] = s.path
	}
	if err := trim(paths, w.maxSize-w.segmentSize()); err != nil {
		return err
	}
	path := filepath.Join(w.dir.Name(), fmt.Sprintf("%016d%s", first, segmentSuffix))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	w.file.Store(file)
	w.size = 0
	// Where the file system can, set the room aside now, in case something else fills the disk.
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, w.segmentSize())
	return w.dir.Sync()
}

func (w *writer) close() error {
	file := w.file.Swap(nil)
	if file == nil {
		return nil
	}
	return errors.Join(file.Sync(), file.Close())
}

// trim removes the first of the files until the others fit in room. Age plays
// no part, so a jump of the clock removes nothing.
func trim(paths []string, room int64) error {
	for i := len(paths) - 1; i >= 0; i-- {
		info, err := os.Stat(paths[i])
		if err == nil {
			room -= info.Size()
			if room < 0 {
				err = os.Remove(paths[i])
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
