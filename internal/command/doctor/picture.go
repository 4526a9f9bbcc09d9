package doctor

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"facegate/capture"
	"facegate/daemon/config"
	"facegate/daemon/health"
	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/detect/liveness"
	"facegate/detect/liveness/verdict"
)

const (
	// A camera is watched for surveyTime and surveyFrames at least, and for surveyLimit at most.
	surveyTime   = 3500 * time.Millisecond
	surveyFrames = 12
	surveyLimit  = 20 * time.Second
	surveyGap    = 190 * time.Millisecond
)

// A survey is what a few seconds of a camera's frames show.
type survey struct {
	framing detect.Framing
	frames  int
	// fresh, changed and colourless count frames.
	fresh, changed, colourless int
}

func takeSurvey(ctx context.Context, source capture.Source, frame capture.Frame,
	tracker *detect.Tracker) (s survey, err error) {
	ctx, cancel := context.WithTimeout(ctx, surveyLimit)
	defer cancel()
	var last uint32
	for start := frame.At; err == nil && (frame.At-start < surveyTime || s.frames < surveyFrames); s.frames++ {
		if capture.Now()-frame.Captured <= capture.MaxAge {
			s.fresh++
		}
		source.Refresh()
		sum := crc32.ChecksumIEEE(frame.Image.ToBytes())
		if s.frames > 0 && sum != last {
			s.changed++
		}
		last = sum
		if liveness.ColourObstacle(frame.Image) != verdict.None {
			s.colourless++
		}
		if _, err := tracker.Update(frame.Image, frame.At); err != nil {
			return s, err
		}
		frame, err = source.Next(ctx, frame.At+surveyGap)
	}
	s.framing = tracker.Framing()
	if errors.Is(err, io.EOF) || errors.Is(err, context.DeadlineExceeded) {
		return s, nil
	}
	return s, err
}

// checkPicture says what keeps the door from recognising people in frames that do arrive.
func checkPicture(ctx context.Context, source capture.Source, first capture.Frame,
	camera config.Camera, settings config.Config) []Finding {
	subject := "camera " + camera.Name
	detector, err := detect.Open(settings.Models)
	if err != nil {
		return nil // checkNetworks says why
	}
	defer detector.Close()
	s, err := takeSurvey(ctx, source, first, detect.NewTracker(detector, camera.Zone))
	if err != nil {
		return []Finding{failure(subject, err.Error(), "run doctor again")}
	}

	var findings []Finding
	add := func(grade Grade, problem health.Problem) {
		findings = append(findings, ofProblem(grade, subject, problem))
	}
	live := !capture.IsFile(camera.Capture.Source)
	if live && s.fresh == 0 {
		add(Failure, health.CameraDelayed(camera.Name))
	}
	// A scene with nobody in it may well be still.
	if live && s.changed == 0 && s.framing.Faces > 0 {
		add(Failure, health.CameraFrozen(camera.Name))
	}
	// Only a warning, since the colour may return by day.
	if 2*s.colourless > s.frames && settings.Visits.Liveness != visit.LivenessOff {
		add(Warning, health.NoColour(camera.Name))
	}
	switch f := s.framing; {
	case f.Rotation != 0:
		add(Failure, health.CameraTurned(camera.Name, (camera.Capture.Rotate+f.Rotation)%360))
	case f.TooSmall:
		add(Warning, health.FacesTooSmall(camera.Name))
	case f.Faces > 0:
		findings = append(findings, ok(subject, fmt.Sprintf(
			"sees an upright face, with %.0f pixels between the eyes; %d are needed", f.EyeDistance,
			detect.MinEyeDistance)))
	default:
		findings = append(findings,
			ok(subject, "sees no face now; to check its rotation and distance, run doctor with somebody at the door"))
	}
	return findings
}

func ofProblem(grade Grade, subject string, problem health.Problem) Finding {
	return Finding{Grade: grade, Subject: subject, Detail: problem.Message, Remedy: problem.Remedy}
}
