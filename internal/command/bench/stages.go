package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"time"

	"gocv.io/x/gocv"

	"facegate/detect"
	"facegate/detect/liveness"
	"facegate/detect/liveness/verdict"
	"facegate/detect/picture"
	"facegate/internal/opencv"
	"facegate/models/builtin"
	"facegate/models/pinned"
	"facegate/recognize"
	"facegate/recognize/verifier"
)

// MaxPeople bounds a gallery's size, at about a gigabyte of memory.
const MaxPeople = 10_000

// Run times the stages in the order in which a frame passes them.
func Run(ctx context.Context, options Options) ([]Timing, error) {
	for _, count := range options.People {
		if count < 1 || count > MaxPeople {
			return nil, fmt.Errorf("a gallery has from 1 to %d people, not %d", MaxPeople, count)
		}
	}
	detector, err := detect.Open(options.Models)
	if err != nil {
		return nil, err
	}
	defer detector.Close()
	checker, err := liveness.Open(options.Models)
	if err != nil {
		return nil, err
	}
	params, err := builtin.Open(options.Models)
	if err != nil {
		return nil, err
	}
	enrolled, err := findSamples(ctx, detector, options.Gallery, 0)
	if err != nil {
		return nil, err
	}
	probes, err := findSamples(ctx, detector, options.Probes, maxFaces)
	if err != nil {
		return nil, err
	}
	watch := &stopwatch{ctx: ctx, each: options.Each}
	if err := watch.timeFrames(detector, checker); err != nil {
		return nil, err
	}
	if err := watch.timeVerifier(options.Models); err != nil {
		return nil, err
	}
	watch.timeRecognition(params, enrolled, probes, options.People)
	return watch.timings, watch.err
}

func (s *stopwatch) timeFrames(detector *detect.Detector, checker *liveness.Checker) error {
	empty := emptyScene()
	visitors := []gocv.Mat{drawnVisitor(0), drawnVisitor(1)}
	defer opencv.Free(&empty, &visitors[0], &visitors[1])
	jpeg, err := picture.JPEG(visitors[0], 0)
	if err != nil {
		return err
	}
	s.time(Timing{Stage: "decode a 640x480 JPEG"}, 1, func(int) error {
		img, err := picture.Decode(jpeg)
		if err == nil {
			img.Close()
		}
		return err
	})
	var faces []detect.Face
	s.time(Timing{Stage: "find the face in it"}, 1, func(int) (err error) {
		faces, err = detector.Find(visitors[0])
		return err
	})
	if len(faces) == 0 {
		return cmp.Or(s.err, detect.ErrNoFace)
	}

	// Scans come every few frames, so a round is long enough to hold its share of them.
	const interval, round = 100 * time.Millisecond, 15
	video := func(stage string, frames ...gocv.Mat) {
		tracker := detect.NewTracker(detector, detect.Zone{})
		var at time.Duration
		s.time(Timing{Stage: stage}, round, func(i int) error {
			at += interval
			_, err := tracker.Update(frames[i%len(frames)], at)
			return err
		})
	}
	video("watch a still, empty scene, per frame", empty)
	video("track a moving face, per frame", visitors...)

	check := Timing{Stage: "check liveness"}
	if !checker.Available() {
		s.skip(check)
		return nil
	}
	s.time(check, 1, func(int) error {
		if checker.Assess(visitors[0], faces[0].Box).Obstacle != verdict.None {
			return errors.New("liveness was not checked")
		}
		return nil
	})
	return nil
}

func (s *stopwatch) timeVerifier(modelsDir string) error {
	timing := Timing{Stage: "run the verifier"}
	file, err := pinned.Read(modelsDir, pinned.MBF)
	if errors.Is(err, fs.ErrNotExist) {
		s.skip(timing)
		return nil
	} else if err != nil {
		return err
	}
	net, err := verifier.Load(file)
	if err != nil {
		return err
	}
	var in verifier.Input // its time does not depend on the picture
	var out verifier.Output
	s.time(timing, 1, func(int) error {
		net.Embed(&in, &out)
		return nil
	})
	return nil
}

func (s *stopwatch) timeRecognition(params *recognize.Params, enrolled, probes []sample, sizes []int) {
	s.time(Timing{Stage: "make a found face's templates"}, 1, func(i int) error {
		params.Enrol(enrolled[i%len(enrolled)].crop)
		return nil
	})
	people := enrol(params, enrolled)
	for _, count := range sizes {
		if s.err != nil {
			return
		}
		timing := Timing{Stage: "recognise a face", People: count}
		before := heapBytes()
		gallery := func() *recognize.Gallery {
			model := syntheticModel(people, count)
			timing.ModelBytes = len(model.Encode())
			return model.NewGallery(params)
		}()
		timing.MemoryBytes = heapBytes() - before
		s.time(timing, len(probes), func(i int) error {
			gallery.Match(probes[i%len(probes)].crop)
			return nil
		})
	}
	runtime.KeepAlive(people) // or its release would be taken off the last gallery's memory
}

func heapBytes() int {
	// The second collection empties the pools of scratch memory.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
