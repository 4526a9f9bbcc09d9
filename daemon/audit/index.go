package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path/filepath"

	"facegate/internal/privatefile"
)

const indexFile = "index.json"

// An index holds the span of each full segment, by its first record, so that a search by time can
// skip it. It is a cache: a segment that it lacks, or whose size differs, is read.
type index map[uint64]span

// A span is the earliest and latest time in a segment. A clock that jumps leaves them in any order.
type span struct {
	Size int64  `json:"size"`
	From string `json:"from"`
	To   string `json:"to"`
}

func readIndex(dir string) index {
	var stored index
	content, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err != nil || json.Unmarshal(content, &stored) != nil {
		return nil
	}
	return stored
}

func (x index) spanOf(s segment) (span, bool) {
	known, found := x[s.first]
	info, err := os.Stat(s.path)
	return known, found && err == nil && info.Size() == known.Size
}

func measure(content []byte) span {
	var from, to []byte
	for line := range bytes.Lines(content) {
		at := timeOf(line)
		if len(at) > 0 && (from == nil || bytes.Compare(at, from) < 0) {
			from = at
		}
		if bytes.Compare(at, to) > 0 {
			to = at
		}
	}
	return span{Size: int64(len(content)), From: string(from), To: string(to)}
}

func updateIndex(ctx context.Context, dir string) error {
	segments, err := listSegments(dir)
	if err != nil || len(segments) == 0 {
		return err
	}
	old, updated := readIndex(dir), index{}
	for _, s := range segments[:len(segments)-1] {
		if known, found := old.spanOf(s); found {
			updated[s.first] = known
		} else if ctx.Err() != nil {
			continue
		} else if content, err := os.ReadFile(s.path); err == nil {
			updated[s.first] = measure(content)
		}
	}
	if maps.Equal(old, updated) {
		return nil
	}
	return writeJSON(filepath.Join(dir, indexFile), updated)
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_ = privatefile.Sweep(path) // only the holder of the log writes here
	return privatefile.Write(path, content)
}

func (l *Log) keepIndexed(ctx context.Context) {
	for {
		if err := updateIndex(ctx, l.config.Dir); err != nil {
			slog.Debug("cannot index the audit log", "error", err)
		}
		select {
		case <-l.rotated:
		case <-ctx.Done():
			return
		}
	}
}
