package enrol

import (
	"fmt"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/opencv"
	"facegate/models"
	"facegate/models/builtin"
	"facegate/models/pinned"
	"facegate/recognize"
)

// The detectors that a model's Framing can name.
const (
	framedByYuNet   = "yunet"
	framedByCascade = "cascade"
)

// An engine turns pictures into templates, and compares those.
type engine struct {
	fingerprint string
	framing     string
	hasVerifier bool
	// openFinder is called once per worker, as detectors are not for concurrent use.
	openFinder func(cropped bool) (finder, error)
	// template is nil for methods that learn from the faces themselves.
	template   func(face.Crop) (template, verifier []byte)
	compare    func(photo models.Photo, others ...models.Photo) recognize.Likeness
	index      func(*models.Model) nearestFunc
	findings   func(*models.Model) []recognize.Finding
	forStorage func(data []byte, turn int) ([]byte, error)
}

// A nearestFunc returns the index of the person who is most like a photo, or -1.
type nearestFunc func(models.Photo) (int, recognize.Likeness)

// A finder cuts the person's face out of a picture file's content, or says why it is not to be enrolled.
// turn is the degrees clockwise that make the picture upright.
type finder interface {
	find(data []byte) (crop face.Crop, turn int, err error)
	close()
}

func newEngine(modelsDir string) (*engine, error) {
	params, err := builtin.Open(modelsDir)
	if err != nil {
		return nil, err
	}
	framing := framedByYuNet
	if _, err := pinned.Locate(modelsDir, pinned.YuNet); err != nil {
		framing = framedByCascade
	}
	return &engine{
		fingerprint: builtin.Fingerprint(),
		framing:     framing,
		hasVerifier: params.Verifier != nil,
		openFinder: func(cropped bool) (finder, error) {
			if cropped {
				return wholePicture{}, nil
			}
			detector, err := detect.Open(modelsDir)
			if err != nil {
				return nil, err
			}
			return dominantFace{detector: detector}, nil
		},
		template: func(crop face.Crop) (template, verifier []byte) {
			photo := params.Enrol(crop)
			if photo.Verifier != nil {
				verifier = photo.Verifier[:]
			}
			return photo.Template[:], verifier
		},
		compare: func(photo models.Photo, others ...models.Photo) recognize.Likeness {
			features := make([]recognize.Photo, len(others))
			for i, other := range others {
				features[i] = other.Features()
			}
			return params.Compare(photo.Features(), features...)
		},
		index: func(model *models.Model) nearestFunc {
			gallery := model.NewGallery(params)
			return func(photo models.Photo) (int, recognize.Likeness) { return gallery.Nearest(photo.Features()) }
		},
		findings:   func(model *models.Model) []recognize.Finding { return model.NewGallery(params).Review() },
		forStorage: picture.ForStorage,
	}, nil
}

// Compare says how like a photo is to others, which are of one person.
func (s *Store) Compare(photo models.Photo, others ...models.Photo) recognize.Likeness {
	return s.engine.Load().compare(photo, others...)
}

// wholePicture takes faces that somebody chose and cropped, in whatever light.
type wholePicture struct{}

func (wholePicture) find(data []byte) (face.Crop, int, error) {
	img, err := picture.Decode(data)
	if err != nil {
		return face.Crop{}, 0, err
	}
	defer opencv.Free(&img)
	return detect.CroppedPhoto(img).Crop, 0, nil
}

func (wholePicture) close() {}

type dominantFace struct{ detector *detect.Detector }

var flaws = map[detect.Flaw]string{
	detect.TooSmall:   "too small",
	detect.Blurred:    "blurred",
	detect.TooDark:    "too dark",
	detect.TurnedAway: "turned away",
}

// find refuses a flawed face: with little to tell it apart, it would resemble strangers.
func (d dominantFace) find(data []byte) (face.Crop, int, error) {
	img, err := picture.Decode(data)
	if err != nil {
		return face.Crop{}, 0, err
	}
	defer opencv.Free(&img)
	faces, turn, err := d.detector.FindUpright(&img)
	if err != nil {
		return face.Crop{}, 0, err
	}
	found, err := detect.Dominant(faces, picture.Bounds(img))
	if err == nil && found.Flaw != "" {
		err = fmt.Errorf("the face is %s", flaws[found.Flaw])
	}
	return found.Crop, turn, err
}

func (d dominantFace) close() { d.detector.Close() }
