package people_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"facegate/daemon/web/api"
	"facegate/internal/people"
	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// A shell runs the command with no daemon beside it.
type shell struct {
	t     *testing.T
	dir   string
	place []string
}

func newShell(t *testing.T, settings string) shell {
	s := shell{t: t, dir: t.TempDir()}
	settings = fmt.Sprintf("data_dir: data\nmodels: %q\n%s", fixture.Models(t), settings)
	s.place = []string{"--config", s.write("facegate.yaml", settings)}
	return s
}

func (s shell) write(name, content string) string {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s shell) expect(success bool, want string, args ...string) string {
	s.t.Helper()
	command := exec.Command(fixture.Binary(s.t), slices.Concat(args, s.place)...)
	command.Dir = s.dir
	command.Stdin = strings.NewReader("a long password\r\n")
	output, err := command.CombinedOutput()
	if (err == nil) != success || !strings.Contains(string(output), want) {
		s.t.Fatalf("%q ended with %v, and was to say %q:\n%s", args, err, want, output)
	}
	return string(output)
}

func (s shell) people(want string, args ...string) string {
	s.t.Helper()
	return s.expect(true, want, append([]string{"people"}, args...)...)
}

func (s shell) refused(want string, args ...string) {
	s.t.Helper()
	s.expect(false, want, append([]string{"people"}, args...)...)
}

func (s shell) list() (everybody []people.Person) {
	s.t.Helper()
	for line := range strings.Lines(s.people("", "list", "--json")) {
		var person people.Person
		if err := json.Unmarshal([]byte(line), &person); err != nil {
			s.t.Fatalf("%q: %v", line, err)
		}
		everybody = append(everybody, person)
	}
	return everybody
}

func (s shell) photo(name string) string { return fixture.Data(s.t, "data", "gt_db", name+".jpg") }

func TestOnePersonFromStartToEnd(t *testing.T) {
	s := newShell(t, "")
	s.write("notes.jpg", "no picture")
	s.write("Thumbs.db", "clutter")
	s.people("skipped notes.jpg", "add", "Zoë", s.photo("s01/01"), ".", "--until", "2099-03-31", "--hours", "sat,sun",
		"--hours", "mon 08:00-09:00")
	s.refused("--more", "add", "Zoe\u0308", s.photo("s01/02"))
	s.people("Stored 2 of 2", "add", "Zoë", "--more", s.photo("s01/02"), s.photo("s01/03"))
	id := s.list()[0].ID

	s.people("disabled", "disable", "Zoë")
	s.people("disabled", "rules", id, "--until", "", "--door", "front")
	s.refused("not a date", "rules", "Zoë", "--from", "1/2/2027")
	s.people("Zoé", "rename", "Zoë", "Zoé")
	want := access.Rules{Disabled: true, Hours: []string{"sat,sun", "mon 08:00-09:00"}, Doors: []string{"front"}}
	if got := s.list()[0]; got.ID != id || len(got.Photos) != 3 || !got.Rules.Equal(want) {
		t.Errorf("%+v", got)
	}
	s.people("disabled", "rules", "Zoé", "--hours", "", "--door", "")
	s.people("Zoé: always", "enable", "Zoé")

	s.refused("year 0027", "rules", "Zoé", "--from", "0027-01-01")
	s.people(`no known door is called "fornt"`, "rules", "Zoé", "--door", "fornt")

	s.refused("give --confirm", "add", "Zoé", "--more", s.photo("s02/01"))
	s.write("data/gallery/Zoé/dropped.jpg", string(check.Value(os.ReadFile(s.photo("s02/01")))))
	s.people("dropped.jpg seems not to be", "list")
	s.people("in use: 4", "confirm", "Zoé", "dropped.jpg")
	s.people("seem to be the same person", "add", "Again", "--confirm", s.photo("s01/04"), s.photo("s01/05"))
	s.refused("nobody is enrolled", "remove", "Zoë")
	s.people("Removed Zoé", "remove", "Zoé")
	if folders, _ := os.ReadDir(filepath.Join(s.dir, "data", "gallery")); len(folders) != 1 || len(s.list()) != 1 {
		t.Errorf("left: %v", folders)
	}
}

func TestNamesStayIntactInAnyGallery(t *testing.T) {
	s := newShell(t, "")
	s.place = []string{"--gallery", "faces", "--model", "faces.lsgm", "--models", fixture.Data(t, "models")}
	names := []string{"C.G.B. Doe", "Zoë", "Zoé", "李明", "a/b", "+", "#", "..", "unknown", "=1+1", "<b>x</b>"}
	for _, name := range names {
		s.people("for "+name+".", "add", name, "--confirm", s.photo("s01/01"))
	}
	s.people("Removed ..,", "remove", "..")
	s.place = []string{"--model", "faces.lsgm"}
	s.refused("without a gallery", "disable", "#")
	table := s.people("", "list")
	for _, name := range names {
		if strings.Contains(table, "\n"+name+"  ") == (name == "..") {
			t.Errorf("%q in:\n%s", name, table)
		}
	}
}

func TestNothingIsEnrolledFromBadSources(t *testing.T) {
	s := newShell(t, "")
	s.refused("nothing to enrol from", "add", "A")
	s.refused("missing.jpg", "add", "A", s.photo("s01/01"), "missing.jpg")
	s.refused("not a video", "add", "A", s.write("broken.MP4", "no video"))
	s.refused(`no camera "back"`, "add", "A", "--camera-name", "back")
	s.refused("nobody is enrolled", "add", "A", "--more", s.photo("s01/01"))
	s.refused("at most 100 photos", append([]string{"add", "A"},
		slices.Repeat([]string{s.photo("s01/01")}, api.MaxPhotos+1)...)...)
	if everybody := s.list(); len(everybody) != 0 {
		t.Errorf("%+v", everybody)
	}
}

func TestCameraWorksWithoutADaemon(t *testing.T) {
	camera := fixture.StartCamera(t, 10, fixture.ClipFrames(t, fixture.Data(t, "data", "clips", "person-b", "milk.mkv"),
		10)...)
	s := newShell(t, fmt.Sprintf("cameras: [{source: %q}]", camera.URL))
	s.people("for Zoë.", "add", "Zoë", "--camera")
}

func TestRootLeavesEverythingToTheServiceUser(t *testing.T) {
	const service = 65534
	s := newShell(t, "web: {listen: ':8420'}")
	data := filepath.Join(s.dir, "data")
	if os.Mkdir(data, 0o700) != nil || os.Chown(data, service, service) != nil {
		t.Skip("only root can give a folder away")
	}
	s.expect(true, "fingerprint", "password")
	s.people("", "add", "Zoë", s.photo("s01/01"))
	s.people("", "rename", "Zoë", "Zoé")
	_ = filepath.Walk(data, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.Sys().(*syscall.Stat_t).Uid != service || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not the service's alone (%v)", path, err)
		}
		return nil
	})
}

func TestASiteFromAStaffList(t *testing.T) {
	s := newShell(t, "door: front")
	s.write("ann.jpg", string(check.Value(os.ReadFile(fixture.Resident.Photo(t)))))
	list := s.write("staff.csv",
		"ID;Name;Photo;Groups;Valid until\n007;Ann;ann.jpg;Staff;31.03.2099\n8;Bob;;;3/4/2030\n")
	s.people("front: mon-fri", "groups", "set", "Staff", "--door", "front", "--hours", "mon-fri 08:00-18:00")
	s.people("closed on holidays", "groups", "set", "staff", "--more", "--door=all", "--hours=sat", "--holidays=closed")
	s.refused("needs doors", "groups", "set", "Staff", "--hours", "daily")
	s.people("2027-12-25", "holidays", "--add", "2027-12-25")
	s.refused(`line 3: valid_until: "3/4/2030" is ambiguous`, "import", list)
	s.people("Staff (members: 1)", "groups")
	s.people("Ann may pass", "why", "Ann", "--door", "lab", "--at", "2027-12-18 10:00")
	s.people("closed on this holiday", "why", "007", "--at", "2027-12-25 10:00")
	s.people("", "export", "staff.xlsx")
	s.people("Unchanged: 1.", "import", "staff.xlsx")

	s.refused("4 to 12 digits", "pin", "Ann")
	s.people("for Ann.", "add", "Ann", "--id", "9", fixture.Stranger.Photo(t))
	s.refused("give the id", "disable", "Ann")
}
