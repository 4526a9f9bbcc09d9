package enrol

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/progress"
	"facegate/models"
)

// A job is one picture to read, from path or else from data, and its outcome.
type job struct {
	person  string
	path    string
	data    []byte
	cropped bool

	engine *engine // that read it; nil until then
	photo  models.Photo
	turn   int       // degrees clockwise that make the picture upright
	crop   face.Crop // kept only where there is no template
	failed bool      // the file could not be opened
}

// A budget bounds one round of reading.
type budget struct {
	workers int
	time    time.Duration // 0 for no limit; each worker reads at least one picture
	bar     bool
}

// fullBudget reads everything. Each worker may hold a 48 MP picture, so there are few.
func fullBudget() budget { return budget{workers: min(runtime.GOMAXPROCS(0), 4), bar: true} }

// backgroundBudget leaves cores to the cameras.
func backgroundBudget(limit time.Duration) budget {
	return budget{workers: min(max(runtime.GOMAXPROCS(0)/2, 1), 2), time: limit}
}

// readPhotos reads new photos without any lock, and then adds them to the cache for the next sync.
func (s *Store) readPhotos(ctx context.Context, b budget) error {
	jobs := slices.Clone(s.current.Load().unread)
	err := s.engine.Load().read(ctx, jobs, b)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("new photos cannot be read: %w", err)
		s.readFailure.Store(&err)
	} else {
		s.readFailure.Store(nil)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.cache.addRead(jobs)
	return err
}

func (e *engine) read(ctx context.Context, jobs []job, b budget) error {
	var bar *progress.Bar
	if b.bar {
		bar = progress.New("Reading photos", len(jobs))
		defer bar.Close()
	}
	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(b.workers, len(jobs)) {
		group.Go(func() error {
			r := Reader{engine: e}
			defer r.Close()
			for i := taken.Add(1) - 1; i < int64(len(jobs)); i = taken.Add(1) - 1 {
				if err := errors.Join(ctx.Err(), r.do(&jobs[i])); err != nil {
					return err
				}
				bar.Add(1)
				if b.time > 0 && time.Since(start) > b.time {
					break
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// A Reader turns pictures into templates. It is not for concurrent use.
type Reader struct {
	engine  *engine
	finder  finder // opened for the first picture that needs it
	lenient bool   // a face that is unfit to enrol gets templates too
}

// NewReader returns a Reader that stores nothing, for comparing faces.
func (s *Store) NewReader() *Reader { return &Reader{engine: s.engine.Load(), lenient: true} }

// Read returns the templates of the face in a picture, if there is one, and any Reason not to enrol it.
func (r *Reader) Read(data []byte) (models.Photo, error) {
	j := job{data: data}
	err := r.do(&j)
	return j.photo, err
}

// Close frees the detector.
func (r *Reader) Close() {
	if r.finder != nil {
		r.finder.close()
	}
}

// do fails only if no picture at all can be read. One picture's fault becomes its Reason.
func (r *Reader) do(j *job) (err error) {
	data := j.data
	if j.path != "" {
		if data, err = readFile(j.path); err != nil {
			j.engine = r.engine
			j.failed = true
			j.photo.Reason = err.Error()
			return nil
		}
	}
	if r.finder == nil {
		if r.finder, err = r.engine.openFinder(j.cropped); err != nil {
			return err
		}
	}
	j.engine = r.engine
	crop, turn, err := r.finder.find(data)
	j.turn = turn
	if err != nil {
		j.photo.Reason = err.Error()
	}
	switch {
	case err != nil && (!r.lenient || crop.Image == nil):
	case r.engine.template == nil:
		j.crop = crop
	default:
		j.photo.Template, j.photo.VerifierTemplate = r.engine.template(crop)
	}
	return nil
}

// readFile leaves the path out of its errors, as reports show it beside them.
func readFile(path string) ([]byte, error) {
	data, err := picture.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), path+": "))
	}
	return data, nil
}
