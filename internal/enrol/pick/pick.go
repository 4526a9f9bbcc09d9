// Package pick chooses a few sharp, varied pictures of one person from the frames of a video or a camera.
package pick

import (
	"cmp"
	"errors"
	"fmt"
	"image"

	"gocv.io/x/gocv"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/models/builtin"
)

// The reasons why nothing is picked.
var (
	ErrNobody  = errors.New("no usable face was seen")
	ErrUnclear = errors.New("it is unclear who is meant")
)

// A Picker collects one observation from each frame. It is not for concurrent use.
type Picker struct {
	detector     *detect.Detector
	zone         detect.Zone
	observations []observation
	crowded      int // frames in which no face stood out
	flaws        map[detect.Flaw]int
}

// Open returns a Picker of faces within zone. Its detector is from modelsDir, or else the default folders.
func Open(modelsDir string, zone detect.Zone) (*Picker, error) {
	detector, err := detect.Open(modelsDir)
	if err != nil {
		return nil, err
	}
	return &Picker{
		detector: detector,
		zone:     zone,
		flaws:    map[detect.Flaw]int{},
	}, nil
}

// Close frees the detector.
func (p *Picker) Close() { p.detector.Close() }

// Add looks at one BGR frame.
func (p *Picker) Add(frame gocv.Mat) error {
	const maxSide = 640
	faces, err := p.detector.FindIn(frame, p.zone)
	if err != nil {
		return err
	}
	switch found, err := detect.Dominant(faces, p.zone.In(picture.Bounds(frame).Size())); {
	case errors.Is(err, detect.ErrAmbiguous):
		p.crowded++
	case err != nil:
	case found.Flaw != "":
		p.flaws[found.Flaw]++
	default:
		jpeg, err := picture.JPEGPart(frame, Portrait(found.Box), maxSide)
		if err != nil {
			return err
		}
		embedding, _ := builtin.Params().Embed(found.Crop)
		p.observations = append(p.observations, observation{
			jpeg:      jpeg,
			sharpness: detect.Sharpness(found.Crop),
			embedding: embedding,
		})
	}
	return nil
}

// Portrait is the head around a face's box: enough to find the face again, and little of any bystander.
func Portrait(box image.Rectangle) image.Rectangle { return box.Inset(-max(box.Dx(), box.Dy()) / 2) }

// Pictures returns the best JPEGs of the frames so far, or an ErrNobody or ErrUnclear that says what to do.
func (p *Picker) Pictures() ([][]byte, error) {
	if p.crowded > 0 && 2*p.crowded >= len(p.observations) {
		return nil, fmt.Errorf("%w: several people were in view; only one should be", ErrUnclear)
	}
	if len(p.observations) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNobody, p.advice())
	}
	own, err := onePerson(p.observations)
	if err != nil {
		return nil, err
	}
	var pictures [][]byte
	for _, s := range sharpAndVaried(own) {
		pictures = append(pictures, s.jpeg)
	}
	return pictures, nil
}

var advice = map[detect.Flaw]string{
	"":                "look at the camera from about an arm's length",
	detect.TooSmall:   "it was too small, so come closer",
	detect.Blurred:    "it was blurred, so hold still, or clean the lens",
	detect.TooDark:    "it was too dark, so add some light",
	detect.TurnedAway: "it was turned away, so look at the camera",
}

func (p *Picker) advice() string {
	var commonest detect.Flaw
	for flaw, count := range p.flaws {
		if cmp.Or(cmp.Compare(count, p.flaws[commonest]), cmp.Compare(flaw, commonest)) > 0 {
			commonest = flaw
		}
	}
	if commonest == "" && p.zone != detect.WholeFrame {
		return advice[commonest] + ", inside its zone"
	}
	return advice[commonest]
}
