package gallery

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
)

// Runs are repeatable unless the command line names another seed.
func init() { _ = flag.Set("rapid.seed", "1") }

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		check.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check.OK(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

func scan(t rapid.TB, dir string) []Person {
	t.Helper()
	listing, err := Scan(dir)
	check.OK(t, err)
	return listing.People
}

func TestAFolderFilledByHand(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"Zoe\u0308/a.JPG": "abc", "Zoe\u0308/.DS_Store": "", "Zoe\u0308/Thumbs.db": "", "Zoe\u0308/._a.JPG": "",
		"Zoe\u0308/@eaDir/a.JPG": "", "__MACOSX/x": "", ".git/HEAD": "", "desktop.ini": "", "stray.jpg": "",
		"#snapshot/Zoë/a.JPG": "", "@Recycle/a.JPG": "", "@SynoResource/x": "", "Network Trash Folder/x": "",
	})
	check.OK(t, os.Symlink(writeFiles(t, map[string]string{"b.png": ""}), filepath.Join(dir, "linked")))
	listing, err := Scan(dir)
	check.OK(t, err)
	if len(listing.People) != 2 || !cmp.Equal(listing.Loose, []string{"stray.jpg"}) {
		t.Fatalf("got %+v", listing)
	}
	first := listing.People[0]
	if first.Name != "Zoë" || len(first.Files) != 1 || first.Files[0].Size != 3 || first.Rules.Disabled {
		t.Errorf("got %+v", first)
	}
	// Audit logs and automations hold this id, so no release may derive another.
	if want := "030cfaa5-d923-54a6-be5c-f2a8e4486aef"; first.ID != want {
		t.Errorf("the id is %s, want %s", first.ID, want)
	}
}

func TestThePersonFileSetsIDNameAndRules(t *testing.T) {
	got := scan(t, writeFiles(t, map[string]string{"x/person.yaml": "id: 0042\nname: a/b\nvalid_until: 2027-03-31\n" +
		"hours:\n  - mon-fri 08:00-18:00\n  - 22:00-06:00\ndoors: [front, 01]\n"}))
	want := []Person{{ID: "0042", Name: "a/b", Folder: "x", Rules: access.Rules{
		ValidUntil: "2027-03-31", Hours: []string{"mon-fri 08:00-18:00", "22:00-06:00"}, Doors: []string{"front", "01"},
	}}}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Person{}, "Content", "Changed", "confirmed")); diff != "" {
		t.Error(diff)
	}
}

func TestDoubtfulRulesDisableOnlyThatPerson(t *testing.T) {
	for want, file := range map[string][2]string{
		"line 2: valid_untill: unknown key": {PersonFile, "id: a\nvalid_untill: 2020-01-01"},
		"line 1: disabled: expected true":   {PersonFile, "disabled: perhaps"},
		"is not a date":                     {PersonFile, "valid_until: 31.03.2027"},
		"is empty":                          {PersonFile, ""},
		"needs a newer facegate":            {PersonFile, "version: 2"},
		`id: "../x"`:                        {PersonFile, "id: ../x"},
		"all or none":                       {PersonFile, "doors: []"},
		"person.yaml.txt: rules are read":   {"person.yaml.txt", "disabled: true"},
		"Person.yml: rules are read":        {"Person.yml", "disabled: true"},
	} {
		people := scan(t, writeFiles(t, map[string]string{"a/" + file[0]: file[1], "b/1.jpg": ""}))
		if !people[0].Rules.Disabled || !strings.Contains(people[0].Problem, want) || people[1].Rules.Disabled {
			t.Errorf("want %q, got %+v", want, people)
		}
	}
}

func TestAScannerMissesNoChangeOfRules(t *testing.T) {
	dir := writeFiles(t, map[string]string{"a/person.yaml": "doors: [a]"})
	var scanner Scanner
	for _, door := range []string{"a", "a", "b", "a"} {
		check.OK(t, os.WriteFile(filepath.Join(dir, "a", PersonFile), []byte("doors: ["+door+"]"), 0o600))
		listing, err := scanner.Scan(dir)
		check.OK(t, err)
		if !cmp.Equal(listing.People[0].Rules.Doors, []string{door}) {
			t.Errorf("want %s, got %+v", door, listing.People[0])
		}
		listing.People[0].Rules.Doors[0] = "changed by the caller"
	}
}

func TestACopiedFolderDisablesBothUntilCorrected(t *testing.T) {
	dir := writeFiles(t, map[string]string{"a/person.yaml": "id: same", "a copy/person.yaml": "id: same"})
	people := scan(t, dir)
	if !people[0].Rules.Disabled || !people[1].Rules.Disabled || people[0].ID == people[1].ID ||
		!strings.Contains(people[0].Problem, `"a copy"`) {
		t.Fatalf("got %+v", people)
	}
	check.OK(t, os.Remove(filepath.Join(dir, "a copy", PersonFile)))
	people = scan(t, dir)
	if people[0].ID != "same" || people[0].Rules.Disabled || people[1].Rules.Disabled {
		t.Errorf("after correcting: %+v", people)
	}
}

func TestRenamingKeepsTheIDAndFreesTheFolder(t *testing.T) {
	dir := writeFiles(t, map[string]string{"a/1.jpg": "x"})
	before := scan(t, dir)[0]
	check.Value(Editor{Dir: dir}.Rename(before, "b"))
	check.OK(t, os.Mkdir(filepath.Join(dir, "a"), 0o700))
	check.OK(t, os.Rename(filepath.Join(dir, "b"), filepath.Join(dir, "c")))
	people := scan(t, dir)
	if newcomer := people[0]; newcomer.ID == before.ID || newcomer.Problem != "" {
		t.Errorf("the new folder: %+v", newcomer)
	}
	if renamed := people[1]; renamed.ID != before.ID || renamed.Name != "c" || !cmp.Equal(renamed.Files, before.Files) {
		t.Errorf("the renamed folder: %+v", renamed)
	}
}

// checkNames enrols the names, renames each to the next, and expects them back intact.
func checkNames(t rapid.TB, root string, names []string) {
	editor := Editor{Dir: filepath.Join(root, "gallery")}
	check.OK(t, os.RemoveAll(editor.Dir))
	check.OK(t, os.Mkdir(editor.Dir, 0o700))
	rules := access.Rules{ValidFrom: "2027-01-01", Hours: []string{"22:00-06:00"}, Doors: []string{"007"}}
	want := map[string]string{}
	verify := func() {
		got := map[string]string{}
		for _, person := range scan(t, editor.Dir) {
			got[person.ID] = person.Name
			if len(person.Files) != 2 || !person.Rules.Equal(rules) {
				t.Errorf("got %+v", person)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	}
	for _, name := range names {
		person, err := editor.Create(Person{Name: name, Rules: rules},
			[]Picture{{Name: name + ".jpg"}, {Name: "../" + name + ".jpg"}})
		check.OK(t, err)
		want[person.ID] = name
	}
	verify()
	for i, person := range scan(t, editor.Dir) {
		want[person.ID] = names[(i+1)%len(names)]
		check.Value(editor.Rename(person, want[person.ID]))
	}
	verify()
	if outside, err := os.ReadDir(root); err != nil || len(outside) != 1 {
		t.Errorf("beside the gallery: %v, %v", outside, err)
	}
}

func TestAwkwardNamesSurvive(t *testing.T) {
	checkNames(t, t.TempDir(), []string{
		"C.G.B. Doe", "Zoë", "Zoé", "李明", "a/b", "a_b", "+", "#", "..", ".", "unknown", "=1+1", "<b>x</b>", "a_b",
		"null", "- x: y", `"it's" \n`, "Thumbs.db", "x~", "007", "a: #b", strings.Repeat("李", maxNameLength),
	})
}

func TestAnyCleanNameSurvives(t *testing.T) {
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		name, err := CleanName(rapid.StringN(1, 8, -1).Draw(t, "name"))
		if err != nil {
			t.Skip()
		}
		checkNames(t, root, []string{name})
	})
}

func TestCleanName(t *testing.T) {
	if got, err := CleanName(" Zoe\u0308\u00a0B "); got != "Zoë B" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, name := range []string{" ", "a\nb", "\x1b[2J", "Zo\xeb", strings.Repeat("a", maxNameLength+1)} {
		if got, err := CleanName(name); err == nil {
			t.Errorf("%q gave %q", name, got)
		}
	}
}

func TestRemoveAndSweepLeaveNothing(t *testing.T) {
	dir := writeFiles(t, map[string]string{"a/1.jpg": "x", transitPrefix + "crashed/1.jpg": "x"})
	people := scan(t, dir)
	if len(people) != 1 {
		t.Fatalf("a folder in transit was listed: %+v", people)
	}
	check.OK(t, Editor{Dir: dir}.Remove(people[0]))
	check.OK(t, Editor{Dir: dir}.Sweep())
	if left, err := os.ReadDir(dir); err != nil || len(left) != 0 {
		t.Errorf("left: %v, %v", left, err)
	}
}
