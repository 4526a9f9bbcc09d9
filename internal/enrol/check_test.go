package enrol

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
	"facegate/models"
)

func (s *site) expectInUse(store *Store, want ...string) {
	s.t.Helper()
	var got []string
	for _, person := range store.People() {
		for _, photo := range person.Photos {
			got = append(got, filepath.Join(person.Folder, photo.File.Name))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Error(diff)
	}
}

func (s *site) drop(folder string, pictures ...string) {
	for _, of := range pictures {
		s.put(filepath.Join(folder, portrait(of).Name), portrait(of).Data)
	}
}

func TestSomebodyElsesPhotosDroppedIntoAFolderAreHeldUntilConfirmed(t *testing.T) {
	s := newSite(t)
	s.drop("Ann", "ann@1")
	store := s.open()
	id := store.People()[0].ID
	s.drop("Ann", "ann@2", "bob@1", "bob@2", "bob@3")
	s.reload(store)
	s.expectInUse(store, "Ann/ann@1.jpg", "Ann/ann@2.jpg")
	if held := store.Health().Held; held != 3 {
		t.Errorf("%d are held", held)
	}

	// Neither new templates nor the loss of what they were compared with releases them.
	s.engine.fingerprint = "next release"
	check.OK(t, os.Remove(filepath.Join(s.Gallery, "Ann", "ann@1.jpg")))
	check.OK(t, os.Remove(filepath.Join(s.Gallery, "Ann", "ann@2.jpg")))
	store = s.open()
	s.expectInUse(store)

	check.OK(t, store.ConfirmPhoto(t.Context(), id, "bob@2.jpg"))
	s.expectInUse(store, "Ann/bob@2.jpg")
}

func TestWithoutAModelThePersonIsWhoeverArrivedFirst(t *testing.T) {
	s := newSite(t)
	s.drop("Ann", "ann@1", "bob@1", "bob@2", "cy@1")
	s.drop("Dee", "a stranger@1", "dee@1", "dee@2")
	yesterday := time.Now().AddDate(0, 0, -1)
	check.OK(t, os.Chtimes(filepath.Join(s.Gallery, "Ann", "ann@1.jpg"), yesterday, yesterday))
	store := s.open()
	check.OK(t, store.ConfirmPhoto(t.Context(), store.People()[0].ID, "cy@1.jpg"))
	check.OK(t, os.Remove(filepath.Join(s.Gallery, "Ann", "bob@2.jpg")))
	check.OK(t, os.Remove(s.Model))
	s.expectInUse(s.open(), "Ann/ann@1.jpg", "Ann/cy@1.jpg", "Dee/dee@1.jpg", "Dee/dee@2.jpg")
}

func TestAFaceUnderASecondNameIsHeld(t *testing.T) {
	s := newSite(t)
	store := s.open()
	id := check.Value(s.enrol(store, "Ann", access.Rules{Disabled: true}, portrait("ann@1")))
	s.drop("Ann copy", "ann@2")
	s.reload(store)
	batch := s.prepare(store, models.Person{Name: "Twin"}, portrait("ann@3"))
	if !batch.Results[0].Photo.Held || batch.Usable() != 0 {
		t.Errorf("got %q", batch.Results[0].Photo.Reason)
	}
	batch.Confirm()
	check.Value(store.Add(t.Context(), Newcomer{Name: "Twin"}, batch))
	check.OK(t, store.Remove(t.Context(), id))
	s.expectInUse(store, "Twin/ann@3.pgm")
}

func TestAFolderRenamedByHandIsNotASecondName(t *testing.T) {
	s := newSite(t)
	s.drop("Ann", "ann@1")
	store := s.open()
	check.OK(t, os.Rename(filepath.Join(s.Gallery, "Ann"), filepath.Join(s.Gallery, "Anne")))
	s.reload(store)
	s.expectInUse(store, "Anne/ann@1.jpg")
}
