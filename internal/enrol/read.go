package enrol

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/people/gallery"
	"facegate/internal/progress"
	"facegate/models"
)

// A job is one picture to read, from path or else from data, and its outcome.
type job struct {
	path string
	data []byte

	done  bool
	photo models.Photo
	crop  face.Crop // kept only where there is no template
}

// A budget bounds one round of reading.
type budget struct {
	workers int
	// exhausted, unless nil, ends the round early. Each worker still reads one picture.
	exhausted func() bool
	bar       bool
}

func (e engine) read(ctx context.Context, jobs []*job, p budget) error {
	var bar *progress.Bar
	if p.bar {
		bar = progress.New("Reading photos", len(jobs))
		defer bar.Close()
	}
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(p.workers, len(jobs)) {
		group.Go(func() error {
			w := worker{engine: e}
			defer w.close()
			for i := taken.Add(1) - 1; i < int64(len(jobs)); i = taken.Add(1) - 1 {
				if err := errors.Join(ctx.Err(), w.do(jobs[i])); err != nil {
					return err
				}
				bar.Add(1)
				// Files that cannot be opened come first in every round, and must not use it up.
				if w.finder != nil && p.exhausted != nil && p.exhausted() {
					break
				}
			}
			return nil
		})
	}
	return group.Wait()
}

type worker struct {
	engine engine
	finder finder // opened for the first picture that needs it
}

// do fails only if no picture at all can be read. One picture's fault becomes its Reason.
func (w *worker) do(j *job) (err error) {
	data := j.data
	if j.path != "" {
		if data, err = load(j.path); err != nil {
			// Correcting permissions changes neither size nor time, so without them the file is tried again.
			j.done, j.photo = true, models.Photo{File: gallery.File{Name: j.photo.File.Name}, Reason: err.Error()}
			return nil
		}
	}
	if w.finder == nil {
		if w.finder, err = w.engine.openFinder(w.engine.framing == models.Cropped); err != nil {
			return err
		}
	}
	j.done = true
	switch crop, err := w.finder.find(data); {
	case err != nil:
		j.photo.Reason = err.Error()
	case w.engine.template == nil:
		j.crop = crop
	default:
		j.photo.Template = w.engine.template(crop)
	}
	return nil
}

func (w *worker) close() {
	if w.finder != nil {
		w.finder.close()
	}
}

// load reads a gallery's file. Its errors leave the path out, as reports show it beside them.
func load(path string) ([]byte, error) {
	if !picture.IsPicture(filepath.Base(path)) {
		return nil, errors.New("not a picture file")
	}
	data, err := picture.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), path+": "))
	}
	return data, nil
}
