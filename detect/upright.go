package detect

import (
	"errors"
	"slices"

	"facegate/internal/opencv"

	"gocv.io/x/gocv"
)

// ErrWhichWayUp is the error for a photo whose covered face scores about the same in two rotations.
var ErrWhichWayUp = errors.New("cannot tell which way up the photo is: turn it upright, or use one of a bare face")

// FindUpright is Find for a photo that may lie on its side or upside down. It turns img until its faces are upright,
// and also returns that clockwise rotation in degrees.
func (d *Detector) FindUpright(img *gocv.Mat) (faces []Face, clockwise int, err error) {
	// minLead is the lead in YuNet's score with which a covered face shows the photo to be turned.
	const minLead = 0.02
	if faces, err = d.Find(*img); err != nil || hasBare(faces) {
		return faces, 0, err
	}
	turned := gocv.NewMat()
	defer turned.Close()
	best := uprightness(faces)
	second := 0.0
	for _, rotation := range turns {
		opencv.Rotate(*img, &turned, rotation)
		found, err := d.Find(turned)
		if err != nil {
			return nil, 0, err
		}
		score := uprightness(found)
		second = max(second, min(best, score))
		if score > best {
			best = score
			faces, clockwise = found, rotation
		}
		if hasBare(found) {
			break
		}
	}
	if clockwise != 0 && best < second+minLead {
		return nil, 0, ErrWhichWayUp
	}
	opencv.Rotate(*img, img, clockwise)
	return faces, clockwise, nil
}

func hasBare(faces []Face) bool {
	return slices.ContainsFunc(faces, func(f Face) bool { return !f.Covered })
}

// uprightness ranks a rotation. The regressor confirms only upright faces, so a bare one outranks any covered one.
func uprightness(faces []Face) (score float64) {
	if hasBare(faces) {
		return 2
	}
	for _, f := range faces {
		score = max(score, f.Confidence)
	}
	return score
}
