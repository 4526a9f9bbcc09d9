package enrol

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/testkit/check"
)

// A savedGroup is what a group's last whole save says of visitTime.
type savedGroup struct{ allows, closedOnHolidays, intact bool }

// savedHolidays is the same for the holidays.
type savedHolidays struct{ includeVisit, intact, present bool }

var windows = []struct {
	door, hours string
	allows      bool
}{
	{door: "front", hours: "mon-fri 08:00-18:00", allows: true},
	{door: access.AllDoors, hours: "daily", allows: true},
	{door: "front", hours: "mon 20:00-21:00"},
	{door: "front2", hours: "daily"},
	{door: "alley", hours: "daily"},
}

// groupsAllow says whether a member may be granted by the last whole saves, and whether those are still there.
func (w *world) groupsAllow(names []string) (may, must bool) {
	for _, name := range names {
		if g := w.groups[name]; g.allows && (!g.closedOnHolidays || !w.holidays.includeVisit) {
			may = true
			must = must || g.intact && (!g.closedOnHolidays || w.holidays.intact)
		}
	}
	return may || len(names) == 0, must || len(names) == 0
}

// pickGroup returns a group's name and file, which may not exist.
func (w *world) pickGroup(t *rapid.T) (name, file string) {
	if !w.mounted {
		t.Skip()
	}
	name = rapid.SampledFrom([]string{"Staff", "Staff2"}).Draw(t, "group")
	return name, name + ".group.yaml"
}

func (w *world) cut(t *rapid.T, file string) {
	text := check.Value(os.ReadFile(w.path(file)))
	w.put(file, text[:rapid.IntRange(0, len(text)-2).Draw(t, "length")])
}

func (w *world) saveGroup(t *rapid.T) {
	name, file := w.pickGroup(t)
	window := rapid.SampledFrom(windows).Draw(t, "window")
	closed := rapid.Bool().Draw(t, "closed on holidays")
	if rapid.Bool().Draw(t, "typed") {
		lines := []string{"doors:\n      - " + window.door, "hours:\n      - " + window.hours}
		lines = rapid.Permutation(lines).Draw(t, "lines")
		w.put(file, fmt.Appendf(nil, "closed_on_holidays: %v\naccess:\n  - %s\n    %s\n", closed, lines[0], lines[1]))
	} else {
		check.OK(t, w.store.ChangeGroup(w.t.Context(), name, func(group *access.Group) error {
			group.Access = []access.Window{{Doors: []string{window.door}, Hours: []string{window.hours}}}
			group.ClosedOnHolidays = closed
			return nil
		}))
		// The first group that needs the holidays' file makes it.
		isFirst := !slices.ContainsFunc([]string{"Staff", "Staff2"}, func(name string) bool {
			return w.groups[name].closedOnHolidays && w.groups[name].intact
		})
		if _, err := os.Stat(w.path("holidays.yaml")); err == nil && !w.holidays.present {
			if !isFirst {
				t.Fatal("the lost holidays were replaced by none")
			}
			w.holidays = savedHolidays{intact: true, present: true}
		}
	}
	w.groups[name] = savedGroup{allows: window.allows, closedOnHolidays: closed, intact: true}
}

func (w *world) siteChanges() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"save a group": w.saveGroup,
		"remove a group": func(t *rapid.T) {
			name, _ := w.pickGroup(t)
			if _, exists := w.groups[name]; !exists {
				t.Skip()
			}
			check.OK(t, w.store.RemoveGroup(w.t.Context(), name))
			delete(w.groups, name)
		},
		"cut a group short": func(t *rapid.T) {
			name, file := w.pickGroup(t)
			group := w.groups[name]
			if !group.intact {
				t.Skip()
			}
			w.cut(t, file)
			group.intact = false
			w.groups[name] = group
		},
		"add a holiday": func(t *rapid.T) {
			if !w.mounted || w.holidays.present && !w.holidays.intact {
				t.Skip()
			}
			day := rapid.SampledFrom([]string{"2027-02-28", "2027-03-01", "2027-02-27..2027-03-02"}).Draw(t, "day")
			check.OK(t, w.store.ChangeHolidays(w.t.Context(), access.Holidays{day}, nil))
			includeVisit := day != "2027-02-28" || w.holidays.present && w.holidays.includeVisit
			w.holidays = savedHolidays{includeVisit: includeVisit, intact: true, present: true}
		},
		"cut or lose the holidays": func(t *rapid.T) {
			if !w.mounted || !w.holidays.present {
				t.Skip()
			}
			if w.holidays.intact && rapid.Bool().Draw(t, "cut") {
				w.cut(t, "holidays.yaml")
			} else {
				check.OK(t, os.Remove(w.path("holidays.yaml")))
				w.holidays.present = false
			}
			w.holidays.intact = false
		},
	}
}

// Among all kinds of edit, few sequences reach a member, a group and a holiday together.
func TestNoMemberIsGrantedWhomTheLastWholeSavesOfGroupsAndHolidaysBarred(t *testing.T) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError + 1))
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorld(t)
		for name, groups := range map[string][]string{"ann": {"Staff"}, "bob": {"Staff", "Staff2"}} {
			text := "groups: [" + strings.Join(groups, ", ") + "]\n"
			w.put(filepath.Join(name, gallery.PersonFile), []byte(text))
			w.dropPhoto(name, name)
			w.saved(name, save{rules: access.Rules{Groups: groups}})
		}
		actions := w.siteChanges()
		actions["restart"] = func(*rapid.T) { w.restart() }
		actions[""] = w.verify
		rt.Repeat(actions)
	})
}

func TestChangingAGroupDoesNotReplaceLostHolidays(t *testing.T) {
	s := newSite(t)
	store := s.open()
	closeOnHolidays := func(group *access.Group) error {
		group.Access = []access.Window{{Doors: []string{"front"}, Hours: []string{"daily"}}}
		group.ClosedOnHolidays = true
		return nil
	}
	check.Value(s.enrol(store, "a", access.Rules{Groups: []string{"Staff"}}, portrait("a")))
	check.OK(t, store.ChangeGroup(t.Context(), "Staff", closeOnHolidays))
	check.OK(t, store.ChangeHolidays(t.Context(), access.Holidays{"2027-03-01"}, nil))
	check.OK(t, os.Remove(filepath.Join(s.Gallery, "holidays.yaml")))
	check.OK(t, store.ChangeGroup(t.Context(), "Guests", closeOnHolidays))
	if store.People()[0].Rules.Refusal(visitTime, true, "front") == "" || store.Health().Warning == nil {
		t.Errorf("granted on a holiday, or without a warning: %+v", store.Health())
	}
}
