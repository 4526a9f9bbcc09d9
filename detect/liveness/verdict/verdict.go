// Package verdict says how to read the result of a liveness check. It is apart from the networks so that the
// visit logic builds without OpenCV.
package verdict

// Threshold is the probability that a live face exceeds.
const Threshold = 0.5
