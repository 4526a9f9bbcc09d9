package test

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"facegate/capture"
	"facegate/daemon"
	"facegate/daemon/config"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// decode reads every frame of a video, and counts them.
func decode(b *testing.B, video string) (frames int) {
	source, err := capture.Open(b.Context(), capture.Config{Source: video}, nil)
	check.OK(b, err)
	defer source.Close()
	for ; ; frames++ {
		_, err := source.Next(b.Context(), 0)
		if errors.Is(err, io.EOF) {
			return frames
		}
		check.OK(b, err)
	}
}

// benchmarkRun reports the CPU time of a whole run, loading included, beside that of decoding alone.
func benchmarkRun(b *testing.B, video string) {
	flags := config.Flags{Model: residents(b), Source: video, Models: onnxDir(b)}
	options := daemon.Options{Flags: flags, Stdout: io.Discard, WallClock: time.Now}
	var decoding, running time.Duration
	frames := 0
	b.ReportAllocs()
	for b.Loop() {
		start := fixture.CPUTime()
		frames += decode(b, video)
		decoded := fixture.CPUTime()
		check.OK(b, daemon.Run(b.Context(), options))
		decoding += decoded - start
		running += fixture.CPUTime() - decoded
	}
	b.ReportMetric(1000*decoding.Seconds()/float64(frames), "decode-cpu-ms/frame")
	b.ReportMetric(1000*running.Seconds()/float64(frames), "run-cpu-ms/frame")
}

func BenchmarkRunOnTheClips(b *testing.B) {
	benchmarkRun(b, join(b, glob(b, fixture.Data(b, "data", "clips"), "*/*.mkv")...))
}

// The scene is a minute of a clip's wall, with a sensor's noise.
func BenchmarkRunOnAnEmptyScene(b *testing.B) {
	const wall = "crop=200:150:440:100,scale=640:480,noise=alls=4:allf=t"
	second := film(b, "-i", clip(b, "a", "yes"), "-vf", wall, "-t", "1")
	benchmarkRun(b, join(b, slices.Repeat([]string{second}, 60)...))
}
