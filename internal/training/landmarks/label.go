package main

import (
	"image"
	"math"
	"slices"

	"gocv.io/x/gocv"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/opencv"
)

// A labelledPhoto holds model-made labels.
type labelledPhoto struct {
	photo     *image.Gray
	faces     []face.Landmarks // largest first
	negatives []face.Landmarks // where the cascade proposes a face and YuNet does not
}

// nearFace reports whether landmarks are so near to a face's that the regressor might move them onto it.
func (l labelledPhoto) nearFace(points face.Landmarks) bool {
	return slices.ContainsFunc(l.faces, func(f face.Landmarks) bool { return overlap(f, points) > 0.2 })
}

// overlap is the intersection over the union of the squares that hold two faces.
func overlap(a, b face.Landmarks) float64 {
	square := func(points face.Landmarks) image.Rectangle {
		pose := face.Similarity(face.Canonical, points)
		centre := pose.Apply(face.Point{X: 32, Y: 36})
		return image.Rect(int(centre.X), int(centre.Y), int(centre.X), int(centre.Y)).Inset(-int(31 * pose.Scale()))
	}
	area := func(r image.Rectangle) float64 { return float64(r.Dx() * r.Dy()) }
	shared := area(square(a).Intersect(square(b)))
	return shared / math.Max(area(square(a))+area(square(b))-shared, 1)
}

// label labels those photos in which YuNet finds a face with a high score.
func label(models string, files []string) ([]labelledPhoto, error) {
	yunet, err := detect.OpenYuNet(models)
	if err != nil {
		return nil, err
	}
	defer yunet.Close()
	cascade, err := detect.OpenCascade()
	if err != nil {
		return nil, err
	}
	defer cascade.Close()
	var photos []labelledPhoto
	for _, file := range files {
		photo, err := labelFile(yunet, cascade, file)
		if err != nil {
			return nil, err
		}
		if len(photo.faces) > 0 {
			photos = append(photos, photo)
		}
	}
	return photos, nil
}

func labelFile(yunet, cascade *detect.Detector, file string) (l labelledPhoto, err error) {
	const minScore = 0.85
	img, err := picture.Read(file)
	if err != nil {
		return l, err
	}
	defer img.Close()
	found, err := yunet.Propose(img)
	if err != nil || len(found) == 0 || found[0].Score < minScore {
		return l, err
	}
	l.photo = picture.Grey(img)
	for _, p := range found {
		l.faces = append(l.faces, p.Landmarks)
	}
	if l.faces[0], err = averageViews(yunet, img, l.faces[0]); err != nil {
		return l, err
	}
	found, err = cascade.Propose(img)
	for _, p := range found {
		if !l.nearFace(p.Landmarks) {
			l.negatives = append(l.negatives, p.Landmarks)
		}
	}
	return l, err
}

// averageViews averages YuNet's landmarks over several large views of a face, half of them mirrored.
func averageViews(yunet *detect.Detector, img gocv.Mat, near face.Landmarks) (face.Landmarks, error) {
	const views, side, middle = 8, 128, 63.5
	view := gocv.NewMat()
	defer view.Close()
	mean := near
	seen := 0.0
	for i := range views {
		mirror := float64(1 - i%2*2)
		zoom := 61 / float64(76+3*i)
		toPhoto := face.Shift(float64(i*3%views)-3.5-middle, float64(i*5%views)-3.5-middle).
			Then(face.Affine{XX: mirror * zoom, X: 32, YY: zoom, Y: 36}).
			Then(face.Similarity(face.Canonical, near))
		opencv.Warp(img, &view, image.Pt(side, side), toPhoto, gocv.BorderConstant)
		found, err := yunet.Propose(view)
		if err != nil {
			return mean, err
		}
		if len(found) == 0 {
			continue
		}
		points := toPhoto.Landmarks(found[0].Landmarks)
		if mirror < 0 {
			points = swapSides(points)
		}
		if overlap(points, near) > 0.2 {
			seen++
			for n, p := range points {
				mean[n].X += (p.X - mean[n].X) / seen
				mean[n].Y += (p.Y - mean[n].Y) / seen
			}
		}
	}
	return mean, nil
}

// swapSides restores the order of mirrored landmarks.
func swapSides(p face.Landmarks) face.Landmarks { return face.Landmarks{p[1], p[0], p[2], p[4], p[3]} }
