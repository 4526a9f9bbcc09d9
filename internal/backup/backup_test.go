package backup

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/daemon/audit"
	"facegate/internal/testkit/check"
	"facegate/models"
)

func put(t *testing.T, root string, files map[string]string) {
	for name, content := range files {
		check.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		check.OK(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
}

// tree gives each file's content, permissions and time.
func tree(t *testing.T, root string) map[string]string {
	files := map[string]string{}
	check.OK(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			info := check.Value(os.Stat(filepath.Join(root, name)))
			content := check.Value(os.ReadFile(filepath.Join(root, name)))
			files[name] = fmt.Sprintf("%s %s %d", content, info.Mode(), info.ModTime().UnixNano())
		}
		return err
	}))
	return files
}

// scatteredDoor has something in every place that a config can name.
func scatteredDoor(t *testing.T) (root string, options Options) {
	root = filepath.Join(t.TempDir(), "card")
	put(t, root, map[string]string{
		"etc/door.yaml": fmt.Sprintf("door: front\ndata_dir: ../data\ngallery: ../photos\nmodels: ../onnx\n"+
			"audit: {dir: ../log}\nbroker: {url: broker, username: u, password_file: %s/secrets/broker}\n"+
			"cameras: [{source: 'rtsp://u@camera/', password_file: %[1]s/secrets/camera}]\n", root),
		"photos/Zoë/person.yaml": "disabled: true\n", "photos/Zoë/1.jpg": "photo", "photos/李明/a b.jpg": "photo",
		"data/model.lsgm": "model", "data/web/password": "hash", "data/publisher/signing.key": "key",
		"data/fleet/access-list": "list", "log/1.jsonl": "record\n", "log/snapshots/1.jpg": "snapshot",
		"onnx/net.onnx": "network", "secrets/broker": "one", "secrets/camera": "two",
	})
	check.OK(t, os.Chmod(filepath.Join(root, "etc/door.yaml"), 0o644))
	return root, Options{File: filepath.Join(t.TempDir(), "door.backup"), Config: filepath.Join(root, "etc/door.yaml")}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestADoorComesBackWhole(t *testing.T) {
	for _, password := range []string{"", "correct horse"} {
		root, options := scatteredDoor(t)
		options.Password = password
		want := tree(t, root)
		if got := check.Value(Create(t.Context(), options)); got.People != 2 || got.Files != len(want) {
			t.Errorf("got %+v", got)
		}
		if mode := check.Value(os.Stat(options.File)).Mode(); mode != 0o600 {
			t.Errorf("the backup has mode %s", mode)
		}
		check.OK(t, os.RemoveAll(root))
		options.Config = "" // it goes back to its old place
		if password != "" {
			for given, want := range map[string]string{"": "--password-file", "other": "password is wrong"} {
				_, err := Restore(t.Context(), RestoreOptions{Options: Options{File: options.File, Password: given}})
				expectError(t, err, want)
			}
		}
		check.Value(Restore(t.Context(), RestoreOptions{Options: options}))
		if diff := cmp.Diff(want, tree(t, root)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestADamagedBackupChangesNothing(t *testing.T) {
	root, options := scatteredDoor(t)
	check.Value(Create(t.Context(), options))
	whole := check.Value(os.ReadFile(options.File))
	check.OK(t, os.RemoveAll(root))
	var escaping bytes.Buffer
	check.OK(t, writeArchive(&escaping, "", Manifest{Version: 1}, func(archive *tar.Writer) error {
		return archive.WriteHeader(&tar.Header{Name: "data/../../outside"})
	}))
	var newer bytes.Buffer
	check.OK(t, writeArchive(&newer, "", Manifest{Version: 2}, func(*tar.Writer) error { return nil }))
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6] ^= 1
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{whole[:len(whole)-1], "cut off"}, {whole[:len(whole)*3/4], "cut off"}, {flipped, "damaged"},
		{nil, "not a backup"}, {escaping.Bytes(), "not a backup"}, {newer.Bytes(), "newer facegate"},
	} {
		check.OK(t, os.WriteFile(options.File, c.content, 0o600))
		_, err := Restore(t.Context(), RestoreOptions{Options: options})
		expectError(t, err, c.want)
		if _, err := os.Stat(root); err == nil {
			t.Fatalf("%s: something was written", c.want)
		}
	}
}

func TestWhatIsInTheWayIsNeitherMergedNorLost(t *testing.T) {
	root, options := scatteredDoor(t)
	check.Value(Create(t.Context(), options))
	backedUp := tree(t, root)
	put(t, root, map[string]string{"photos/Newcomer/1.jpg": "newcomer", "secrets/broker": "changed"})
	present := tree(t, root)
	restore := RestoreOptions{Options: options}
	_, err := Restore(t.Context(), restore)
	expectError(t, err, "--force")
	restore.Force = true
	running := check.Value(audit.Open(audit.Config{Dir: filepath.Join(root, "log"), MaxMB: 1, SnapshotsMaxMB: 1}))
	_, err = Restore(t.Context(), restore)
	expectError(t, err, "stop it first")
	check.OK(t, running.Close())
	if diff := cmp.Diff(present, tree(t, root)); diff != "" {
		t.Error(diff)
	}

	check.Value(Restore(t.Context(), restore))
	restored, aside := tree(t, root), ""
	for name, content := range restored {
		if strings.Contains(name, asideMark) {
			aside += content
			delete(restored, name)
		}
	}
	if diff := cmp.Diff(backedUp, restored); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(aside, "newcomer") || !strings.Contains(aside, "changed") {
		t.Errorf("only this was kept: %s", aside)
	}
	if again := check.Value(Create(t.Context(), options)); again.Files != len(backedUp) {
		t.Errorf("the next backup has %d files", again.Files)
	}
}

func TestTheConfigAtHand(t *testing.T) {
	_, options := scatteredDoor(t)
	check.Value(Create(t.Context(), options))
	other := t.TempDir()
	put(t, other, map[string]string{"own.yaml": "data_dir: state\nmodels: onnx\n", "etc/fresh.yaml": "# defaults\n"})
	restore := RestoreOptions{Options: Options{File: options.File, Config: filepath.Join(other, "own.yaml")}}
	_, err := Restore(t.Context(), restore)
	expectError(t, err, "--keep-config")
	restore.KeepConfig = true
	summary := check.Value(Restore(t.Context(), restore))
	if files := tree(t, other); files["state/gallery/Zoë/1.jpg"] == "" || files["state/audit/1.jsonl"] == "" ||
		!strings.Contains(strings.Join(summary.Notes, ""), "broker.password_file: it is left out") {
		t.Errorf("got %v, and %q", files, summary.Notes)
	}
	// A fresh install's config is replaced unasked.
	restore = RestoreOptions{Options: Options{File: options.File, Config: filepath.Join(other, "etc/fresh.yaml")}}
	check.Value(Restore(t.Context(), restore))
	check.Value(os.Stat(filepath.Join(other, "photos/Zoë/person.yaml")))
}

func TestLinksAreFollowedAndRulesComeFirst(t *testing.T) {
	root, options := scatteredDoor(t)
	put(t, root, map[string]string{"elsewhere/0.jpg": "linked", "elsewhere/person.yaml": "disabled: true\n"})
	check.OK(t, os.Symlink("../elsewhere", filepath.Join(root, "photos/Linked")))
	check.OK(t, os.Symlink(".", filepath.Join(root, "elsewhere/loop")))
	options.File = filepath.Join(root, "data/inside.backup")
	first, second := check.Value(Create(t.Context(), options)), check.Value(Create(t.Context(), options))
	if first.People != 3 || first.Files != second.Files {
		t.Errorf("got %+v, and then %+v", first, second)
	}
	var names []string
	check.Value(readArchive(t.Context(), options.File, "", func(e entry, _ io.Reader) error {
		names = append(names, e.Name)
		return nil
	}))
	if !strings.Contains(strings.Join(names, " "), "gallery/Linked/person.yaml gallery/Linked/0.jpg") {
		t.Errorf("got %q", names)
	}
}

func TestNoBackupIsMadeThatWouldMislead(t *testing.T) {
	root, options := scatteredDoor(t)
	rules := filepath.Join(root, "photos/李明/person.yaml")
	check.OK(t, os.Symlink("nowhere", rules))
	_, err := Create(t.Context(), options)
	expectError(t, err, "broken link")
	check.OK(t, os.Remove(rules))

	_, err = Create(t.Context(), Options{File: options.Config, Config: options.Config})
	expectError(t, err, "is not a backup")

	model := models.Model{Method: models.LSGM, People: []models.Person{{ID: "p"}}}
	model.Source.Path = filepath.Join(root, "photos")
	check.OK(t, model.Save(filepath.Join(root, "data/model.lsgm")))
	check.OK(t, os.RemoveAll(model.Source.Path))
	_, err = Create(t.Context(), options)
	expectError(t, err, "mount or restore it")
	if _, err := os.Stat(options.File); err == nil {
		t.Error("a backup was written")
	}
}
