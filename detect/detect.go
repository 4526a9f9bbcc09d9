// Package detect finds faces in pictures, follows them through video, and judges their quality.
//
// A face is found in two steps. A cheap scan of the reduced picture proposes places, many of them false.
// Each is then examined at one standard size, which confirms the face and sets its landmarks.
package detect

import (
	"errors"
	"image"
	"io/fs"
	"log/slog"
	"slices"
	"sync"

	"gocv.io/x/gocv"

	"facegate/internal/face"
)

// A Face is one face in a picture. It holds no OpenCV memory.
type Face struct {
	Box        image.Rectangle // inside the picture
	Confidence float64         // from 0 to 1
	Crop       face.Crop
	Flaw       Flaw
	// Covered is set for a face that is masked, partly hidden or far from frontal. Its landmarks are less exact.
	Covered bool

	dim       bool // too dark, but not for the verifier
	flawIfDim Flaw // its next flaw then
}

// A finder is a way of finding faces: YuNet, or the cascade.
type finder interface {
	// scan proposes places in the picture, reduced until its longer side is side.
	scan(picture *pyramid, side int) ([]detection, error)
	// examine confirms or rejects one proposal.
	examine(picture *pyramid, near detection) (found detection, ok bool)
	// isPrinted applies a stricter test to a covered face that lies on somebody's torso.
	isPrinted(picture *pyramid, s detection) bool
	close()
}

// A Detector finds faces. It is not for concurrent use.
type Detector struct {
	finder  finder
	picture pyramid
}

var warnCascadeOnce sync.Once

// Open loads YuNet from modelsDir, or from the default folders if that is empty.
// Where YuNet is absent it uses the cascade, and logs that once.
func Open(modelsDir string) (*Detector, error) {
	d, err := OpenYuNet(modelsDir)
	if !errors.Is(err, fs.ErrNotExist) {
		return d, err
	}
	warnCascadeOnce.Do(func() {
		slog.Warn("YuNet is not installed, so faces are found with the cascade, which is slower and misses more; " +
			"`facegate models fetch` installs it")
	})
	return OpenCascade()
}

// Close frees the detector.
func (d *Detector) Close() {
	d.finder.close()
	d.picture.close()
}

// The longer sides at which pictures are scanned.
const (
	coarseSide = 160  // finds faces of more than a fourteenth of the picture
	fineSide   = 640  // the largest while faces are in sight
	finestSide = 1280 // the largest of all
	// usualReduction leaves the smallest face that can be recognised just visible to a scan.
	usualReduction = 4
)

// Find returns the faces in an 8-bit BGR picture, largest first.
func (d *Detector) Find(img gocv.Mat) ([]Face, error) { return d.FindIn(img, WholeFrame) }

// FindIn is Find for the faces within a zone.
func (d *Detector) FindIn(img gocv.Mat, zone Zone) ([]Face, error) {
	if err := d.picture.load(img); err != nil {
		return nil, err
	}
	defer d.picture.unload()
	long := d.picture.longSide()
	area := zone.In(d.picture.bounds.Size())
	var detections []detection
	var err error
	for _, side := range scanSides(long) {
		if detections, err = d.search(side, detections, area); err != nil {
			return nil, err
		}
	}
	if len(detections) == 0 && long > coarseSide {
		if detections, err = d.search(closerSide(long), nil, area); err != nil {
			return nil, err
		}
	}
	detections = d.withoutPrints(detections, nil)
	slices.SortStableFunc(detections, largestFirst)
	faces := make([]Face, len(detections))
	for i, s := range detections {
		faces[i] = d.picture.cut(s, 1)
	}
	return faces, nil
}

// A Proposal is the unconfirmed, unrefined output of YuNet or the cascade.
type Proposal struct {
	Landmarks face.Landmarks
	Score     float64 // zero from the cascade
}

// Propose scans an 8-bit BGR picture at its full size, and returns the proposals, largest first.
func (d *Detector) Propose(img gocv.Mat) ([]Proposal, error) {
	if err := d.picture.load(img); err != nil {
		return nil, err
	}
	defer d.picture.unload()
	found, err := d.finder.scan(&d.picture, d.picture.longSide())
	slices.SortStableFunc(found, largestFirst)
	proposals := make([]Proposal, len(found))
	for i, s := range found {
		proposals[i] = Proposal{Landmarks: s.landmarks, Score: s.score}
	}
	return proposals, err
}

// scanSides lists the scans that together see every face from the picture's whole size down to a small one.
func scanSides(long int) []int {
	if fine := min(long/usualReduction, fineSide); fine > coarseSide*5/4 {
		return []int{coarseSide, fine}
	}
	return []int{coarseSide}
}

// closerSide is the scan for faces that those of scanSides may miss.
func closerSide(long int) int { return min(max(2*long/usualReduction, 2*coarseSide), finestSide) }

// search adds the faces that one scan finds within zone to those that are known.
func (d *Detector) search(side int, known []detection, zone image.Rectangle) ([]detection, error) {
	proposals, err := d.finder.scan(&d.picture, side)
	if err != nil {
		return nil, err
	}
	return d.confirm(proposals, known, zone), nil
}

// confirm adds the proposals that turn out to be further faces within zone to those that are known.
func (d *Detector) confirm(proposals, known []detection, zone image.Rectangle) []detection {
	for _, proposal := range proposals {
		if !proposal.box().Overlaps(zone) || slices.ContainsFunc(known, proposal.sameFace) {
			continue
		}
		found, ok := d.finder.examine(&d.picture, proposal)
		if ok && found.within(zone) && !slices.ContainsFunc(known, found.sameFace) {
			known = append(known, found)
		}
	}
	return known
}

// withoutPrints drops the faces that are printed on the clothing of another's owner, or of somebody seen lately.
func (d *Detector) withoutPrints(found, lately []detection) []detection {
	wearers := slices.Concat(found, lately)
	return slices.DeleteFunc(found, func(s detection) bool {
		worn := slices.ContainsFunc(wearers, func(w detection) bool { return w.hasOnTorso(s) })
		return s.covered && worn && d.finder.isPrinted(&d.picture, s)
	})
}
