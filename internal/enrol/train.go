package enrol

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/people/gallery"
	"facegate/internal/progress"
	"facegate/models"
	"facegate/recognize/baseline"
)

// Options say how to train.
type Options struct {
	Method  string // models.LSGM or one of baseline.Names
	Cropped bool   // each picture is a face already
	Models  string // the folder of third-party models; empty for the default folders
}

// Methods lists what Options.Method may be, the default first.
func Methods() []string { return append([]string{models.LSGM}, baseline.Names...) }

// Train compiles the gallery in dir, which it only reads. It returns notes even with an error.
// A gallery with no files gives a model that knows nobody; one with no usable photo is an error.
func Train(ctx context.Context, dir string, options Options) (*models.Model, []Note, error) {
	if !slices.Contains(Methods(), options.Method) {
		return nil, nil, fmt.Errorf("there is no method %q: choose from %s", options.Method,
			strings.Join(Methods(), ", "))
	}
	found := scanGallery(new(gallery.Scanner), dir)
	if found.err != nil {
		return nil, nil, found.err
	}
	e, err := newEngine(options.Models)
	if err != nil {
		return nil, nil, err
	}
	if options.Cropped {
		e.framing = models.Cropped
	}
	if options.Method != models.LSGM {
		e.fingerprint = ""
		e.template = nil
	}
	for i := range found.People {
		if found.People[i].Problem != "" {
			found.People[i].Content = nil // it is no whole save
		}
	}
	var cache templateCache
	jobs := cache.update(found, e, false)
	if err := e.read(ctx, jobs, fullBudget()); err != nil {
		return nil, nil, err
	}
	cache.addRead(jobs)
	model := cache.assemble(found, e)
	notes := notesOf(model)
	for _, name := range found.Loose {
		if picture.IsPicture(name) {
			notes = append(notes, Note{Kind: Skipped, Path: name, Reason: "not in a person's folder"})
		}
	}
	if model.PhotoCount() == 0 && slices.ContainsFunc(notes, func(n Note) bool { return n.Kind == Skipped }) {
		return nil, notes, errors.New("no photo can be used: " +
			"a gallery is one folder per person, each with photos of their face")
	}
	if options.Method != models.LSGM {
		model.Method = options.Method
		if model.State, err = learn(ctx, model, cropsOf(model, jobs)); err != nil {
			return nil, notes, err
		}
	}
	return model, append(notes, e.review(model)...), nil
}

// cropsOf returns each person's faces.
func cropsOf(model *models.Model, jobs []job) [][]face.Crop {
	byID := map[string][]face.Crop{}
	for _, j := range jobs {
		if j.photo.Reason == "" {
			byID[j.person] = append(byID[j.person], j.crop)
		}
	}
	crops := make([][]face.Crop, len(model.People))
	for i, person := range model.People {
		crops[i] = byID[person.ID]
	}
	return crops
}

// learn trains a published method. That cannot be interrupted, so it is abandoned when ctx ends.
func learn(ctx context.Context, model *models.Model, crops [][]face.Crop) ([]byte, error) {
	bar := progress.New("Training "+model.Method, model.PhotoCount())
	defer bar.Close()
	var classifier baseline.Classifier
	done := make(chan error, 1)
	go func() {
		var err error
		classifier, err = baseline.Train(model.Method, crops, func() { bar.Add(1) })
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return baseline.Encode(classifier), nil
	}
}
