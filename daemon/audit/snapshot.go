package audit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"facegate/internal/event"
)

// A snapshot's file is named after its record's number, which orders the files,
// and after tags for what it can be looked up by. So it needs no index, and any
// process can erase one.
const snapshotsFolder = "snapshots"

func tag(kind, id string) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("-%s%x", kind, sum[:8])
}

func eventTag(id string) string  { return tag("event", id) }
func visitTag(id string) string  { return tag("visit", id) }
func personTag(id string) string { return tag("person", id) }

// WantsSnapshot reports whether KeepSnapshot would store a picture of such an event.
func (l *Log) WantsSnapshot(kind event.Type) bool {
	return l.config.Snapshots && kind != event.Known
}

// KeepSnapshot stores the picture of a stranger's event, which Append numbered
// seq. An event that names somebody instead erases its visit's earlier pictures,
// which have turned out not to be of a stranger.
func (l *Log) KeepSnapshot(seq uint64, e event.Event, jpeg []byte) error {
	if l.config.Snapshots && e.Type == event.Known {
		return erase(l.config.Dir, visitTag(e.Visit))
	}
	room := int64(l.config.SnapshotsMaxMB)*megabyte - int64(len(jpeg))
	if !l.WantsSnapshot(e.Type) || len(jpeg) == 0 || room < 0 {
		return nil
	}
	folder := filepath.Join(l.config.Dir, snapshotsFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	all, err := findSnapshots(l.config.Dir, "")
	if err != nil {
		return err
	}
	if err := trim(all, room); err != nil {
		return err
	}
	name := fmt.Sprintf("%016d%s%s", seq, eventTag(e.ID), visitTag(e.Visit))
	if e.LooksLike != "" {
		name += personTag(e.LooksLike)
	}
	// No temporary file: one left by a crash would escape both the cap and Forget.
	path := filepath.Join(folder, name+".jpg")
	if err := os.WriteFile(path, jpeg, 0o600); err != nil {
		_ = os.Remove(path)
		return err
	}
	return nil
}

// SnapshotPath returns the file with an event's picture. If there is none, the
// error is fs.ErrNotExist.
func SnapshotPath(dir, eventID string) (string, error) {
	paths, err := findSnapshots(dir, eventTag(eventID))
	if err != nil {
		return "", err
	}
	if len(paths) == 0 {
		return "", fmt.Errorf("no snapshot of this event: %w", fs.ErrNotExist)
	}
	return paths[0], nil
}

// Snapshot returns an event's picture as a JPEG, or fs.ErrNotExist.
func (l *Log) Snapshot(eventID string) ([]byte, error) {
	path, err := SnapshotPath(l.config.Dir, eventID)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Forget erases the snapshots that look like a person. It works beside a running daemon.
func Forget(dir, personID string) error { return erase(dir, personTag(personID)) }

// Forget erases the snapshots that look like a person.
func (l *Log) Forget(personID string) error { return Forget(l.config.Dir, personID) }

func erase(dir, tag string) error {
	paths, err := findSnapshots(dir, tag)
	return errors.Join(err, trim(paths, -1))
}

// findSnapshots returns the files with a tag, oldest first.
func findSnapshots(dir, tag string) ([]string, error) {
	folder := filepath.Join(dir, snapshotsFolder)
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if strings.Contains(entry.Name(), tag) && strings.HasSuffix(entry.Name(), ".jpg") {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}
