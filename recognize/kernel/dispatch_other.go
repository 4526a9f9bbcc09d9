//go:build !amd64 && !arm64

package kernel

func name() string { return "plain Go" }

var dots, convolve, correlate, findPeak = dotsPlain, convolvePlain, correlatePlain, findPeakPlain
