package detect

import (
	"image"
	"slices"

	"gocv.io/x/gocv"

	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/models/pinned"
)

// A Teacher labels photos for the fitting of package marks, with YuNet and no regard for time.
type Teacher struct {
	detector Detector
	yunet    *yunet
	cascade  *cascade
}

// A Lesson is a labelled photo.
type Lesson struct {
	Photo  *image.Gray
	Faces  []face.Landmarks // largest first
	Decoys []face.Landmarks // where the cascade sees a face and YuNet does not
}

// NearFace reports whether marks are so near to a face's that they might be moved onto it.
func (l Lesson) NearFace(marks face.Landmarks) bool {
	place := spotAt(marks, 0)
	return slices.ContainsFunc(l.Faces, func(f face.Landmarks) bool { return spotAt(f, 0).overlap(place) > 0.2 })
}

// OpenTeacher needs both YuNet and the cascade.
func OpenTeacher(modelsDir string) (*Teacher, error) {
	model, err := readModel(modelsDir, pinned.YuNet)
	if err != nil {
		return nil, err
	}
	y, err := openYuNet(model)
	if err != nil {
		return nil, err
	}
	c, err := openCascade()
	if err != nil {
		y.close()
		return nil, err
	}
	return &Teacher{Detector{finder: y}, y, c}, nil
}

// Close frees the teacher.
func (t *Teacher) Close() {
	t.detector.Close()
	t.cascade.close()
}

// Teach labels an 8-bit BGR photo of a few hundred pixels.
func (t *Teacher) Teach(img gocv.Mat) (Lesson, error) {
	photo := &t.detector.picture
	if err := photo.load(img); err != nil {
		return Lesson{}, err
	}
	defer photo.unload()
	spots, err := t.yunet.scan(photo, photo.longSide())
	if err != nil {
		return Lesson{}, err
	}
	// A doubtful face is not one to learn from, but no decoy either.
	slices.SortStableFunc(spots, largestFirst)
	if len(spots) == 0 || spots[0].score < 0.85 {
		return Lesson{}, nil
	}
	if spots[0], err = t.survey(spots[0]); err != nil {
		return Lesson{}, err
	}
	lesson := Lesson{Photo: picture.Grey(img)}
	for _, s := range spots {
		lesson.Faces = append(lesson.Faces, s.marks)
	}
	proposals, err := t.cascade.scan(photo, photo.longSide())
	for _, s := range proposals {
		if !lesson.NearFace(s.marks) {
			lesson.Decoys = append(lesson.Decoys, s.marks)
		}
	}
	return lesson, err
}

// survey averages YuNet's marks over several large views of a face, half of them mirrored.
func (t *Teacher) survey(near spot) (spot, error) {
	const views, side, middle = 8, 128, 63.5
	mean, seen := near, 0.0
	for i := range views {
		mirror := float64(1 - i%2*2)
		view := face.About(face.Point{X: middle, Y: middle}, mirror, 1, 0).
			Then(face.Shift(float64(i*3%views)-3.5, float64(i*5%views)-3.5)).
			Then(near.view(side, float64(76+3*i)))
		found, ok, err := t.yunet.look(&t.detector.picture, near, side, view)
		if err != nil {
			return spot{}, err
		}
		if m := found.marks; mirror < 0 {
			found.marks = face.Landmarks{m[1], m[0], m[2], m[4], m[3]}
		}
		if ok {
			seen++
			mean = mean.blend(found, 1/seen)
		}
	}
	return mean, nil
}
