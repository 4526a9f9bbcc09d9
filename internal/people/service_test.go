package people

import (
	"bytes"
	"errors"
	"fmt"
	"image/jpeg"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/people/pin"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models"
)

func newService(t testing.TB) *Service {
	dir := t.TempDir()
	config := enrol.Config{Gallery: dir + "/gallery", Model: dir + "/model", Models: fixture.Models(t)}
	store := check.Value(enrol.OpenStore(t.Context(), config))
	return New(Config{Store: store, Door: "front", DataDir: dir, AuditDir: dir + "/audit", ModelsDir: config.Models})
}

// photo is a picture of one of the Georgia Tech people.
func photo(t *testing.T, person, number int) Picture {
	path := fixture.Data(t, "data", "gt_db", fmt.Sprintf("s%02d/%02d.jpg", person, number))
	return Picture{Name: fmt.Sprint(person, "-", number, ".jpg"), Data: check.Value(os.ReadFile(path))}
}

func sample(t *testing.T, of fixture.Sample) Upload {
	return Upload{Pictures: []Picture{{Name: "a.jpg", Data: check.Value(os.ReadFile(of.Photo(t)))}}}
}

func add(t *testing.T, s *Service, name string, pictures ...Picture) Person {
	t.Helper()
	result, err := s.Add(t.Context(), name, access.Rules{}, Upload{Pictures: pictures})
	check.OK(t, err)
	return result.Person
}

func visitOf(person Person) event.Event {
	return event.Event{
		ID: event.NewID(), Visit: event.NewID(), Time: time.Now(), Type: event.Known, Granted: true,
		Person: &event.Person{ID: person.ID, Name: person.Name},
	}
}

func TestSlipsAreQuestioned(t *testing.T) {
	s := newService(t)
	ann := add(t, s, "Ann Lee", sample(t, fixture.Resident).Pictures...)
	for want, rules := range map[string]RulesChange{
		`no known door is called "fornt"`: {Doors: &[]string{"fornt"}},
		"the year 2207":                   {ValidUntil: new("2207-01-01")},
		"the year 0027":                   {ValidFrom: new("0027-01-01")},
	} {
		_, err := s.Change(t.Context(), ann.ID, Change{Rules: &rules, Ask: true})
		if err == nil || !strings.Contains(err.Error(), want) || check.Value(s.Get(ann.ID)).Revision != ann.Revision {
			t.Errorf("got %v, want %s and no change", err, want)
		}
	}
	changed := check.Value(s.Change(t.Context(), ann.ID, Change{Rules: &RulesChange{Doors: &[]string{"back"}}}))
	if len(changed.Warnings) != 1 || !slices.Equal(s.KnownDoors(), []string{"back", "front"}) {
		t.Errorf("without asking: %q, and the doors %q", changed.Warnings, s.KnownDoors())
	}
	check.Value(s.Change(t.Context(), ann.ID, Change{Rules: &RulesChange{Disabled: new(true)}, Ask: true}))

	upload := sample(t, fixture.Stranger)
	upload.Ask = true
	if _, err := s.Add(t.Context(), "ann  LEE", access.Rules{}, upload); !errors.Is(err, enrol.ErrUnconfirmed) {
		t.Errorf("a name that is nearly taken gave %v", err)
	}
	upload.Confirm = true
	check.Value(s.Add(t.Context(), "ann  LEE", access.Rules{}, upload))
}

func TestAStaleSaveChangesNothing(t *testing.T) {
	s := newService(t)
	opened := add(t, s, "Ann", sample(t, fixture.Resident).Pictures...)
	ended := Change{Rules: &RulesChange{ValidUntil: new("2020-01-01")}, Revision: opened.Revision}
	check.Value(s.Change(t.Context(), opened.ID, ended))
	stale := Change{Name: new("Anne"), Rules: &RulesChange{ValidUntil: new("")}, Revision: opened.Revision}
	_, err := s.Change(t.Context(), opened.ID, stale)
	if got := check.Value(s.Get(opened.ID)); !errors.Is(err, enrol.ErrStale) || got.Name != "Ann" || got.Refusal == "" {
		t.Errorf("got %v, and %+v", err, got)
	}
}

func TestASecondPersonsPicturesAreHeldBack(t *testing.T) {
	s := newService(t)
	ann := add(t, s, "Ann", photo(t, 1, 1), photo(t, 1, 2))
	upload := Upload{Pictures: []Picture{photo(t, 2, 1), photo(t, 2, 2), photo(t, 2, 3), photo(t, 1, 3)}, Ask: true}
	_, err := s.AddPhotos(t.Context(), ann.ID, upload)
	if doubt, _ := errors.AsType[UnconfirmedError](err); len(doubt.Questions) != 3 ||
		doubt.Results[3].Status != StatusUsable {
		t.Fatalf("asking gave %v", err)
	}
	upload.Ask = false
	result := check.Value(s.AddPhotos(t.Context(), ann.ID, upload))
	if !slices.Equal(result.Added, []string{"1-3.jpg"}) || len(result.Person.Photos) != 3 || !result.Skipped[0].Held {
		t.Errorf("without asking: %+v", result)
	}
	again := Upload{Pictures: []Picture{photo(t, 1, 4)}}
	if _, err := s.Add(t.Context(), "Bea", access.Rules{}, again); !errors.Is(err, enrol.ErrUnconfirmed) {
		t.Errorf("the same face under a second name gave %v", err)
	}
}

func TestAReportFromStartToEnd(t *testing.T) {
	s := newService(t)
	ann := add(t, s, "Ann", photo(t, 1, 1))
	visit := visitOf(ann)
	report := func() Dispute { return check.Value(s.Report(t.Context(), visit, photo(t, 2, 1).Data)) }
	first := report()
	if second := report(); *first.LookAlike != *second.LookAlike || first.MatchedPhoto != "" || s.Count() != 2 {
		t.Fatalf("got %+v and %+v, with %d people", first, second, s.Count())
	}
	other := visitOf(ann)
	other.Time = visit.Time
	if entry := check.Value(s.Report(t.Context(), other,
		photo(t, 3, 1).Data)).LookAlike; entry.ID == first.LookAlike.ID {
		t.Error("two visitors of the same second share an entry")
	}
	check.OK(t, errors.Join(s.Undo(t.Context(), other), s.Undo(t.Context(), visit)))
	if disputed := check.Value(s.Disputed()); s.Count() != 1 || len(disputed) != 0 {
		t.Errorf("after undoing: %d people, and %q", s.Count(), disputed)
	}
	check.Value(s.Erase(t.Context(), report().LookAlike.ID, false))
	if disputed := check.Value(s.Disputed()); len(disputed) != 0 {
		t.Errorf("after removing the entry: %q", disputed)
	}

	report()
	bob := add(t, s, "Bob", photo(t, 2, 2), photo(t, 2, 3))
	if names := s.model().Names(); !slices.Equal(names, []string{"Ann", "Bob"}) {
		t.Errorf("once the visitor is enrolled: %q", names)
	}
	check.Value(s.AddPhotos(t.Context(), bob.ID,
		Upload{Pictures: []Picture{photo(t, 2, 1)}, Visits: []event.Event{visit}}))
	if s.EnrolledVisits()[visit.Visit] != bob.ID || report().LookAlike != nil {
		t.Errorf("got %v, and %q", s.EnrolledVisits(), s.model().Names())
	}
}

func TestErasureLeavesNoTrace(t *testing.T) {
	s := newService(t)
	ann := add(t, s, "Annabel", photo(t, 1, 1), photo(t, 1, 2))
	settings := audit.DefaultConfig()
	settings.Dir = s.config.AuditDir
	settings.Snapshots = true
	log := check.Value(audit.Open(settings))
	defer log.Close()
	record := func(e event.Event, picture Picture) {
		seq, err := log.Append(audit.Record{Event: &e})
		check.OK(t, errors.Join(err, log.KeepSnapshot(seq, e, picture.Data)))
	}
	for _, picture := range []Picture{photo(t, 1, 5), photo(t, 2, 5)} {
		record(event.Event{ID: event.NewID(), Visit: event.NewID(), Time: time.Now(), Type: event.Unknown}, picture)
	}
	visit := visitOf(ann)
	record(visit, Picture{})
	entry := check.Value(s.Report(t.Context(), visit, photo(t, 3, 1).Data)).LookAlike
	record(visitOf(Person{ID: entry.ID, Name: entry.Name}), Picture{})
	check.Value(s.Change(t.Context(), ann.ID, Change{Name: new("Annabel Lee")}))

	recent := [][]byte{photo(t, 1, 6).Data, photo(t, 2, 6).Data}
	s.config.EraseRecent = func(shows func([]byte) bool) { recent = slices.DeleteFunc(recent, shows) }
	erasure := check.Value(s.Erase(t.Context(), ann.ID, true))
	strangers := 0
	check.OK(t, filepath.WalkDir(s.config.DataDir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		text := path + string(content)
		if strings.Contains(text, "Annabel") || strings.Contains(text, ann.ID) ||
			bytes.Equal(content, photo(t, 1, 5).Data) {
			t.Errorf("%s still holds them", path)
		}
		if bytes.Equal(content, photo(t, 2, 5).Data) {
			strangers++
		}
		return err
	}))
	if strangers != 1 || len(recent) != 1 || !strings.HasPrefix(erasure.Kept[0], "1 snapshot ") {
		t.Errorf("%d snapshots of the stranger are left; %+v", strangers, erasure)
	}
}

func TestAPINIsKeptOnlyAsAHash(t *testing.T) {
	s := newService(t)
	id := add(t, s, "Ann", sample(t, fixture.Resident).Pictures...).ID
	check.Value(s.Change(t.Context(), id, Change{PIN: new("20270042")}))
	shown := check.Value(s.Change(t.Context(), id, Change{Name: new("Anne"), Rules: &RulesChange{Disabled: new(true)}}))
	stored := check.Value(models.Load(s.config.DataDir + "/model"))
	hash := stored.People[0].PINHash
	if !shown.HasPIN || !pin.Matches(hash, "20270042") || strings.Contains(fmt.Sprint(shown), hash) ||
		bytes.Contains(stored.Encode(), []byte("20270042")) {
		t.Errorf("got %+v with the hash %q", shown, hash)
	}
	if check.Value(s.Change(t.Context(), id, Change{PIN: new("")})).HasPIN {
		t.Error("the PIN was not removed")
	}
}

func TestAPhotoIsStoredUprightAndWithoutItsMetadata(t *testing.T) {
	s := newService(t)
	upright := photo(t, 1, 7)
	sideways := filepath.Join(t.TempDir(), "side.jpg")
	fixture.FFmpeg(t, "-i", fixture.Data(t, "data", "gt_db", "s01", "08.jpg"), "-vf", "transpose=1", "-q:v", "2",
		sideways)
	const place = "\xff\xe1\x00\x0eGPS 51N 000W"
	upright.Data = slices.Concat(upright.Data[:2], []byte(place), upright.Data[2:])
	ann := add(t, s, "Ann", upright, Picture{Name: "side.jpg", Data: check.Value(os.ReadFile(sideways))})
	for _, file := range ann.Photos {
		stored := check.Value(s.Photo(ann.ID, file))
		size := check.Value(jpeg.DecodeConfig(bytes.NewReader(stored)))
		if size.Width < size.Height || bytes.Contains(stored, []byte("GPS")) {
			t.Errorf("%s is stored as %dx%d, or with its place", file, size.Width, size.Height)
		}
	}
	if len(ann.Photos) != 2 {
		t.Errorf("got %+v", ann)
	}
}
