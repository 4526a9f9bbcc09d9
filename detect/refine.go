package detect

import (
	"image"

	"gocv.io/x/gocv"

	"facegate/detect/landmarks"
	"facegate/detect/picture"
	"facegate/internal/face"
)

// refineLandmarks runs the regressor from rough landmarks. It also gives the probability of a face.
func refineLandmarks(picture *pyramid, rough face.Landmarks) (face.Landmarks, float64) {
	return refineStretched(picture, rough, face.Identity)
}

// refineStretched is refineLandmarks in a picture that needs a stretch to show the face in its true proportions.
func refineStretched(picture *pyramid, rough face.Landmarks, stretch face.Affine) (face.Landmarks, float64) {
	toPicture := face.Similarity(landmarks.Start, stretch.Landmarks(rough)).Then(stretch.Inverse())
	found, probability := landmarks.Builtin().Refine(picture.greyView(landmarks.Side, toPicture))
	return toPicture.Landmarks(found), probability
}

// greyView is warp in grey, with the picture's edge repeated beyond it.
func (p *pyramid) greyView(side int, toPicture face.Affine) *image.Gray {
	view := gocv.NewMat()
	defer view.Close()
	p.warp(&view, side, toPicture, gocv.BorderReplicate)
	return picture.Grey(view)
}
