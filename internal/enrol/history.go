package enrol

import (
	"bytes"
	"cmp"
	"time"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/models"
)

// settleTimes say how long a folder must stay unchanged before limits that are absent from it count as lifted.
type settleTimes struct {
	quiet time.Duration
	// first is for a gallery that has no model yet.
	first time.Duration
	// stalled is for a folder with signs of a copy that has not finished.
	stalled time.Duration
}

var defaultSettleTimes = settleTimes{quiet: 5 * time.Second, first: time.Second, stalled: 10 * time.Minute}

// The problems that end by themselves.
const (
	problemNewFolder = "their folder is still being filled, and its " + gallery.PersonFile + " may be yet to come"
	problemShortened = "their " + gallery.PersonFile + " has just lost lines or gone, and may be being saved"
)

const problemCut = "their " + gallery.PersonFile + " now stops in the middle of a line, so it seems cut off: " +
	"complete it, or end that line with a line break"

func isSettling(problem string) bool {
	return problem == problemNewFolder || problem == problemShortened
}

// A history remembers each folder's last whole person file. One scan cannot tell a person without
// limits from a folder that is being copied, deleted or saved. So what a whole file says holds at
// once, and what is merely absent lifts a limit only when the folder has stopped changing.
type history struct {
	folders map[string]*folderHistory
	times   settleTimes
	scanned bool // a scan has been applied
	blank   bool // there was no model to start from
}

type folderHistory struct {
	id, name string
	lastSave []byte // the last whole person file; nil if there was none, or the model did not keep it
	limited  bool   // it set a limit
	accepted bool   // the folder was in order at the last scan
	returned bool   // it was limited, went away, and has not been in order since
	quiet    time.Duration

	changed int64     // gallery.Person.Changed at the last scan
	since   time.Time // when that was first seen
}

func newHistory(model *models.Model, times settleTimes) history {
	h := history{folders: map[string]*folderHistory{}, times: times, blank: model.Method == ""}
	for _, person := range model.People {
		h.folders[person.Folder] = &folderHistory{
			id:       person.ID,
			name:     person.Name,
			lastSave: person.LastSave,
			limited:  !person.Rules.Equal(access.Rules{}),
			accepted: person.Problem == "",
			quiet:    times.quiet,
		}
	}
	return h
}

// apply disables the people whose folders may be incomplete, and sets each one's Content to their last
// whole save. It returns when the first of them will have settled, or zero.
func (h *history) apply(people []gallery.Person, now time.Time) (due time.Time) {
	taken := make(map[string]bool, len(people))
	for _, person := range people {
		taken[person.ID] = true
	}
	folders := make(map[string]*folderHistory, len(people))
	for i := range people {
		person := &people[i]
		past := h.observe(person, now)
		folders[person.Folder] = past
		if problem, wait := past.doubt(person, h.times); problem == problemCut {
			person.SetProblem(problem)
		} else if settled := past.since.Add(wait); problem != "" && now.Before(settled) {
			person.SetProblem(problem)
			if due.IsZero() || settled.Before(due) {
				due = settled
			}
		}
		past.record(person, taken)
	}
	for folder, past := range h.folders {
		if folders[folder] == nil && past.limited {
			folders[folder] = &folderHistory{lastSave: past.lastSave, limited: true, returned: true, quiet: past.quiet}
		}
	}
	h.folders = folders
	h.scanned = true
	return due
}

// observe returns a folder's history, with the time since which it has not changed.
func (h *history) observe(person *gallery.Person, now time.Time) *folderHistory {
	past := cmp.Or(h.folders[person.Folder], &folderHistory{quiet: h.times.quiet})
	if past.changed == person.Changed {
		return past
	}
	past.changed = person.Changed
	past.since = now
	past.quiet = h.times.quiet
	// The file system's clock may differ from ours, so it is used only where nothing was seen before.
	if !h.scanned {
		past.since = now.Add(-max(now.Sub(time.Unix(0, person.Changed)), 0))
		if h.blank {
			past.quiet = h.times.first
		}
	}
	return past
}

// doubt says why a folder that reads well may still be incomplete, and how long it must stay unchanged.
func (f *folderHistory) doubt(person *gallery.Person, times settleTimes) (problem string, wait time.Duration) {
	wait = f.quiet
	if person.Copying || f.returned {
		wait = times.stalled
	}
	lost, isStart := bytes.CutPrefix(f.lastSave, person.Content)
	switch {
	case person.Problem != "":
		return "", 0
	case person.Content == nil && (f.lastSave != nil || f.limited) && !f.returned:
		return problemShortened, wait
	case person.Content == nil && !f.accepted:
		return problemNewFolder, wait
	case bytes.HasSuffix(f.lastSave, []byte("\n")) && gallery.EndsOpen(person.Content):
		return problemCut, 0
	case person.Content == nil || !isStart || len(bytes.TrimSpace(lost)) == 0:
		return "", 0
	case bytes.ContainsAny([]byte{person.Content[len(person.Content)-1], lost[0]}, "\r\n"):
		return problemShortened, wait
	}
	return problemCut, 0
}

// record notes the outcome. Somebody whose file cannot be trusted keeps their id and name.
func (f *folderHistory) record(person *gallery.Person, taken map[string]bool) {
	f.accepted = person.Problem == ""
	if f.accepted {
		f.lastSave = person.Content
		f.limited = !person.Rules.Equal(access.Rules{})
		f.returned = false
	} else if f.id != "" && !taken[f.id] {
		taken[f.id] = true
		person.ID = f.id
		person.Name = f.name
	}
	f.id = person.ID
	f.name = person.Name
	person.Content = f.lastSave
}
