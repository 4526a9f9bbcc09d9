package pipeline

import (
	"slices"
	"sync"
	"time"

	"gocv.io/x/gocv"

	"facegate/daemon/visit"
	"facegate/detect/picture"
	"facegate/internal/enrol/pick"
	"facegate/internal/event"
)

const (
	maxPictures = 100
	pictureSide = 384
)

// Pictures holds the best picture of each recent visit, in memory only.
// The zero value is ready to use. It is safe for concurrent use.
type Pictures struct {
	mutex  sync.Mutex
	recent []visitPicture // oldest first
}

type visitPicture struct {
	visit  string
	person string // the id of whoever it shows or resembles, if anybody
	jpeg   []byte
}

// Get returns the JPEG picture of a recent visit.
func (p *Pictures) Get(visitID string) ([]byte, bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if found := p.find(visitID); found != nil {
		return found.jpeg, true
	}
	return nil, false
}

// KeepOnly erases the pictures of people who are no longer enrolled.
func (p *Pictures) KeepOnly(enrolled func(personID string) bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.recent = slices.DeleteFunc(p.recent, func(v visitPicture) bool { return v.person != "" && !enrolled(v.person) })
}

// Erase deletes the pictures that shows reports. It holds no lock meanwhile, so shows may be slow.
func (p *Pictures) Erase(shows func(jpeg []byte) bool) {
	p.mutex.Lock()
	recent := slices.Clone(p.recent)
	p.mutex.Unlock()
	erased := map[string]bool{}
	for _, v := range recent {
		erased[v.visit] = shows(v.jpeg)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.recent = slices.DeleteFunc(p.recent, func(v visitPicture) bool { return erased[v.visit] })
}

func (p *Pictures) find(visitID string) *visitPicture {
	for i := range p.recent {
		if p.recent[i].visit == visitID {
			return &p.recent[i]
		}
	}
	return nil
}

func (p *Pictures) put(visitID string, jpeg []byte) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if found := p.find(visitID); found != nil {
		found.jpeg = jpeg
		return
	}
	if len(p.recent) == maxPictures {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	p.recent = append(p.recent, visitPicture{visit: visitID, jpeg: jpeg})
}

// attribute notes whom the picture of an event's visit shows, and returns the picture or nil.
func (p *Pictures) attribute(e event.Event) []byte {
	if p == nil {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	found := p.find(e.Visit)
	if found == nil {
		return nil
	}
	found.person = e.LooksLike
	if e.Person != nil {
		found.person = e.Person.ID
	}
	return found.jpeg
}

// keepPictures encodes the faces that are their visit's best so far: an event may come after the face has gone.
func (p *Pipeline) keepPictures(frame gocv.Mat, faces []visit.Face) {
	for i, face := range faces {
		if !face.BestPicture || p.options.Pictures == nil {
			continue
		}
		start := time.Now()
		jpeg, err := picture.JPEGPart(frame, pick.Portrait(p.observations[i].Box), pictureSide)
		p.options.Metrics.Picture.Since(start)
		if err != nil {
			p.countError(err)
			continue
		}
		p.options.Pictures.put(face.Visit, jpeg)
	}
}
