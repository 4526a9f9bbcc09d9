package pipeline

import (
	"context"
	"image"
	"slices"
	"sync"
	"time"

	"gocv.io/x/gocv"

	"facegate/daemon/visit"
	"facegate/detect/picture"
)

// A View is one frame and the state of the visits in it. Its receivers share it and must not change it.
type View struct {
	// JPEG is the whole frame at the camera's size, after rotation, with nothing drawn on it.
	JPEG          []byte
	Width, Height int
	Faces         []ViewFace
}

// A ViewFace is a face in a View. Name, Type, Reason and Granted are the visit.Verdict.
type ViewFace struct {
	Box image.Rectangle
	// Visit is the id that the visit's events have.
	Visit              string
	Name, Type, Reason string
	Granted            bool
	// Flaw is what is wrong with the face in this frame, such as "too_small", for a hint to the visitor.
	Flaw string
}

// Subscribe sends views until ctx ends, and then closes the channel. A slow reader misses frames.
func (p *Pipeline) Subscribe(ctx context.Context) <-chan View { return p.viewers.add(ctx) }

// sendView sends the frame to the subscribers, and reports whether there are any.
func (p *Pipeline) sendView(frame gocv.Mat, faces []visit.Face) (viewed bool) {
	viewed, waiting := p.viewers.state()
	if !waiting {
		return viewed
	}
	defer p.options.Metrics.Picture.Since(time.Now())
	jpeg, err := picture.JPEG(frame, 0)
	if err != nil {
		p.countError(err)
		return true
	}
	view := View{JPEG: jpeg, Width: frame.Cols(), Height: frame.Rows()}
	for i, face := range faces {
		view.Faces = append(view.Faces, ViewFace{
			Box:     p.observations[i].Box,
			Visit:   face.Visit,
			Name:    face.Name,
			Type:    string(face.Type),
			Reason:  face.Reason,
			Granted: face.Granted,
			Flaw:    p.observations[i].Flaw,
		})
	}
	p.viewers.send(view)
	return true
}

// viewers are the subscribers to one camera. They are safe for concurrent use.
type viewers struct {
	mutex    sync.Mutex
	channels []chan View
}

func (v *viewers) add(ctx context.Context) <-chan View {
	views := make(chan View, 1)
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.channels = append(v.channels, views)
	context.AfterFunc(ctx, func() {
		v.mutex.Lock()
		defer v.mutex.Unlock()
		v.channels = slices.DeleteFunc(v.channels, func(other chan View) bool { return other == views })
		close(views)
	})
	return views
}

// state reports whether there are viewers, and whether any has taken its last view.
func (v *viewers) state() (viewed, waiting bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return len(v.channels) > 0, slices.ContainsFunc(v.channels, func(views chan View) bool { return len(views) == 0 })
}

func (v *viewers) send(view View) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for _, views := range v.channels {
		select {
		case views <- view:
		default:
		}
	}
}
