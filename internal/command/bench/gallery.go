package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"

	"gocv.io/x/gocv"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/command/identify"
	"facegate/internal/face"
	"facegate/models"
	"facegate/models/builtin"
	"facegate/recognize"
	"facegate/recognize/descriptor"
)

const (
	photosEach = 5
	maxFaces   = 250 // read from a folder, or drawn
)

// A sample is a picture's dominant face.
type sample struct {
	folder string
	crop   face.Crop
}

// findSamples finds the faces in the first pictures under path, or in drawn ones if path is empty.
func findSamples(ctx context.Context, detector *detect.Detector, path string, seed uint64) ([]sample, error) {
	const drawn = 25
	names := make([]string, drawn)
	open := func(i int) (gocv.Mat, error) { return drawnVisitor(seed + uint64(i)), nil }
	if path != "" {
		var err error
		if names, err = identify.Pictures([]string{path}); err != nil {
			return nil, err
		}
		open = func(i int) (gocv.Mat, error) { return picture.Read(names[i]) }
	}
	var found []sample
	for i := 0; i < min(len(names), maxFaces) && ctx.Err() == nil; i++ {
		img, err := open(i)
		if err != nil {
			return nil, err
		}
		faces, err := detector.Find(img)
		bounds := picture.Bounds(img)
		img.Close()
		if err != nil {
			return nil, err
		}
		if f, err := detect.Dominant(faces, bounds); err == nil {
			found = append(found, sample{folder: filepath.Dir(names[i]), crop: f.Crop})
		}
	}
	if len(found) == 0 && ctx.Err() == nil {
		return nil, fmt.Errorf("%w in %q", detect.ErrNoFace, path)
	}
	return found, ctx.Err()
}

// enrol gives the templates of each folder's faces.
func enrol(faces []sample) [][]recognize.Template {
	var people [][]recognize.Template
	for i, f := range faces {
		if i == 0 || f.folder != faces[i-1].folder || len(people[len(people)-1]) == photosEach {
			people = append(people, nil)
		}
		people[len(people)-1] = append(people[len(people)-1], builtin.Params().Template(f.crop))
	}
	return people
}

// syntheticModel has count people. Those beyond the real ones reuse their gradient maps,
// with random embeddings.
func syntheticModel(enrolled [][]recognize.Template, count int) *models.Model {
	rng := rand.New(rand.NewPCG(1, 1))
	model := &models.Model{Method: models.LSGM, Fingerprint: builtin.Fingerprint()}
	model.People = make([]models.Person, count)
	for i := range model.People {
		person := &model.People[i]
		source := enrolled[i%len(enrolled)]
		person.ID = strconv.Itoa(i)
		person.Name = "Person " + person.ID
		var direction descriptor.Vector
		for j := range direction {
			direction[j] = float32(rng.NormFloat64())
		}
		for j := range photosEach {
			template := source[j%len(source)]
			if i >= len(enrolled) {
				own := recognize.NewEmbedding(&direction)
				*template.Embedding() = recognize.MeanEmbedding(own, own, *template.Embedding())
			}
			person.Photos = append(person.Photos, models.Photo{Template: template[:]})
		}
	}
	return model
}
