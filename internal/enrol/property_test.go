package enrol

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/testkit/check"
	"facegate/models"
	"facegate/recognize"
)

// Runs are repeatable unless the command line names another seed.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "60")
}

// A Monday noon at the front door.
var visitTime = time.Date(2027, time.March, 1, 12, 0, 0, 0, time.UTC)

// A save is one set of rules, and a way to type it.
type save struct {
	rules access.Rules
	text  string
}

var saves = []save{
	{access.Rules{}, "disabled: false\n"},
	{access.Rules{Doors: []string{"front"}}, "doors: [front]\n"},
	{access.Rules{Disabled: true}, "version: 1\ndisabled: true\n"},
	{access.Rules{ValidUntil: "2027-03-01 09:00"}, "# the cleaner\nvalid_until: 2027-03-01 09:00\n"},
	{access.Rules{ValidFrom: "2027-03-15"}, "valid_from: 2027-03-15\n"},
	{access.Rules{Hours: []string{"mon 20:00-21:00"}}, "doors: [front]\nhours:\n  - mon 20:00-21:00\n"},
	{access.Rules{Doors: []string{"front-2"}}, "doors:\n  - front-2\n"},
	{access.Rules{Groups: []string{"Staff"}}, "groups: [Staff]\n"},
	{access.Rules{Groups: []string{"Staff", "Staff2"}}, "groups:\n  - Staff\n  - Staff2\n"},
	{access.Rules{Groups: []string{"Staff2"}}, "groups:\n  - Staff2\n"},
	{access.Rules{Groups: []string{"Staff"}, Doors: []string{"back"}}, "groups: [Staff]\ndoors: [back]\n"},
}

// A world is a running door, and what its owner last saved. Each folder is named after its person's face.
type world struct {
	*site
	store    *Store
	allowed  map[string]bool     // by their own limits in the last whole save; absent once removed
	member   map[string][]string // the groups in that save
	text     map[string]string   // the file of that save
	intact   map[string]bool     // nothing has happened to the folder since
	mounted  bool
	photos   int
	groups   map[string]savedGroup
	holidays savedHolidays
}

func (w *world) path(name string, elem ...string) string {
	return filepath.Join(append([]string{w.Gallery, name}, elem...)...)
}

func (w *world) dropPhoto(folder, face string) {
	w.photos++
	w.drop(folder, fmt.Sprint(face, "@", w.photos))
}

func (w *world) granted(face string) bool {
	return slices.ContainsFunc(w.store.People(), func(person models.Person) bool {
		matches := compareFakes(models.Photo{Template: portrait(face + "@").Data}, person.Photos...)
		return matches.Verdict == recognize.Same &&
			person.Rules.Refusal(visitTime, true, "front") == ""
	})
}

// verify lets the door look at the files, as it may between any two writes.
func (w *world) verify(t *rapid.T) {
	w.reload(w.store)
	for _, face := range []string{"ann", "bob", "stranger"} {
		may, must := w.groupsAllow(w.member[face])
		may = may && w.allowed[face] && w.mounted
		if got := w.granted(face); got && !may {
			t.Fatalf("%s is granted", face)
		} else if !got && may && must && w.intact[face] {
			t.Fatalf("%s is locked out", face)
		}
	}
}

func (w *world) saved(name string, s save) {
	w.member[name] = s.rules.Groups
	s.rules.Groups = nil
	w.allowed[name] = s.rules.Refusal(visitTime, true, "front") == ""
	w.text[name] = string(check.Value(os.ReadFile(w.path(name, gallery.PersonFile))))
	w.intact[name] = true
}

// pick returns somebody whose folder is as the last whole save left it.
func (w *world) pick(t *rapid.T) string {
	name := rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "person")
	if !w.mounted || !w.intact[name] {
		t.Skip()
	}
	return name
}

func (w *world) idOf(name string) string {
	return w.store.People()[slices.Index(w.store.Model().Names(), name)].ID
}

func (w *world) edits() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"copy a folder in, or repair it": func(t *rapid.T) {
			name := rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "person")
			s := rapid.SampledFrom(saves).Draw(t, "save")
			if !w.mounted {
				t.Skip()
			}
			w.intact[name] = false
			w.dropPhoto(name, name)
			w.verify(t)
			w.put(filepath.Join(name, gallery.PersonFile), []byte(s.text))
			if w.text[name] != s.text && strings.HasPrefix(w.text[name], s.text) { // lines were deleted
				w.reload(w.store)
				w.ahead.Add(int64(2 * w.settle.stalled))
			}
			w.saved(name, s)
		},
		"change rules by command": func(t *rapid.T) {
			name := w.pick(t)
			s := rapid.SampledFrom(saves).Draw(t, "save")
			store := w.store
			if rapid.Bool().Draw(t, "another process") {
				store = w.open()
			}
			check.OK(t, store.SetRules(w.t.Context(), w.idOf(name), s.rules))
			w.saved(name, s)
		},
		"remove by command": func(t *rapid.T) {
			name := w.pick(t)
			check.OK(t, w.store.Remove(w.t.Context(), w.idOf(name)))
			delete(w.allowed, name)
			delete(w.intact, name)
		},
		"drop in a stranger's photo": func(t *rapid.T) { w.dropPhoto(w.pick(t), "stranger") },
		"copy photos under another name": func(t *rapid.T) {
			name := w.pick(t)
			w.dropPhoto(name+" copy", name)
			w.put(filepath.Join(name+" copy", gallery.PersonFile), []byte("disabled: false\n"))
			w.verify(t)
			check.OK(t, os.RemoveAll(w.path(name+" copy")))
		},
	}
}

func (w *world) faults() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"cut a save short": func(t *rapid.T) {
			name := w.pick(t)
			text := w.text[name]
			cut := text[:rapid.IntRange(0, len(text)-2).Draw(t, "length")]
			w.put(filepath.Join(name, gallery.PersonFile), []byte(cut))
			w.intact[name] = false
			// Whole lines that somebody typed cannot be told from a deliberate edit, once they have settled.
			if strings.HasPrefix(text, "# Keep") || !strings.Contains(text[max(len(cut)-1, 0):len(cut)+1], "\n") {
				return
			}
			w.verify(t)
			w.put(filepath.Join(name, gallery.PersonFile), []byte(text))
			w.intact[name] = true
		},
		"leave only a backup": func(t *rapid.T) {
			name := w.pick(t)
			check.OK(t, os.Rename(w.path(name, gallery.PersonFile), w.path(name, gallery.PersonFile+"~")))
			w.intact[name] = false
		},
		"delete a folder, rules first": func(t *rapid.T) {
			name := w.pick(t)
			w.intact[name] = false
			check.OK(t, os.Remove(w.path(name, gallery.PersonFile)))
			w.verify(t)
			check.OK(t, os.RemoveAll(w.path(name)))
			delete(w.allowed, name)
		},
		"unmount or mount": func(t *rapid.T) {
			if w.mounted {
				check.OK(t, os.Rename(w.Gallery, w.Gallery+".disk"))
				if rapid.Bool().Draw(t, "mount point") {
					check.OK(t, os.Mkdir(w.Gallery, 0o700))
				}
			} else {
				check.OK(t, errors.Join(os.RemoveAll(w.Gallery), os.Rename(w.Gallery+".disk", w.Gallery)))
			}
			w.mounted = !w.mounted
		},
		"damage the model": func(t *rapid.T) {
			if !w.mounted {
				t.Skip()
			}
			check.OK(t, os.Truncate(w.Model, 40))
		},
		"crash between a revocation and the model's save": func(t *rapid.T) {
			name := w.pick(t)
			w.put(filepath.Join(name, gallery.PersonFile), []byte(saves[2].text))
			w.saved(name, saves[2])
			if rapid.Bool().Draw(t, "the disk stays away") {
				check.OK(t, os.Rename(w.Gallery, w.Gallery+".disk"))
				w.mounted = false
			}
			w.restart()
		},
		"restart": func(*rapid.T) { w.restart() },
		"wait":    func(*rapid.T) { w.ahead.Add(int64(2 * w.settle.stalled)) },
	}
}

func (w *world) restart() {
	w.ahead.Store(0)
	w.store = w.open()
}

func newWorld(t *testing.T) *world {
	w := &world{
		site:    newSite(t),
		allowed: map[string]bool{},
		member:  map[string][]string{},
		text:    map[string]string{},
		intact:  map[string]bool{},
		groups:  map[string]savedGroup{},
		mounted: true,
	}
	w.settle = settleTimes{quiet: time.Hour, first: time.Hour, stalled: 2 * time.Hour}
	w.restart()
	return w
}

func TestNobodyIsGrantedWhomTheLastWholeSaveBarred(t *testing.T) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError + 1))
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorld(t)
		actions := w.edits()
		maps.Copy(actions, w.faults())
		maps.Copy(actions, w.siteChanges())
		actions[""] = w.verify
		rt.Repeat(actions)
	})
}

func TestAbsentLimitsAreLiftedOnlyOnceTheFolderHasSettled(t *testing.T) {
	w := &world{site: newSite(t)}
	w.settle = settleTimes{quiet: time.Hour, first: time.Hour, stalled: 10 * time.Hour}
	w.restart()
	expect := func(what string, wait time.Duration, want bool) {
		t.Helper()
		w.reload(w.store)
		w.ahead.Add(int64(wait))
		w.reload(w.store)
		if got := w.granted("ann"); got != want {
			t.Fatalf("%s: granted is %v", what, got)
		}
	}
	rules := filepath.Join("ann", gallery.PersonFile)
	w.dropPhoto("ann", "ann")
	expect("a new folder", 0, false)
	w.put("ann/.2.jpg.Xy12Ab", nil)
	expect("a stalled rsync", 2*time.Hour, false)
	check.OK(t, os.Remove(w.path("ann/.2.jpg.Xy12Ab")))
	expect("a finished copy", 2*time.Hour, true)
	w.dropPhoto("ann", "ann")
	expect("one more photo", 0, true)

	w.put(rules, []byte("id: own\ndisabled: true\n"))
	expect("a limit", 0, false)
	w.put(rules, []byte("id: own\nhours:\n  - mon"))
	expect("another save, cut before its times", 20*time.Hour, false)
	w.put(rules, nil)
	expect("a blank file", 20*time.Hour, false)
	if id := w.store.People()[0].ID; id != "own" || w.store.Health().Problems != 1 {
		t.Errorf("the id became %s, with %+v", id, w.store.Health())
	}
	w.put(rules, []byte("id: own\n"))
	expect("a line that has just gone", 0, false)
	expect("a line that was deleted", 2*time.Hour, true)

	w.put(rules, []byte("disabled: true\n"))
	expect("a limit", 0, false)
	check.OK(t, os.RemoveAll(w.path("ann")))
	expect("a removal", 0, false)
	w.dropPhoto("ann", "ann")
	expect("a slow restore", 2*time.Hour, false)
	expect("a restore with no rules", 10*time.Hour, true)
}
