package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"

	"gocv.io/x/gocv"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/command/identify"
	"facegate/internal/face"
	"facegate/models"
	"facegate/models/builtin"
	"facegate/recognize"
	"facegate/recognize/verifier"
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
func enrol(params *recognize.Params, faces []sample) [][]recognize.Photo {
	var people [][]recognize.Photo
	for i, f := range faces {
		if i == 0 || f.folder != faces[i-1].folder || len(people[len(people)-1]) == photosEach {
			people = append(people, nil)
		}
		people[len(people)-1] = append(people[len(people)-1], params.Enrol(f.crop))
	}
	return people
}

// syntheticModel has count people. Each beyond the real ones is a real one with a random half of the
// embeddings' values negated. So their photos resemble each other as before, and nobody else's.
func syntheticModel(enrolled [][]recognize.Photo, count int) *models.Model {
	rng := rand.New(rand.NewPCG(1, 1))
	model := &models.Model{
		Method: models.LSGM, People: make([]models.Person, count),
		Fingerprint: builtin.Fingerprint(), VerifierFingerprint: builtin.VerifierFingerprint(),
	}
	for i := range model.People {
		person := &model.People[i]
		person.ID = strconv.Itoa(i)
		person.Name = "Person " + person.ID
		var negated []int
		if i >= len(enrolled) {
			negated = rng.Perm(verifier.Size)[:verifier.Size/2]
		}
		source := enrolled[i%len(enrolled)]
		for j := range photosEach {
			person.Photos = append(person.Photos, negate(source[j%len(source)], negated))
		}
	}
	return model
}

// negate copies a photo's templates, with the values at some indices of each embedding negated.
func negate(photo recognize.Photo, indices []int) models.Photo {
	template := *photo.Template
	stored := models.Photo{Template: template[:]}
	if photo.Verifier != nil {
		stored.VerifierTemplate = slices.Clone(photo.Verifier[:])
	}
	for _, i := range indices {
		if embedding := template.Embedding(); i < len(embedding) {
			embedding[i] = -embedding[i]
		}
		// A verifier template starts with its regions' embeddings.
		for rest := stored.VerifierTemplate; len(rest) >= verifier.Size; rest = rest[verifier.Size:] {
			rest[i] = -rest[i]
		}
	}
	return stored
}
