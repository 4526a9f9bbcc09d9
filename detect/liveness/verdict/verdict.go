// Package verdict is the result of a liveness check. It is apart from the networks so that the visit logic
// builds without OpenCV.
package verdict

import "facegate/internal/event"

// Threshold is the probability that a live face exceeds.
const Threshold = 0.5

// An Obstacle is why a face could not be checked.
type Obstacle int

// The obstacles.
const (
	None Obstacle = iota
	// Unavailable is for absent networks, and for input that they cannot take.
	Unavailable
	// NoColour is a grey or tinted picture, as from a camera in its infrared night mode.
	NoColour
	// TooDark is a colour picture so dim that its colour is lost in noise.
	TooDark
)

// A Result is one check of one face.
type Result struct {
	// Live is the probability that the face is live. It is 0 if there is an obstacle.
	Live     float64
	Obstacle Obstacle
}

// Passed reports whether the face was checked and found live.
func (r Result) Passed() bool { return r.Live > Threshold }

// String is the value of "liveness" in an event.
func (r Result) String() string {
	switch {
	case r.Obstacle != None:
		return event.LivenessUnchecked
	case r.Passed():
		return event.LivenessLive
	}
	return event.LivenessSpoof
}
