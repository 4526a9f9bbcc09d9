package enrol

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models"
	"facegate/models/builtin"
)

// realPhoto is one of the Georgia Tech pictures.
func realPhoto(t testing.TB, person, number int) Picture {
	path := fixture.Data(t, "data", "gt_db", fmt.Sprintf("s%02d", person), fmt.Sprintf("%02d.jpg", number))
	data, err := os.ReadFile(path)
	check.OK(t, err)
	return Picture{Name: filepath.Base(path), Data: data}
}

func (s *site) putPerson(folder string, person int, numbers ...int) {
	for _, number := range numbers {
		photo := realPhoto(s.t, person, number)
		s.put(filepath.Join(folder, photo.Name), photo.Data)
	}
}

func (s *site) train(method string) (*models.Model, []Note, error) {
	return Train(s.t.Context(), s.Gallery, Options{Method: method, Models: fixture.Data(s.t, "models")})
}

func (s *site) files() (paths []string) {
	check.OK(s.t, filepath.WalkDir(s.Gallery, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

func TestTrainNamesWhatIsWrongAndLeavesTheGalleryAlone(t *testing.T) {
	s := newSite(t)
	s.putPerson("a", 1, 1, 2, 3)
	s.putPerson("a again", 1, 4, 5, 6)
	s.putPerson("b", 2, 1, 2, 3)
	s.putPerson("c", 3, 1, 2, 3)
	s.put("c/mixed up.JPG", realPhoto(t, 2, 4).Data)
	s.put("c/cut.jpg", realPhoto(t, 3, 4).Data[:2000])
	s.put("c/phone.jpg", []byte("\x00\x00\x00\x18ftypheic"))
	s.put("c/wall.pgm", append([]byte("P5 200 200 255\n"), make([]byte, 200*200)...))
	s.put("c/.DS_Store", nil)
	s.put("d/notes.txt", nil)
	s.put("d/"+gallery.PersonFile, []byte("disabeld: true"))
	s.put("loose.jpg", realPhoto(t, 4, 1).Data)
	before := s.files()

	model, notes, err := s.train(models.LSGM)
	check.OK(t, err)
	if !named("a", "a again", "b", "c", "d")(model) || model.PhotoCount() != 12 || model.Check() != nil {
		t.Errorf("got %v with %d photos", model.Names(), model.PhotoCount())
	}
	want := []string{
		"skipped c/cut.jpg: damaged or cut-off JPEG", `check c/mixed up.JPG: seems not to be "c"`,
		"skipped c/phone.jpg: ", "skipped c/wall.pgm: no face", "skipped d/notes.txt: not a picture",
		"disabled d: ", "skipped loose.jpg: not in a person's folder", "check d: no usable photo",
		`check a: "a" and "a again" seem to be the same person`,
	}
	if !slices.EqualFunc(notes, want, func(note Note, start string) bool {
		return strings.HasPrefix(note.String(), start)
	}) {
		t.Errorf("got %q\nwant %q", notes, want)
	}
	if diff := cmp.Diff(before, s.files()); diff != "" {
		t.Error(diff)
	}
}

func TestTrainTakesAnEmptyGalleryButNotAUselessOne(t *testing.T) {
	s := newSite(t)
	if _, _, err := s.train(models.LSGM); err == nil || !strings.Contains(err.Error(), s.Gallery) {
		t.Errorf("a missing gallery gave %v", err)
	}
	check.OK(t, os.Mkdir(s.Gallery, 0o700))
	if model, _, err := s.train(models.LSGM); err != nil || len(model.People) != 0 {
		t.Errorf("an empty gallery gave %v, %v", model, err)
	}
	if _, _, err := s.train("magic"); err == nil || !strings.Contains(err.Error(), "eigen-ns") {
		t.Errorf("an unknown method gave %v", err)
	}
	s.putPerson(".", 1, 1)
	if _, notes, err := s.train(models.LSGM); err == nil || len(notes) != 1 {
		t.Errorf("photos without folders gave %v, %v", notes, err)
	}
}

func TestAStoreAndTrainMakeTheSameModel(t *testing.T) {
	s := newSite(t)
	s.Models = fixture.Data(t, "models")
	s.putPerson("by hand", 1, 1)
	store, err := OpenStore(t.Context(), s.Config)
	check.OK(t, err)
	_, err = s.enrol(store, "uploaded", access.Rules{Hours: []string{"sat"}}, realPhoto(t, 2, 1))
	check.OK(t, err)
	if trained, _, err := s.train(models.LSGM); err != nil || !trained.Equal(s.stored()) {
		t.Errorf("they differ (%v)", err)
	}
}

// BenchmarkAddToAThousand is the time from another store's Add of five real photos until a
// daemon's store has a gallery that is ready to match them.
func BenchmarkAddToAThousand(b *testing.B) {
	s := newSite(b)
	s.Models = fixture.Data(b, "models")
	for i := range 1000 {
		s.put(fmt.Sprintf("%d/%s", i, gallery.PersonFile), fmt.Appendf(nil, "version: 1\nid: 'id%d'\n", i))
		for n := range 5 {
			s.put(fmt.Sprintf("%d/%d.jpg", i, n), portrait(fmt.Sprint(i, n)).Data)
		}
	}
	s.open()
	var photos []Picture
	for n := range 5 {
		photos = append(photos, realPhoto(b, 1, n+1))
	}
	open := func() *Store {
		store, err := OpenStore(b.Context(), s.Config)
		check.OK(b, err)
		return store
	}
	b.Run("open", func(b *testing.B) {
		defer fixture.ReportCPU(b)()
		for b.Loop() {
			open().Model().NewGallery(builtin.Params())
		}
	})
	await, added := s.watch(open()), 0
	b.Run("add", func(b *testing.B) {
		defer fixture.ReportCPU(b)()
		for b.Loop() {
			added++
			store := open()
			batch := s.prepare(store, models.Person{}, photos...)
			batch.Confirm()
			check.Value(store.Add(b.Context(), Newcomer{Name: fmt.Sprint("new ", added)}, batch))
			await("the new person", func(m *models.Model) bool {
				return len(m.People) == 1000+added && m.NewGallery(builtin.Params()) != nil
			})
		}
	})
}
