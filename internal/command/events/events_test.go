package events_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// logOfSixtyHours has an event an hour up to now: grants to Zoë and strangers in turn.
func logOfSixtyHours(t *testing.T, dir string) {
	log := check.Value(audit.Open(audit.Config{Dir: dir, MaxMB: 1, Snapshots: true, SnapshotsMaxMB: 1}))
	t.Cleanup(func() { _ = log.Close() }) // it stays open, as under a running daemon
	for age := 59; age >= 0; age-- {
		e := event.Event{ID: "stranger", Type: event.Unknown, Reason: event.ReasonNoMatch}
		if age%2 == 1 {
			e = event.Event{Visit: "v", Type: event.Known, Granted: true, Person: &event.Person{ID: "p", Name: "Zoë"}}
		}
		e.Time = time.Now().Add(-time.Duration(age) * time.Hour)
		check.OK(t, log.KeepSnapshot(check.Value(log.Append(audit.Record{Event: &e})), e, []byte("jpeg")))
	}
}

func TestEventsCommand(t *testing.T) {
	dir := t.TempDir()
	logOfSixtyHours(t, filepath.Join(dir, "audit"))
	check.OK(t, os.WriteFile(filepath.Join(dir, "door.yaml"), []byte("data_dir: .\n"), 0o600))
	for _, c := range []struct {
		flags, want string
		lines       int
	}{
		{"--config door.yaml", "These are the newest 50", 52},
		{"--dir audit --since 3d --refused", "no_match", 31},
		{"--dir audit --json", `"granted":true`, 60},
		{"--dir audit --csv --person zoë --until 30m", "Zoë", 31},
		{"--dir audit --json --type unknown -n 2", `"stranger"`, 2},
		{"--dir audit --snapshot stranger", ".jpg", 1},
		{"--dir audit --since yesterday", "error: --since", 1},
		{"--dir audit --door back", "DOOR", 1},
		{"--dir audit --attendance --since 90m", ",Zoë,p,", 2},
		{"--dir audit --erase zoë --since 1h", "error: --erase works on the whole log", 1},
		{"--dir audit --erase zoë", "out of 30 records", 1},
		{"--dir audit --granted -n 1", "(erased)", 2},
		{"--dir audit --erase zoë", "error: no record names", 1},
		{"--dir elsewhere", "error: there is no audit log", 1},
	} {
		command := exec.Command(fixture.Binary(t), strings.Fields("events "+c.flags)...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		text, wantError := string(output), strings.HasPrefix(c.want, "error")
		if !strings.Contains(text, c.want) || strings.Count(text, "\n") != c.lines || (err != nil) != wantError {
			t.Errorf("%s: want %d lines with %q, got %v:\n%s", c.flags, c.lines, c.want, err, text)
		}
	}
}
