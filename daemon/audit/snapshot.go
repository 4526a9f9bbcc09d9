package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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

// WantsSnapshots reports whether KeepSnapshot stores any pictures.
func (l *Log) WantsSnapshots() bool { return l.config.Snapshots }

// KeepSnapshot stores the picture of a refused event, whose record has the number seq. An event
// that names somebody first erases its visit's earlier pictures, which are filed as a stranger's.
func (l *Log) KeepSnapshot(seq uint64, e event.Event, jpeg []byte) error {
	if !l.config.Snapshots {
		return nil
	}
	person := e.LooksLike
	if e.Person != nil {
		person = e.Person.ID
	}
	if e.Type == event.Known {
		if err := erase(l.config.Dir, visitTag(e.Visit)); err != nil {
			return err
		}
	}
	room := int64(l.config.SnapshotsMaxMB)*megabyte - int64(len(jpeg))
	if e.Granted || len(jpeg) == 0 || room < 0 {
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
	if person != "" {
		name += personTag(person)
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

// Snapshots is a listing of the events that have a picture.
type Snapshots struct{ tags map[string]bool }

// SnapshotIndex lists the snapshots once, for many calls of Has.
func SnapshotIndex(dir string) (Snapshots, error) {
	paths, err := findSnapshots(dir, "")
	listing := Snapshots{tags: make(map[string]bool, len(paths))}
	for _, path := range paths {
		if fields := strings.Split(filepath.Base(path), "-"); len(fields) > 1 {
			listing.tags["-"+fields[1]] = true
		}
	}
	return listing, err
}

// Has reports whether an event has a picture.
func (s Snapshots) Has(eventID string) bool { return s.tags[eventTag(eventID)] }

// EraseSnapshots erases the pictures for which shows is true, whomever they are filed under, and
// returns how many. It works beside a running daemon.
func EraseSnapshots(ctx context.Context, dir string, shows func(jpeg []byte) bool) (erased int, err error) {
	paths, err := findSnapshots(dir, "")
	for _, path := range paths {
		if ctx.Err() != nil {
			return erased, ctx.Err()
		}
		jpeg, failure := os.ReadFile(path)
		if failure == nil && shows(jpeg) {
			if failure = os.Remove(path); failure == nil {
				erased++
			}
		}
		if !errors.Is(failure, fs.ErrNotExist) {
			err = cmp.Or(err, failure)
		}
	}
	return erased, err
}

func eraseSnapshotsUpTo(dir string, last uint64) error {
	paths, err := findSnapshots(dir, "")
	paths = slices.DeleteFunc(paths, func(path string) bool {
		number, _, _ := strings.Cut(filepath.Base(path), "-")
		seq, err := strconv.ParseUint(number, 10, 64)
		return err != nil || seq > last || last == 0
	})
	return errors.Join(err, trim(paths, -1))
}

// Forget erases the snapshots that are filed under a person, as theirs or as resembling them.
// It works beside a running daemon.
func Forget(dir, personID string) error { return erase(dir, personTag(personID)) }

// Forget erases the snapshots that are filed under a person.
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
