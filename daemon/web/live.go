package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"facegate/daemon/web/api"
	"facegate/enrol"
)

const frameWait = 3 * time.Second

func (s *server) cameraNames() []string {
	if s.Cameras == nil {
		return []string{}
	}
	return append([]string{}, s.Cameras.Names()...)
}

func (s *server) watch(ctx context.Context, camera string) (<-chan View, error) {
	if names := s.cameraNames(); !slices.Contains(names, camera) {
		return nil, fmt.Errorf("camera %q: %w; this door has %q", camera, enrol.ErrNotFound, names)
	}
	return s.Cameras.Watch(ctx, camera)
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
			Box:  [4]int{f.Box.Min.X, f.Box.Min.Y, f.Box.Dx(), f.Box.Dy()},
			Type: f.Type, Name: f.Name, Granted: f.Granted, Reason: f.Reason,
		})
	}
	return answer, nil
}
