// Package detect finds faces in pictures, follows them through video, and judges their quality and liveness.
//
// A face is found in two steps. A scan of the reduced picture proposes places, cheaply and with many
// doubts. A close look at each place, at one standard size, confirms the face and sets its marks.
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
	"facegate/models/pinned"
)

// A Face is one face in a picture. It holds no OpenCV memory.
type Face struct {
	Box        image.Rectangle // inside the picture
	Confidence float64         // from 0 to 1
	Crop       face.Crop
	Flaw       Flaw
}

// A finder is a way of finding faces: YuNet, or the cascade.
type finder interface {
	// scan proposes places in the picture, reduced until its longer side is side.
	scan(picture *pyramid, side int) ([]spot, error)
	// examine looks closely at one place.
	examine(picture *pyramid, near spot) (found spot, ok bool, err error)
	close()
}

// A Detector finds faces. It is not for concurrent use.
type Detector struct {
	finder  finder
	picture pyramid
}

var sayCascadeOnce sync.Once

// Open loads YuNet from modelsDir, or from the default folders if that is empty.
// Where YuNet is absent it uses the cascade, and logs that once.
func Open(modelsDir string) (*Detector, error) {
	var f finder
	model, err := readModel(modelsDir, pinned.YuNet)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		sayCascadeOnce.Do(func() {
			slog.Warn("YuNet is not installed, so faces are found with the cascade, which is slower and misses more; " +
				"`facegate models fetch` installs it")
		})
		f, err = openCascade()
	case err == nil:
		f, err = openYuNet(model)
	}
	if err != nil {
		return nil, err
	}
	return &Detector{finder: f}, nil
}

// Close frees the detector.
func (d *Detector) Close() {
	d.finder.close()
	d.picture.close()
}

// The longer sides at which pictures are scanned.
const (
	coarseSide = 160  // finds faces of more than a fourteenth of the picture
	fineSide   = 640  // the most that is spent while faces are in sight
	finestSide = 1280 // the most that is ever spent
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
	long, area := d.picture.longSide(), zone.In(d.picture.bounds.Size())
	var spots []spot
	var err error
	for _, side := range scanSides(long) {
		if spots, err = d.search(side, spots, area); err != nil {
			return nil, err
		}
	}
	if len(spots) == 0 && long > coarseSide {
		if spots, err = d.search(closerSide(long), nil, area); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(spots, largestFirst)
	faces := make([]Face, len(spots))
	for i, s := range spots {
		faces[i] = d.picture.cut(s)
	}
	return faces, nil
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
func (d *Detector) search(side int, known []spot, zone image.Rectangle) ([]spot, error) {
	proposals, err := d.finder.scan(&d.picture, side)
	if err != nil {
		return nil, err
	}
	return d.confirm(proposals, known, zone)
}

// confirm adds the proposals that turn out to be further faces within zone to those that are known.
func (d *Detector) confirm(proposals, known []spot, zone image.Rectangle) ([]spot, error) {
	for _, proposal := range proposals {
		if !proposal.box().Overlaps(zone) || slices.ContainsFunc(known, proposal.sameFace) {
			continue
		}
		found, ok, err := d.finder.examine(&d.picture, proposal)
		if err != nil {
			return nil, err
		}
		if ok && found.within(zone) && !slices.ContainsFunc(known, found.sameFace) {
			known = append(known, found)
		}
	}
	return known, nil
}
