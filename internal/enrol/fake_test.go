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
	reads  *atomic.Int64
}

type fakeFinder struct{ reads *atomic.Int64 }

func (f fakeFinder) find(data []byte) (face.Crop, error) {
	f.reads.Add(1)
	if !bytes.HasPrefix(data, []byte("P5")) {
		return face.Crop{}, detect.ErrNoFace
	}
	return face.Crop{Image: &image.Gray{Pix: data}}, nil
}

func (fakeFinder) close() {}

func portrait(of string) Picture { return Picture{Name: of + ".jpg", Data: []byte("P5<" + of + ">")} }

func newSite(t testing.TB) *site { return siteIn(t, t.TempDir()) }

func siteIn(t testing.TB, dir string) *site {
	s := &site{Config: Config{Gallery: filepath.Join(dir, "gallery"), Model: filepath.Join(dir, "model")}, t: t,
		reads: new(atomic.Int64)}
	s.engine = engine{
		fingerprint: builtin.Fingerprint(),
		framing:     framedByYuNet,
		openFinder:  func(bool) (finder, error) { return fakeFinder{s.reads}, nil },
		template: func(crop face.Crop) []byte {
			return bytes.Repeat(crop.Image.Pix, recognize.TemplateSize)[:recognize.TemplateSize:recognize.TemplateSize]
		},
	}
	return s
}

func (s *site) open() *Store {
	s.t.Helper()
	store, err := open(s.t.Context(), s.Config, s.engine)
	check.OK(s.t, err)
	return store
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
	person, _, err := store.Add(s.t.Context(), name, access.Rules{}, portrait(name))
	check.OK(s.t, err)
	return person.ID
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
