package enrol

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"facegate/internal/face"
	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/privatefile"
	"facegate/internal/testkit/check"
	"facegate/models"
	"facegate/recognize"
)

func TestWatchSeesEveryKindOfChange(t *testing.T) {
	s := newSite(t)
	daemon := s.open()
	await := s.watch(daemon)

	s.add(daemon, "a")
	await("its own change", named("a"))
	s.add(s.open(), "b")
	await("another process's change", named("a", "b"))
	if s.reads.Load() != 2 {
		t.Errorf("2 photos were read %d times", s.reads.Load())
	}
	s.put("c/1.jpg", portrait("c").Data)
	await("a new folder", func(m *models.Model) bool { return m.PhotoCount() == 3 })
	s.put("c/"+gallery.PersonFile, []byte("disabled: true\n"))
	await("new rules", func(m *models.Model) bool { return m.People[2].Rules.Disabled && m.People[2].Problem == "" })
	check.OK(t, os.Rename(filepath.Join(s.Gallery, "c"), filepath.Join(s.Gallery, "d")))
	await("a renamed folder", named("a", "b", "d"))
	s.put("d/1.jpg", portrait("another").Data)
	await("a replaced photo", func(m *models.Model) bool {
		return len(m.People[2].Photos) == 1 && bytes.HasPrefix(m.People[2].Photos[0].Template, portrait("another").Data)
	})
	check.OK(t, os.RemoveAll(filepath.Join(s.Gallery, "a")))
	await("a removed folder", named("b", "d"))
}

func TestRulesAreObeyedByWhateverPathTheyArrive(t *testing.T) {
	const open, shut = "disabled: false\n", "disabled: true\n"
	write := func(path, text string) {
		check.OK(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	repoint := func(link, target string) {
		check.OK(t, errors.Join(os.Symlink(target, link+".new"), os.Rename(link+".new", link)))
	}
	for name, c := range map[string]struct {
		link   func(target, path string) error
		change func(dir string)
	}{
		"a link's target": {os.Symlink, func(dir string) { write(dir+"/v1/rules", shut) }},
		"a hard link":     {os.Link, func(dir string) { write(dir+"/v1/rules", shut) }},
		"a replaced target": {os.Symlink, func(dir string) {
			write(dir+"/new", shut)
			check.OK(t, os.Rename(dir+"/new", dir+"/v1/rules"))
		}},
		"a link on the way": {os.Symlink, func(dir string) { repoint(dir+"/current", "v2") }},
		"a deleted target":  {os.Symlink, func(dir string) { check.OK(t, os.RemoveAll(dir+"/v1")) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			dir := t.TempDir()
			write(dir+"/v1/rules", open)
			write(dir+"/v2/rules", shut)
			repoint(dir+"/current", "v1")
			s.put("a/1.jpg", portrait("a").Data)
			check.OK(t, c.link(dir+"/current/rules", filepath.Join(s.Gallery, "a", gallery.PersonFile)))
			await := s.watch(s.open())
			s.put("b/1.jpg", portrait("b").Data)
			await("the watch to run", func(m *models.Model) bool { return m.PhotoCount() == 2 })
			c.change(dir)
			await("the revocation", func(m *models.Model) bool { return m.People[0].Rules.Disabled })
		})
	}
}

func TestAGalleryThatHasGoneIsAFault(t *testing.T) {
	for _, mountPoint := range []bool{false, true} {
		s := newSite(t)
		running := s.open()
		id := s.add(running, "a")
		check.OK(t, os.Rename(s.Gallery, s.Gallery+".disk"))
		if mountPoint {
			s.put("lost+found/x", nil)
		}
		s.reload(running)
		for _, store := range []*Store{running, s.open()} {
			person, _ := store.Model().Person(id)
			if store.Fault() == nil || !person.Rules.Disabled ||
				!errors.Is(store.Remove(t.Context(), id), ErrReadOnly) {
				t.Errorf("mount point %v: the fault is %v, and the person %+v", mountPoint, store.Fault(), person.Rules)
			}
		}
		check.OK(t, errors.Join(os.RemoveAll(s.Gallery), os.Rename(s.Gallery+".disk", s.Gallery)))
		s.reload(running)
		if running.Fault() != nil || running.People()[0].Rules.Disabled || s.reads.Load() != 1 {
			t.Errorf("once back: %v, %+v after %d reads", running.Fault(), running.People()[0].Rules, s.reads.Load())
		}
	}
}

func TestAnEmptyGalleryIsRealOnlyIfEmptiedOrConfirmed(t *testing.T) {
	s := newSite(t)
	store := s.open()
	s.add(store, "a")
	check.OK(t, os.RemoveAll(filepath.Join(s.Gallery, "a")))
	s.reload(store)
	if store.Fault() != nil || len(s.stored().People) != 0 {
		t.Errorf("emptied: %v, %v", store.Fault(), s.stored().Names())
	}
	s.add(store, "b")
	check.OK(t, errors.Join(os.Rename(s.Gallery, s.Gallery+".old"), os.Mkdir(s.Gallery, 0o700), os.Remove(s.Model)))
	s.reload(store)
	if store.Fault() != nil || len(s.stored().People) != 0 {
		t.Errorf("with the model deleted: %v, %v", store.Fault(), s.stored().Names())
	}
}

func TestAnIdleStoreWritesNothing(t *testing.T) {
	s := newSite(t)
	s.put("a/1.jpg", portrait("a").Data)
	s.put("a/wall.jpg", []byte("wall"))
	s.put("a/notes.txt", nil)
	store := s.open()
	before, err := os.Stat(s.Model)
	check.OK(t, err)
	check.OK(t, store.Reload(t.Context()))
	s.open()
	if after, err := os.Stat(s.Model); err != nil || !os.SameFile(before, after) || s.reads.Load() != 2 {
		t.Errorf("the model was written again, or 2 photos were read %d times (%v)", s.reads.Load(), err)
	}
}

func TestARevocationWaitsForNoImportAndNoLock(t *testing.T) {
	s := newSite(t)
	reading := make(chan struct{}, 10)
	release := make(chan struct{})
	defer close(release)
	store := s.open()
	a := s.add(store, "a")
	s.add(store, "b")
	store.engine.Load().openFinder = func(bool) (finder, error) {
		reading <- struct{}{}
		<-release
		return fakeFinder{reads: &s.reads}, nil
	}
	await := s.watch(store)
	s.put("imported/1.jpg", portrait("imported").Data)
	<-reading
	check.OK(t, store.SetRules(t.Context(), a, access.Rules{Disabled: true}))
	await("the command's revocation", func(m *models.Model) bool { return m.People[0].Rules.Disabled })
	defer check.Value(privatefile.Lock(t.Context(), s.Gallery))()
	s.put("b/"+gallery.PersonFile, []byte("disabled: true\n"))
	await("the file's revocation", func(m *models.Model) bool { return m.People[1].Rules.Disabled })
}

func TestPhotosStayInUseWhileTheVerifierReadsThem(t *testing.T) {
	s := newSite(t)
	s.add(s.open(), "a")
	template := s.engine.template
	s.engine.hasVerifier = true
	s.engine.template = func(crop face.Crop) ([]byte, []byte) {
		plain, _ := template(crop)
		return plain, make([]byte, recognize.VerifierTemplateSize)
	}
	store := check.Value(s.tryOpen())
	if model := store.Model(); model.PhotoCount() != 1 || model.Verified() {
		t.Errorf("before reading: %d photos", model.PhotoCount())
	}
	check.OK(t, store.Complete(t.Context()))
	s.engine.hasVerifier = false
	if !s.open().Model().Verified() || s.reads.Load() != 2 {
		t.Errorf("the verifier's templates were not kept, after %d reads", s.reads.Load())
	}
}

func TestOutdatedTemplatesAreMadeAgain(t *testing.T) {
	for name, outdate := range map[string]func(*engine){
		"another release": func(e *engine) { e.fingerprint = "old" },
		"the cascade":     func(e *engine) { e.framing = framedByCascade },
	} {
		s := newSite(t)
		current := s.engine
		outdate(&s.engine)
		id := s.add(s.open(), "a")
		s.engine = current
		s.open()
		if model := s.stored(); s.reads.Load() != 2 || model.Check() != nil || model.Framing != framedByYuNet ||
			model.People[0].ID != id {
			t.Errorf("%s: %d reads gave %+v", name, s.reads.Load(), model.People[0].ID)
		}
	}
}

func TestAModelFromElsewhereIsNeverOverwritten(t *testing.T) {
	for name, prepare := range map[string]func(*site){
		"no gallery named":  func(s *site) { s.Gallery = "" },
		"a missing gallery": func(*site) {},
		"an empty gallery":  func(s *site) { check.OK(t, os.Mkdir(s.Gallery, 0o700)) },
		"another gallery":   func(s *site) { s.put("a/a.pgm", portrait("a namesake").Data) },
	} {
		t.Run(name, func(t *testing.T) {
			origin := newSite(t)
			s := newSite(t)
			origin.put("a/a.pgm", portrait("a").Data)
			source := origin.open()
			s.Model = origin.Model
			prepare(s)
			store := s.open()
			if _, err := s.enrol(store, "b", access.Rules{}, portrait("b")); !errors.Is(err, ErrReadOnly) {
				t.Errorf("adding gave %v", err)
			}
			if !store.Model().Equal(source.Model()) || !s.stored().Equal(source.Model()) {
				t.Errorf("the model became %v", store.Model().Names())
			}
			origin.add(source, "c")
			s.watch(store)("the file's new content", named("a", "c"))

			check.OK(t, os.WriteFile(s.Model, []byte("facegate"), 0o600))
			if err := store.Reload(t.Context()); !errors.Is(err, models.ErrDamaged) || !named("a", "c")(store.Model()) {
				t.Errorf("a bad reload gave %v, and left %v", err, store.Model().Names())
			}
		})
	}
}

func TestAMovedGalleryIsStillFollowed(t *testing.T) {
	s := newSite(t)
	s.add(s.open(), "a")
	moved := filepath.Join(t.TempDir(), "restored")
	check.OK(t, os.CopyFS(moved, os.DirFS(s.Gallery)))
	s.Gallery = moved
	s.put("b/1.jpg", portrait("b").Data)
	if store := s.open(); store.ReadOnly() != nil || !named("a", "b")(s.stored()) {
		t.Errorf("got %v, %v", s.stored().Names(), store.ReadOnly())
	}
}

func TestUnusableModelsAreRefusedAndKept(t *testing.T) {
	good := models.Model{Method: models.LSGM, Fingerprint: "old", People: []models.Person{{ID: "x"}}}
	other := good
	other.Method = "src"
	for want, content := range map[string][]byte{
		"another release":         good.Encode(),
		"no calibrated threshold": other.Encode(),
		"cut off":                 good.Encode()[:40],
		"not a facegate model":    []byte("a user's file"),
	} {
		s := newSite(t)
		s.put("a/1.jpg", portrait("a").Data)
		s.Model = filepath.Join(t.TempDir(), "model")
		check.OK(t, os.WriteFile(s.Model, content, 0o600))
		if _, err := s.tryOpen(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if after, err := os.ReadFile(s.Model); err != nil || !bytes.Equal(after, content) {
			t.Errorf("%s: the file was changed (%v)", want, err)
		}
	}
}

func TestADamagedModelBesideItsGalleryIsRebuilt(t *testing.T) {
	s := newSite(t)
	s.add(s.open(), "a")
	check.OK(t, os.Truncate(s.Model, 100))
	s.open()
	if !named("a")(s.stored()) {
		t.Errorf("got %v", s.stored().Names())
	}
}

func TestARemovalHoldsThoughTheModelCannotBeSaved(t *testing.T) {
	s := newSite(t)
	s.Model = filepath.Join(t.TempDir(), "disk", "model")
	store := s.open()
	id := s.add(store, "a")
	check.OK(t, os.RemoveAll(filepath.Dir(s.Model)))
	if err := store.Remove(t.Context(), id); !errors.Is(err, errUnsaved) || len(store.People()) != 0 {
		t.Errorf("got %v, and %v are left", err, store.Model().Names())
	}
}

func TestARemovalHoldsThoughTheDetectorFails(t *testing.T) {
	s := newSite(t)
	store := s.open()
	s.add(store, "a")
	store.engine.Load().openFinder = func(bool) (finder, error) { return nil, os.ErrInvalid }
	check.OK(t, os.RemoveAll(filepath.Join(s.Gallery, "a")))
	s.put("b/1.jpg", portrait("b").Data)
	s.watch(store)("the removal and a warning", func(m *models.Model) bool {
		return named("b")(m) && errors.Is(store.Health().Warning, os.ErrInvalid)
	})
}

func TestAModelFromAnotherDoorIsUsedAloneOnceTheGalleryIsElsewhere(t *testing.T) {
	s := newSite(t)
	s.add(s.open(), "a")
	check.OK(t, errors.Join(os.Rename(s.Gallery, s.Gallery+".other-door"), os.Mkdir(s.Gallery, 0o700)))
	if fault := s.open().Fault(); fault == nil || !strings.Contains(fault.Error(), "set `gallery` to another") {
		t.Errorf("the fault is %v", fault)
	}
	s.Gallery = t.TempDir()
	if store := s.open(); store.Fault() != nil || store.People()[0].Rules.Disabled {
		t.Errorf("the fault is %v, and the person %+v", store.Fault(), store.People()[0].Rules)
	}
}

func TestLimitsInAModelWithoutLastSavesOutlastAMissingFile(t *testing.T) {
	s := newSite(t)
	check.Value(s.enrol(s.open(), "a", access.Rules{Disabled: true}, portrait("a")))
	model := s.stored()
	model.People[0].LastSave = nil // as the first release stored it
	check.OK(t, errors.Join(model.Save(s.Model), os.Remove(filepath.Join(s.Gallery, "a", gallery.PersonFile))))
	s.settle = settleTimes{quiet: time.Hour}
	if person := s.open().People()[0]; !person.Rules.Disabled {
		t.Errorf("got %+v", person.Rules)
	}
}
