package backup

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/daemon/audit"
	"facegate/daemon/fleet"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// testdata/version1.backup holds what the first release stored for a door that was also a
// publisher, less the photos and their templates. Its keys and password guard nothing.
func TestTheFirstReleasesDataRestoresWholeAndGrants(t *testing.T) {
	fixture.Binary(t) // built before the home folder changes
	photo, video := fixture.Resident.Photo(t), fixture.Resident.Video(t)
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	old, card := t.TempDir(), t.TempDir()
	restore := func(file, root string) {
		options := Options{File: file, Config: filepath.Join(root, "facegate.yaml")}
		check.Value(Restore(t.Context(), RestoreOptions{Options: options}))
	}
	restore("testdata/version1.backup", old)
	put(t, old, map[string]string{"data/gallery/Zoë/1.jpg": string(check.Value(os.ReadFile(photo)))})

	file := filepath.Join(t.TempDir(), "door.backup")
	check.Value(Create(t.Context(), Options{File: file, Config: filepath.Join(old, "facegate.yaml")}))
	restore(file, card)
	want, got := tree(t, old), tree(t, card)
	want["data/model.lsgm"] = got["data/model.lsgm"] // it names the gallery's new place
	if diff := cmp.Diff(want, got); diff != "" || len(got) != 10 {
		t.Errorf("%d files: %s", len(got), diff)
	}

	records := check.Value(audit.Read(filepath.Join(card, "data/audit"), audit.Filter{Person: "Zoë"}))
	if len(records) != 1 || records[0].Doubtful() {
		t.Fatalf("the log has %+v", records)
	}
	check.Value(fleet.NewPublisher(filepath.Join(card, "data/publisher"), nil))
	run := func(want string, args ...string) {
		args = slices.Concat(args, []string{"--config", filepath.Join(card, "facegate.yaml")})
		command := exec.Command(fixture.Binary(t), append(args, "--models", fixture.Models(t))...)
		if output, err := command.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(want)) {
			t.Errorf("%v: %v, want %s in\n%s", args, err, want, output)
		}
	}
	run("disabled; mon-fri 08:00-18:00; at front", "people", "list")
	run(records[0].Event.Person.ID+`","name":"Zoë"},"granted":true`, "run", "--source", video)
}
