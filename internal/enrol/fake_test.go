package enrol

import (
	"bytes"
	"context"
	"image"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/detect"
	"facegate/internal/face"
	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models"
	"facegate/models/builtin"
	"facegate/recognize"
)

// A site is a gallery and a model in a temporary folder, with an engine that needs no real faces:
// the template of a picture is its content, repeated.
type site struct {
	Config
	t      testing.TB
	engine engine
	settle settleTimes
	reads  atomic.Int64
	ahead  atomic.Int64 // how far the store's clock is ahead of the real one
}

type fakeFinder struct{ reads *atomic.Int64 }

func (f fakeFinder) find(data []byte) (face.Crop, int, error) {
	f.reads.Add(1)
	if !bytes.HasPrefix(data, []byte("P5")) {
		return face.Crop{}, 0, detect.ErrNoFace
	}
	return face.Crop{Image: &image.Gray{Pix: data}}, 0, nil
}

func (fakeFinder) close() {}

// portrait is a picture of the face named before an @. Without one, it fits anybody and is like nobody else.
func portrait(of string) Picture { return Picture{Name: of + ".jpg", Data: []byte("P5<" + of + ">")} }

func faceIn(photo models.Photo) string {
	name, _, found := bytes.Cut(photo.Template, []byte("@"))
	if !found {
		return ""
	}
	return string(name)
}

func compareFakes(photo models.Photo, others ...models.Photo) recognize.Likeness {
	if slices.ContainsFunc(others, func(other models.Photo) bool { return faceIn(other) == faceIn(photo) }) {
		return recognize.Likeness{Verdict: recognize.Same}
	}
	return recognize.Likeness{Verdict: recognize.Different}
}

func indexFakes(model *models.Model) nearestFunc {
	return func(photo models.Photo) (int, recognize.Likeness) {
		return slices.IndexFunc(model.People, func(person models.Person) bool {
			return faceIn(photo) != "" && compareFakes(photo, person.Photos...).Verdict == recognize.Same
		}), recognize.Likeness{Verdict: recognize.Same}
	}
}

func newSite(t testing.TB) *site { return siteIn(t, t.TempDir()) }

func siteIn(t testing.TB, dir string) *site {
	s := &site{Config: Config{Gallery: filepath.Join(dir, "gallery"), Model: filepath.Join(dir, "model")}, t: t}
	s.engine = engine{
		fingerprint: builtin.Fingerprint(),
		framing:     framedByYuNet,
		openFinder:  func(bool) (finder, error) { return fakeFinder{reads: &s.reads}, nil },
		template: func(crop face.Crop) (template, verifier []byte) {
			size := recognize.TemplateSize
			return bytes.Repeat(crop.Image.Pix, size/len(crop.Image.Pix)+1)[:size:size], nil
		},
		compare:    compareFakes,
		index:      indexFakes,
		forStorage: func(data []byte, _ int) ([]byte, error) { return data, nil },
	}
	return s
}

func (s *site) tryOpen() (*Store, error) {
	return open(s.t.Context(), s.Config, options{
		openEngine: func() (*engine, error) { return new(s.engine), nil },
		now:        func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) },
		settle:     s.settle,
	})
}

// open does not wait for folders to settle.
func (s *site) open() *Store {
	s.t.Helper()
	store, err := s.tryOpen()
	check.OK(s.t, err)
	s.reload(store)
	return store
}

// reload does what Watch would, and ignores faults.
func (s *site) reload(store *Store) {
	s.t.Helper()
	_ = store.Reload(s.t.Context())
	check.OK(s.t, store.readPhotos(s.t.Context(), fullBudget()))
	_ = store.sync(s.t.Context(), syncOptions{})
}

func (s *site) prepare(store *Store, person models.Person, pictures ...Picture) *Batch {
	return check.Value(store.Prepare(s.t.Context(), func(models.Person) bool {
		return false
	}, Upload{Person: person, Pictures: pictures}))[0]
}

func (s *site) enrol(store *Store, name string, rules access.Rules, pictures ...Picture) (string, error) {
	return store.Add(s.t.Context(), Newcomer{Name: name, Rules: rules},
		s.prepare(store, models.Person{Name: name}, pictures...))
}

func (s *site) addPhotos(store *Store, id string, pictures ...Picture) error {
	person, _ := store.Model().Person(id)
	return store.AddPhotos(s.t.Context(), id, s.prepare(store, person, pictures...))
}

func (s *site) rename(store *Store, id, name string) error {
	return store.Change(s.t.Context(), id, func(old *string, _ *access.Rules) error {
		*old = name
		return nil
	})
}

func (s *site) changeRules(store *Store, id string, change func(*access.Rules)) error {
	return store.Change(s.t.Context(), id, func(_ *string, rules *access.Rules) error {
		change(rules)
		return nil
	})
}

// put writes a file into the gallery by hand.
func (s *site) put(path string, content []byte) {
	s.t.Helper()
	path = filepath.Join(s.Gallery, path)
	check.OK(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check.OK(s.t, os.WriteFile(path, content, 0o600))
}

func (s *site) add(store *Store, name string) string {
	s.t.Helper()
	id, err := s.enrol(store, name, access.Rules{}, portrait(name))
	check.OK(s.t, err)
	return id
}

func (s *site) stored() *models.Model {
	s.t.Helper()
	model, err := models.Load(s.Model)
	check.OK(s.t, err)
	return model
}

// watch runs Watch until the test ends, and returns a way to wait for the model that it delivers.
func (s *site) watch(store *Store) (await func(what string, done func(*models.Model) bool)) {
	var latest atomic.Pointer[models.Model]
	latest.Store(store.Model())
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { store.Watch(ctx, latest.Store) })
	s.t.Cleanup(func() {
		stop()
		running.Wait()
	})
	return func(what string, done func(*models.Model) bool) {
		s.t.Helper()
		fixture.Eventually(s.t, what, func() bool { return done(latest.Load()) })
	}
}

func named(names ...string) func(*models.Model) bool {
	return func(model *models.Model) bool { return slices.Equal(model.Names(), names) }
}
