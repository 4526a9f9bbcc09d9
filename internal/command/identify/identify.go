// Package identify names the faces in picture files. It decides as a door would on one frame,
// but applies no access rules.
package identify

import (
	"fmt"
	"image"
	"math"

	"gocv.io/x/gocv"

	"facegate/detect"
	"facegate/detect/liveness"
	"facegate/detect/picture"
	"facegate/internal/event"
	"facegate/internal/face"
	"facegate/internal/opencv"
	"facegate/models"
	"facegate/models/builtin"
	"facegate/recognize"
	"facegate/recognize/baseline"
)

// Options say how to identify.
type Options struct {
	Cropped     bool    // each picture is a face already
	Models      string  // the folder of third-party models; empty for the default folders
	FalseAccept float64 // the bound on naming a stranger
}

// A Result is the answer for one picture.
type Result struct {
	File  string `json:"file"`
	Faces []Face `json:"faces"` // largest first
	Error string `json:"error,omitempty"`
}

// A Face is the answer for one face.
type Face struct {
	Box      [4]int     `json:"box"` // x, y, width, height
	Decision event.Type `json:"decision"`
	Nearest  string     `json:"nearest"` // empty if nobody is enrolled
	Score    float32    `json:"score"`
	Liveness string     `json:"liveness"`
	Reason   string     `json:"reason,omitempty"` // why the decision is unknown

	crop face.Crop
}

// ReasonUncalibrated is why a method without a calibrated threshold names nobody.
const ReasonUncalibrated = "uncalibrated"

// An Identifier is not for concurrent use.
type Identifier struct {
	options Options
	names   []string

	gallery    *recognize.Gallery // for LSGM
	threshold  float64
	classifier baseline.Classifier // for other methods

	detector *detect.Detector  // nil for cropped pictures
	liveness *liveness.Checker // loaded for the first known face
}

// Open prepares to identify with the model in a file.
func Open(modelPath string, options Options) (*Identifier, error) {
	if !(options.FalseAccept > 0 && options.FalseAccept < 1) {
		return nil, fmt.Errorf("the false accept rate must be between 0 and 1, such as %g",
			recognize.DefaultFalseAccept)
	}
	model, err := models.Load(modelPath)
	if err != nil {
		return nil, err
	}
	id := &Identifier{options: options, names: model.Names()}
	if err := id.use(model); err != nil {
		return nil, fmt.Errorf("%s: %w", modelPath, err)
	}
	if !options.Cropped {
		if id.detector, err = detect.Open(options.Models); err != nil {
			return nil, err
		}
	}
	return id, nil
}

func (id *Identifier) use(model *models.Model) (err error) {
	if model.Method != models.LSGM {
		id.classifier, err = baseline.Decode(model.Method, model.State)
		if err == nil && id.classifier.People() != len(model.People) {
			return fmt.Errorf("%w: its people do not fit its state", models.ErrDamaged)
		}
		return err
	}
	if err := model.Check(); err != nil {
		return err
	}
	params, err := builtin.Open(id.options.Models)
	if err != nil {
		return err
	}
	id.gallery = model.NewGallery(params)
	id.threshold = id.gallery.Threshold(id.options.FalseAccept)
	return nil
}

// Close frees the networks.
func (id *Identifier) Close() {
	if id.detector != nil {
		id.detector.Close()
	}
}

// File identifies the faces in one picture. A picture that cannot be read gives a result with an
// Error. The returned error is for faults that would affect every further picture too.
func (id *Identifier) File(path string) (Result, error) {
	result := Result{File: path, Faces: []Face{}}
	img, err := picture.Read(path)
	if err != nil {
		return result.failed(err), nil
	}
	defer opencv.Free(&img)
	if id.detector == nil {
		// Liveness is judged from a face's surroundings, which a crop lacks.
		result.Faces = append(result.Faces, id.decide(detect.CroppedPhoto(img)))
		return result, nil
	}
	faces, err := id.detector.Find(img)
	if err != nil {
		return result.failed(err), nil
	}
	for _, found := range faces {
		answer := id.decide(found)
		if answer.Decision == event.Known {
			if answer.Liveness, err = id.checkLiveness(img, found.Box); err != nil {
				return result, err
			}
		}
		result.Faces = append(result.Faces, answer)
	}
	return result, nil
}

func (r Result) failed(cause error) Result {
	r.Error = cause.Error()
	return r
}

func (id *Identifier) decide(found detect.Face) Face {
	box := found.Box
	answer := Face{
		Box: [4]int{box.Min.X, box.Min.Y, box.Dx(), box.Dy()}, Decision: event.Unknown,
		Liveness: event.LivenessUnchecked, Reason: ReasonUncalibrated, crop: found.Crop,
	}
	var nearest int
	var score float64
	if id.gallery == nil {
		nearest, score = id.classifier.Scores(found.Crop)
	} else {
		match := id.gallery.Match(found.Crop)
		nearest, score = match.Person, match.Score
		switch flaw := found.FlawFor(id.gallery.Verified()); {
		case flaw != "":
			answer.Reason = string(flaw)
		case !match.Clears(id.threshold):
			answer.Reason = event.ReasonNoMatch
		default:
			answer.Decision = event.Known
			answer.Reason = ""
		}
	}
	if nearest >= 0 {
		answer.Nearest = id.names[nearest]
	}
	answer.Score = finite(score)
	return answer
}

// finite brings a score into what JSON can hold.
func finite(score float64) float32 {
	const limit = 1e6
	if math.IsNaN(score) {
		return -limit
	}
	return float32(min(max(score, -limit), limit))
}

func (id *Identifier) checkLiveness(img gocv.Mat, box image.Rectangle) (verdict string, err error) {
	if id.liveness == nil {
		if id.liveness, err = liveness.Open(id.options.Models); err != nil {
			return "", err
		}
	}
	return id.liveness.Assess(img, box).String(), nil
}
