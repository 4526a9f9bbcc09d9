package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"gocv.io/x/gocv"

	"facegate/daemon/visit"
	"facegate/daemon/web"
	"facegate/detect"
	"facegate/detect/picture"
)

// Names implements web.Cameras.
func (s *shift) Names() []string { return s.kit.config.CameraNames() }

// Zone implements web.Cameras.
func (s *shift) Zone(camera string) detect.Zone {
	return s.kit.config.Cameras[slices.Index(s.Names(), camera)].Zone
}

// VisitPicture implements web.Cameras.
func (s *shift) VisitPicture(visitID string) ([]byte, bool) { return s.daemon.pictures.get(visitID) }

// Watch implements web.Cameras.
func (s *shift) Watch(ctx context.Context, camera string) (<-chan web.View, error) {
	i := slices.Index(s.Names(), camera)
	if i < 0 {
		return nil, fmt.Errorf("there is no camera %q", camera)
	}
	return s.pipelines[i].viewers.add(ctx), nil
}

// show sends the frame to whoever watches, and reports whether anybody does.
func (p *pipeline) show(frame gocv.Mat, faces []visit.Face) (watched bool) {
	watched, waiting := p.viewers.state()
	if !waiting {
		return watched
	}
	defer p.metrics.Picture.Since(time.Now())
	jpeg, err := picture.JPEG(frame, 0)
	if err != nil {
		p.fail(err)
		return true
	}
	view := web.View{JPEG: jpeg, Width: frame.Cols(), Height: frame.Rows()}
	for i, face := range faces {
		view.Faces = append(view.Faces, web.ViewFace{
			Box: p.sightings[i].Box, Name: face.Name, Type: string(face.Type), Reason: face.Reason, Granted: face.Granted,
		})
	}
	p.viewers.send(view)
	return true
}

// viewers are those who watch one camera. They are safe for concurrent use.
type viewers struct {
	mutex    sync.Mutex
	channels []chan web.View
}

func (v *viewers) add(ctx context.Context) <-chan web.View {
	views := make(chan web.View, 1)
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.channels = append(v.channels, views)
	context.AfterFunc(ctx, func() {
		v.mutex.Lock()
		defer v.mutex.Unlock()
		v.channels = slices.DeleteFunc(v.channels, func(other chan web.View) bool { return other == views })
		close(views)
	})
	return views
}

// state reports whether there are viewers, and whether any has taken its last frame.
func (v *viewers) state() (watched, waiting bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return len(v.channels) > 0, slices.ContainsFunc(v.channels, func(views chan web.View) bool { return len(views) == 0 })
}

func (v *viewers) send(view web.View) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for _, views := range v.channels {
		select {
		case views <- view:
		default:
		}
	}
}
