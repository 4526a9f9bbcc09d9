package enrol

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/testkit/check"
	"facegate/models"
)

func TestAPersonFromEnrolmentToRemoval(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	store := s.open()
	s.add(store, "bystander")
	guest := access.Rules{ValidUntil: "2027-03-31"}
	wall := Picture{Name: "wall.jpg", Data: []byte("wall")}
	batch := s.prepare(store, models.Person{}, portrait("one"), wall, portrait("one"))
	id := check.Value(store.Add(ctx, Newcomer{Name: " a/b ", Rules: guest}, batch))
	var outcomes []string
	for _, result := range batch.Results {
		outcomes = append(outcomes, result.Photo.File.Name+result.Photo.Reason)
	}
	person, _ := store.Model().Person(id)
	diff := cmp.Diff([]string{"one.pgm", "no face found", "this photo is enrolled already"}, outcomes)
	if diff != "" || person.Name != "a/b" || !person.Rules.Equal(guest) {
		t.Fatalf("got %+v\n%s", person, diff)
	}
	check.OK(t, s.addPhotos(store, id, portrait("two"), portrait("three")))
	check.OK(t, store.RemovePhoto(ctx, id, "three.pgm"))
	check.OK(t, s.rename(store, id, "李明"))
	check.OK(t, s.changeRules(store, id, func(r *access.Rules) { r.Disabled = true }))

	person, _ = s.stored().Person(id)
	if person.Name != "李明" || len(person.Photos) != 2 ||
		!person.Rules.Equal(access.Rules{Disabled: true, ValidUntil: "2027-03-31"}) {
		t.Errorf("the model file holds %+v", person)
	}
	if data, err := store.Photo(id, "two.pgm"); err != nil || !bytes.Equal(data, portrait("two").Data) {
		t.Errorf("the photo is %q, %v", data, err)
	}
	s.open()
	if s.reads.Load() != 6 {
		t.Errorf("6 pictures were given, and %d read", s.reads.Load())
	}

	// What a crash during an earlier save would have left.
	check.OK(t, os.WriteFile(filepath.Join(filepath.Dir(s.Model), ".model1234567890"), s.stored().Encode(), 0o600))
	check.OK(t, store.Remove(ctx, id))
	check.OK(t, filepath.WalkDir(filepath.Dir(s.Model), func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("<one>")) ||
			bytes.Contains(content, []byte(id)) {
			t.Errorf("%s still holds the removed person", path)
		}
		return err
	}))
	if !named("bystander")(store.Model()) {
		t.Errorf("left: %v", store.Model().Names())
	}
}

func TestRefusedChangesChangeNothing(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	s.put("broken/"+gallery.PersonFile, []byte("valid_until: soon"))
	store := s.open()
	broken, a, b := store.People()[0].ID, s.add(store, "a"), s.add(store, "b")
	before := store.Model()
	add := func(name string, pictures ...Picture) error {
		_, err := s.enrol(store, name, access.Rules{}, pictures...)
		return err
	}
	photo := func(file string) error {
		_, err := store.Photo(a, file)
		return err
	}
	for i, c := range [][2]error{
		{add("a", portrait("other")), ErrNameTaken},
		{add("\n", portrait("c")), ErrInvalid},
		{s.rename(store, b, " "), ErrInvalid},
		{s.rename(store, broken, "c"), ErrProblem},
		{store.SetRules(ctx, broken, access.Rules{}), ErrProblem},
		{store.SetRules(ctx, a, access.Rules{Hours: []string{"never"}}), ErrInvalid},
		{store.Remove(ctx, ".."), ErrNotFound},
		{store.RemovePhoto(ctx, a, "../b/b.pgm"), ErrNotFound},
		{store.RemovePhoto(ctx, a, gallery.PersonFile), ErrNotFound},
		{photo("../b/b.pgm"), ErrNotFound},
		{photo(gallery.PersonFile), ErrNotFound},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
	if store.Model() != before {
		t.Errorf("the model became %+v", store.Model())
	}
}

func TestConcurrentChangesAreAllKept(t *testing.T) {
	const writers = 8
	s := newSite(t)
	stores := []*Store{s.open(), s.open(), s.open()}
	shared := s.add(stores[0], "shared")
	var running sync.WaitGroup
	for i := range writers {
		running.Go(func() {
			store, name := stores[i%len(stores)], fmt.Sprint("writer", i)
			_, added := s.enrol(store, name, access.Rules{}, portrait(name))
			photographed := s.addPhotos(store, shared,
				Picture{Name: "same name.jpg", Data: portrait(name).Data})
			ruled := s.changeRules(store, shared, func(r *access.Rules) { r.Doors = append(r.Doors, name) })
			if err := errors.Join(added, photographed, ruled); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	model := s.stored()
	if person, _ := model.Person(shared); len(model.People) != writers+1 || len(person.Photos) != writers+1 ||
		len(person.Rules.Doors) != writers {
		t.Errorf("%d people; the shared one has %d photos and the doors %v", len(model.People), len(person.Photos),
			person.Rules.Doors)
	}
}

const crashFolder = "FACEGATE_TEST_CRASH_FOLDER"

// editUntilKilled enrols and renames people, and prints the id of each once it is enrolled.
func editUntilKilled(t *testing.T, dir string) {
	s := siteIn(t, dir)
	store := s.open()
	for i := range 1000 {
		name := fmt.Sprint(os.Getpid(), "-", i)
		id, err := s.enrol(store, name, access.Rules{Doors: []string{"front"}}, portrait(name),
			portrait(name+"b"))
		check.OK(t, err)
		fmt.Println(id)
		check.OK(t, s.rename(store, id, name+" renamed"))
	}
}

func TestAKillAtAnyMomentLosesNothing(t *testing.T) {
	if dir := os.Getenv(crashFolder); dir != "" {
		editUntilKilled(t, dir)
		return
	}
	s := newSite(t)
	var promised []string
	for round := range 4 {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), crashFolder+"="+filepath.Dir(s.Model))
		output, err := child.StdoutPipe()
		check.OK(t, errors.Join(err, child.Start()))
		// The child runs on between a line and the signal, so the kill falls anywhere in an edit.
		for lines, n := bufio.NewScanner(output), 0; lines.Scan(); n++ {
			promised = append(promised, lines.Text())
			if n == round {
				check.OK(t, child.Process.Kill())
			}
		}
		_ = child.Wait()

		s.stored()
		model := s.open().Model()
		for _, id := range promised {
			if _, kept := model.Person(id); !kept {
				t.Fatalf("%q is lost", id)
			}
		}
		for _, person := range model.People {
			if len(person.Photos) != 2 || len(person.Rules.Doors) != 1 || person.Problem != "" {
				t.Fatalf("half a person: %+v", person)
			}
		}
		entries, err := os.ReadDir(s.Gallery)
		check.OK(t, err)
		if len(entries) != len(model.People) || strings.HasPrefix(entries[0].Name(), ".") {
			t.Fatalf("left behind: %v", entries)
		}
	}
}
