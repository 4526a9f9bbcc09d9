package enrol

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/testkit/check"
	"facegate/models"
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
	check.OK(t, os.Rename(s.Gallery, s.Gallery+".old"))
	check.OK(t, os.Mkdir(s.Gallery, 0o700))
	await("a gallery replaced by an empty one", named())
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

func TestARevocationDoesNotWaitForAnImport(t *testing.T) {
	s := newSite(t)
	store := s.open()
	s.add(store, "revoked")
	for i := range 5 {
		s.put(fmt.Sprintf("imported/%d.jpg", i), portrait(fmt.Sprint(i)).Data)
	}
	s.put("imported/00 notes.txt", nil)
	check.OK(t, os.RemoveAll(filepath.Join(s.Gallery, "revoked")))
	check.OK(t, store.sync(t.Context(), syncOptions{budget: budget{workers: 1, exhausted: func() bool {
		return true
	}}}))
	if model := store.Model(); !named("imported")(model) || model.PhotoCount() != 1 {
		t.Errorf("after one round: %v with %d photos", model.Names(), model.PhotoCount())
	}
	s.watch(store)("the rest", func(m *models.Model) bool { return m.PhotoCount() == 5 })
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
			if _, _, err := store.Add(t.Context(), "b", access.Rules{}, portrait("b")); !errors.Is(err, ErrReadOnly) {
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
		if _, err := open(t.Context(), s.Config, s.engine); err == nil || !strings.Contains(err.Error(), want) {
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
	store.engine.openFinder = func(bool) (finder, error) { return nil, os.ErrInvalid }
	check.OK(t, os.RemoveAll(filepath.Join(s.Gallery, "a")))
	s.put("b/1.jpg", portrait("b").Data)
	if err := store.Reload(t.Context()); !errors.Is(err, os.ErrInvalid) || !named("b")(store.Model()) {
		t.Errorf("got %v, and %v are left", err, store.Model().Names())
	}
}
