package detect

import (
	"image"

	"gocv.io/x/gocv"

	"facegate/detect/marks"
	"facegate/detect/picture"
	"facegate/face"
)

// polish gives the marks that the regressor finds near some rough ones, and the chance that they are a face's.
func polish(picture *pyramid, rough face.Marks) (face.Marks, float64) {
	toPicture := face.Similarity(marks.Start, rough)
	found, chance := marks.Builtin().Refine(picture.greyView(marks.Side, toPicture))
	return toPicture.Marks(found), chance
}

// greyView is warp in grey, with the picture's edge repeated beyond it.
func (p *pyramid) greyView(side int, toPicture face.Affine) *image.Gray {
	view := gocv.NewMat()
	defer view.Close()
	p.warp(&view, side, toPicture, gocv.BorderReplicate)
	return picture.Grey(view)
}
