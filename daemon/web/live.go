package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"facegate/daemon/pipeline"
	"facegate/daemon/web/api"
	"facegate/detect/picture"
	"facegate/internal/enrol"
	"facegate/internal/enrol/pick"
	"facegate/internal/opencv"
)

const frameWait = 3 * time.Second

func (s *server) cameraNames() []string {
	if s.Cameras == nil {
		return []string{}
	}
	return append([]string{}, s.Cameras.Names()...)
}

func (s *server) noSuchCamera(camera string) error {
	if s.Fleet != nil {
		return enrol.Refuse(enrol.ErrNotFound, "no door that is online has the camera %q", camera)
	}
	return enrol.Refuse(enrol.ErrNotFound, "there is no camera %q; this door has %q", camera, s.cameraNames())
}

func (s *server) watch(ctx context.Context, camera string) (<-chan pipeline.View, error) {
	if !slices.Contains(s.cameraNames(), camera) {
		return nil, s.noSuchCamera(camera)
	}
	views, err := s.Cameras.Watch(ctx, camera)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoFrames, err)
	}
	return views, nil
}

// view answers with the camera's next frame.
func (s *server) view(_ http.ResponseWriter, r *http.Request) (any, error) {
	ctx, cancel := context.WithTimeout(r.Context(), frameWait)
	defer cancel()
	views, err := s.watch(ctx, r.PathValue("camera"))
	if err != nil {
		return nil, err
	}
	view, sent := <-views
	if !sent {
		return nil, errNoFrames
	}
	answer := api.View{Width: view.Width, Height: view.Height, JPEG: view.JPEG, Faces: []api.Face{}}
	for _, f := range view.Faces {
		answer.Faces = append(answer.Faces, api.Face{
			Box:   [4]int{f.Box.Min.X, f.Box.Min.Y, f.Box.Dx(), f.Box.Dy()},
			Visit: f.Visit, Type: f.Type, Name: f.Name, Granted: f.Granted, Reason: f.Reason,
		})
	}
	return answer, nil
}

// capture picks pictures of the person at a camera. It stores nothing, so that they can be checked first.
func (s *server) capture(_ http.ResponseWriter, r *http.Request) (any, error) {
	release, err := s.uploads.take(r.Context())
	if err != nil {
		return nil, err
	}
	defer release()
	camera := r.PathValue("camera")
	frames, err := s.record(r.Context(), camera)
	if err != nil {
		return nil, err
	}
	picker, err := pick.Open(s.ModelsDir, s.Cameras.Zone(camera))
	if err != nil {
		return nil, err
	}
	defer picker.Close()
	for _, jpeg := range frames {
		frame, err := picture.Decode(jpeg)
		if err != nil {
			return nil, err
		}
		err = picker.Add(frame)
		opencv.Free(&frame)
		if err != nil {
			return nil, err
		}
	}
	photos, err := picker.Pictures()
	return api.Capture{Photos: photos}, err
}

// record only collects frames, so that a slow machine sees as much of the person as a fast one.
func (s *server) record(ctx context.Context, camera string) (frames [][]byte, err error) {
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	end := time.AfterFunc(pick.FrameWait, cancel)
	defer end.Stop()
	views, err := s.watch(watching, camera)
	if err != nil {
		return nil, err
	}
	var last time.Time
	for view := range views {
		if len(frames) == 0 {
			end.Reset(pick.CameraTime)
		}
		if time.Since(last) >= pick.Interval {
			frames = append(frames, view.JPEG)
			last = time.Now()
		}
	}
	if len(frames) == 0 {
		return nil, errNoFrames
	}
	return frames, ctx.Err()
}
