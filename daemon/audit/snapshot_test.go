package audit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
)

func hasSnapshot(t *testing.T, log *Log, e *event.Event) bool {
	t.Helper()
	_, err := log.Snapshot(e.ID)
	if !errors.Is(err, fs.ErrNotExist) {
		check.OK(t, err)
	}
	return err == nil
}

func TestSnapshotsAreOptIn(t *testing.T) {
	config := DefaultConfig()
	config.Dir = t.TempDir()
	log := check.Value(Open(config))
	defer log.Close()
	check.OK(t, log.KeepSnapshot(1, *stranger(noon).Event, []byte("jpeg")))
	if entries := check.Value(os.ReadDir(config.Dir)); len(entries) > 0 || log.WantsSnapshots() {
		t.Errorf("stored %v", entries)
	}
}

func TestAThousandStrangersStayUnderTheCap(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	log := openIn(t, dir)
	var events []*event.Event
	for i := range 1000 {
		events = append(events, stranger(noon).Event)
		check.OK(t, log.KeepSnapshot(uint64(i), *events[i], make([]byte, 40_000)))
	}
	if size := sizeOf(t, dir); size > megabyte || size < megabyte-40_000 {
		t.Errorf("%d bytes", size)
	}
	if hasSnapshot(t, log, events[900]) || !hasSnapshot(t, log, events[999]) {
		t.Error("the newest are not the ones kept")
	}
}

func TestSnapshotsOfEnrolledPeopleAreErased(t *testing.T) {
	log := openIn(t, t.TempDir())
	doubted, spoof, other := stranger(noon).Event, stranger(noon).Event, stranger(noon).Event
	spoof.Type = event.Spoof
	spoof.LooksLike = "../zoë"
	granted := &event.Event{ID: "granted", Visit: doubted.Visit, Type: event.Known, Granted: true}
	for i, e := range []*event.Event{doubted, spoof, other, granted} {
		check.OK(t, log.KeepSnapshot(uint64(i), *e, []byte("jpeg")))
	}
	if hasSnapshot(t, log, doubted) || hasSnapshot(t, log, granted) || !hasSnapshot(t, log, spoof) {
		t.Error("a visit that ended as known must leave no picture, and erase no other")
	}
	check.OK(t, Forget(log.Dir(), "../zoë"))
	if hasSnapshot(t, log, spoof) || !hasSnapshot(t, log, other) {
		t.Error("Forget must erase that person's pictures alone")
	}
}
