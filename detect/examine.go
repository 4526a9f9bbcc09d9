package detect

import "gocv.io/x/gocv"

// A view is a square input of YuNet that shows one face, centred and upright.
type view struct {
	side int
	face float64 // the face's size in it
	// balanced removes the colour cast, by scaling each channel to the same mean.
	balanced bool
}

var (
	closeView = view{side: 64, face: 44}
	// The detail view costs four times as much. It scores covered faces higher, and drawings lower.
	detailView   = view{side: 128, face: 84}
	balancedView = view{side: 128, face: 84, balanced: true}
)

// Thresholds on YuNet's score.
const (
	sureScore    = 0.9  // in a scan: no closer view is needed
	confirmScore = 0.7  // in any view
	coveredScore = 0.75 // in the detail view, where the regressor does not confirm the face
	onTorsoScore = 0.88 // in the detail and balanced views, where such a face may be printed on clothing
)

// Thresholds on the regressor's probability. It was fitted to bare faces, and gives those over 0.99.
const (
	sureProbability = 0.99
	bareProbability = 0.98
)

// examine tries ever costlier tests, and stops at the first that shows a bare face.
func (y *yunet) examine(picture *pyramid, near detection) (detection, bool) {
	if near.score >= sureScore && near.yaw < maxYaw/2 {
		if landmarks, probability := refineLandmarks(picture, near.landmarks); probability > sureProbability {
			near.landmarks = landmarks
			return near, true
		}
	}
	if near.covered {
		return y.examineDetail(picture, near)
	}
	found := y.runView(picture, near, closeView)
	if found.score > 0 && found.overlap(near) < 0.6 { // it was partly out of view
		found = y.runView(picture, found, closeView)
	}
	switch {
	case found.score >= confirmScore:
		// In so tight a view the network cuts the brow short, which makes live faces look like prints.
		found.centre.Y -= 0.025 * found.height
		found.height *= 1.07
		if landmarks, probability := refineLandmarks(picture, found.landmarks); probability > bareProbability {
			found.landmarks = landmarks
			return found, true
		}
		return y.examineDetail(picture, found)
	case near.score >= confirmScore || near.tracked || found.score > 0.5:
		return y.examineDetail(picture, near)
	}
	return detection{}, false
}

// examineDetail confirms a face that the close view did not: one that is masked, in profile or partly out of sight.
func (y *yunet) examineDetail(picture *pyramid, near detection) (detection, bool) {
	// maxDisagreement is in face sizes. Past it the regressor has lost the face, as it does in a profile.
	const maxDisagreement = 0.1
	found := y.runView(picture, near, detailView)
	if found.score < coveredScore {
		return detection{}, false
	}
	if !near.tracked {
		found.yaw = max(found.yaw, near.yaw) // a view that is turned to a profile's landmarks understates it
	}
	refined := found
	landmarks, probability := refineLandmarks(picture, found.landmarks)
	refined.landmarks = landmarks
	if probability > bareProbability {
		return refined, true
	}
	// Under a mask both estimates are rough, and their mean aligns better than either.
	if meanDistance(landmarks, found.landmarks) < maxDisagreement*found.size() {
		found = found.blend(refined, 0.5)
	}
	found.covered = true
	return found, true
}

// isPrinted reports whether a covered face scores too low with or without the colour cast. In warm light, white
// cloth has the colour of skin, and YuNet then scores a drawn face as high as a masked one.
func (y *yunet) isPrinted(picture *pyramid, s detection) bool {
	return s.score < onTorsoScore || y.runView(picture, s, balancedView).score < onTorsoScore
}

// runView returns the face that best overlaps near, in a view of that place. Its score is zero if there is none.
func (y *yunet) runView(picture *pyramid, near detection, v view) detection {
	toPicture := near.view(v.side, v.face)
	picture.warp(&y.input, v.side, toPicture, gocv.BorderConstant)
	var best detection
	bestOverlap := 0.2
	for _, s := range y.run(v.balanced) {
		s = s.mapped(toPicture)
		if s.overlap(near) > bestOverlap {
			best, bestOverlap = s, s.overlap(near)
		}
	}
	return best
}
