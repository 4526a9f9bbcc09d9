package enrol

import (
	"fmt"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/opencv"
	"facegate/models/builtin"
	"facegate/models/pinned"
)

// The detectors that a model's Framing can name.
const (
	framedByYuNet   = "yunet"
	framedByCascade = "cascade"
)

// An engine turns pictures into templates.
type engine struct {
	fingerprint string
	framing     string
	// openFinder is called once per worker, as detectors are not for concurrent use.
	openFinder func(cropped bool) (finder, error)
	// template is nil for methods that learn from the faces themselves.
	template func(face.Crop) []byte
}

// A finder cuts the person's face out of a picture file's content, or says why it cannot.
type finder interface {
	find(data []byte) (face.Crop, error)
	close()
}

func newEngine(modelsDir string) engine {
	framing := framedByYuNet
	if _, err := pinned.Locate(modelsDir, pinned.YuNet); err != nil {
		framing = framedByCascade
	}
	return engine{
		fingerprint: builtin.Fingerprint(),
		framing:     framing,
		openFinder: func(cropped bool) (finder, error) {
			if cropped {
				return wholePicture{}, nil
			}
			detector, err := detect.Open(modelsDir)
			if err != nil {
				return nil, err
			}
			return dominantFace{detector}, nil
		},
		template: func(crop face.Crop) []byte {
			template := builtin.Params().Template(crop)
			return template[:]
		},
	}
}

// wholePicture takes faces that somebody chose and cropped, in whatever light.
type wholePicture struct{}

func (wholePicture) find(data []byte) (face.Crop, error) {
	img, err := picture.Decode(data)
	if err != nil {
		return face.Crop{}, err
	}
	defer opencv.Free(&img)
	return face.Whole(picture.Grey(img)), nil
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
func (d dominantFace) find(data []byte) (face.Crop, error) {
	img, err := picture.Decode(data)
	if err != nil {
		return face.Crop{}, err
	}
	defer opencv.Free(&img)
	faces, err := d.detector.Find(img)
	if err != nil {
		return face.Crop{}, err
	}
	found, err := detect.Dominant(faces, picture.Bounds(img))
	if err == nil && found.Flaw != "" {
		err = fmt.Errorf("the face is %s", flaws[found.Flaw])
	}
	return found.Crop, err
}

func (d dominantFace) close() { d.detector.Close() }
