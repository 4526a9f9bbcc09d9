package detect

import (
	"image"
	"math"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/face"
)

// canonicalSide is the side of the frame in which face.Canonical lies.
const canonicalSide = 64

// cut makes the Face at a detection within the picture, widened by pixelAspect.
func (p *pyramid) cut(s detection, pixelAspect float64) Face {
	stretch := face.Resize(max(pixelAspect, 1), max(1/pixelAspect, 1))
	landmarks := s.landmarks
	if pixelAspect != 1 {
		if refined, probability := refineStretched(p, landmarks, stretch); probability > bareProbability {
			landmarks = refined
		}
	}
	f := Face{
		Box: s.box().Intersect(p.bounds), Confidence: s.score, Crop: p.crop(landmarks, stretch), Covered: s.covered,
	}
	return f.withFlaws(eyeDistance(s.landmarks), s.yaw)
}

// crop cuts out the canonical frame around some landmarks, with a margin, and stretches it along the axes.
func (p *pyramid) crop(landmarks face.Landmarks, stretch face.Affine) face.Crop {
	const (
		margin   = 0.15 * canonicalSide
		maxScale = 2.5 // eyes 56 pixels apart; recognition uses no finer detail
	)
	pose := face.Similarity(face.Canonical, stretch.Landmarks(landmarks))
	toPicture := pose.Then(stretch.Inverse())
	img, toCrop := p.level(toPicture.Scale() / maxScale)
	area := clip(cover(toPicture.Then(toCrop), -margin, canonicalSide+margin), img)
	factor := maxScale / (pose.Scale() * toCrop.Scale())
	if factor >= 0.95 {
		factor = 1
	}
	toCrop = toCrop.Then(face.Shift(-float64(area.Min.X), -float64(area.Min.Y)))
	part := img.Region(area)
	defer part.Close()
	resized := func(length int, by float64) int { return int(math.Ceil(float64(length) * factor * by)) }
	if size := image.Pt(resized(area.Dx(), stretch.XX), resized(area.Dy(), stretch.YY)); size != area.Size() {
		gocv.Resize(part, &part, size, 0, 0, gocv.InterpolationArea)
		toCrop = toCrop.Then(resizing(area.Size(), size))
	}
	return face.Crop{Image: picture.Grey(part), Color: picture.RGBA(part), Landmarks: toCrop.Landmarks(landmarks)}
}
