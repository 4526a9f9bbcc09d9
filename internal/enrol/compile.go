// Package enrol compiles a gallery into a model: once, with Train, or continually, with a Store.
package enrol

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"facegate/internal/face"
	"facegate/internal/people/gallery"
	"facegate/models"
)

// A templateCache holds what was made of photos before, so that only new and changed ones are read.
type templateCache map[photoKey]models.Photo

type photoKey struct {
	person string
	file   gallery.File
}

// A compilation is a model, and what else compiling it gave.
type compilation struct {
	model  *models.Model
	crops  [][]face.Crop // per person, where the engine makes no templates
	unread int           // photos that the budget left for another syncOptions
}

// cacheTemplates adds a model's photos, unless the engine would make other templates of them now.
func (e engine) cacheTemplates(cache templateCache, model *models.Model) {
	if !e.canReuse(model) {
		return
	}
	for _, person := range model.People {
		for _, photo := range person.Photos {
			cache[photoKey{person.ID, photo.File}] = photo
		}
		for _, photo := range person.Skipped {
			if photo.File.Modified != 0 {
				cache[photoKey{person.ID, photo.File}] = photo
			}
		}
	}
}

func (e engine) canReuse(model *models.Model) bool {
	return model != nil && model.Method == models.LSGM && model.Fingerprint == e.fingerprint &&
		model.Framing == e.framing
}

// compile returns a model even with an error. That one lacks the photos which it did not get to.
func (e engine) compile(
	ctx context.Context, source models.Source, people []gallery.Person, cache templateCache, p budget,
) (compilation, error) {
	jobs := make([][]job, len(people))
	var unknown []*job
	for i, person := range people {
		jobs[i] = make([]job, len(person.Files))
		for n, file := range person.Files {
			j := &jobs[i][n]
			j.photo, j.done = cache[photoKey{person: person.ID, file: file}]
			if !j.done {
				j.path = filepath.Join(source.Path, person.Folder, file.Name)
				j.photo.File = file
				unknown = append(unknown, j)
			}
		}
	}
	err := e.read(ctx, unknown, p)

	result := compilation{
		model: &models.Model{Method: models.LSGM, Fingerprint: e.fingerprint, Framing: e.framing, Source: source},
		crops: make([][]face.Crop, len(people)),
	}
	for i, person := range people {
		entry := models.Person{ID: person.ID, Name: person.Name, Folder: person.Folder, Rules: person.Rules,
			Problem: person.Problem}
		for _, j := range jobs[i] {
			switch {
			case !j.done:
				result.unread++
			case j.photo.Reason != "":
				entry.Skipped = append(entry.Skipped, j.photo)
			default:
				entry.Photos = append(entry.Photos, j.photo)
				if e.template == nil {
					result.crops[i] = append(result.crops[i], j.crop)
				}
			}
		}
		result.model.People = append(result.model.People, entry)
	}
	return result, err
}

func sourceOf(dir string) (models.Source, error) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return models.Source{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return models.Source{Path: path}, err
	}
	return models.Source{Path: path, Inode: info.Sys().(*syscall.Stat_t).Ino}, nil
}
