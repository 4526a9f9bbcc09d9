package daemon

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
	recentVisits = 100
	pictureSide  = 384
)

// pictures holds the best picture of each recent visit, in memory only. It is safe for concurrent use.
type pictures struct {
	mutex  sync.Mutex
	recent []visitPicture // oldest first
}

type visitPicture struct {
	visit  string
	person string // the id of whoever it shows or resembles, if anybody
	jpeg   []byte
}

// keepPictures encodes the faces that are their visit's best so far: an event may come after the face has gone.
func (p *pipeline) keepPictures(frame gocv.Mat, faces []visit.Face) {
	if p.shift.kit.config.Recording() && !p.shift.exit.WantsPicture(event.Unknown) {
		return
	}
	for i, face := range faces {
		if !face.BestPicture {
			continue
		}
		start, box := time.Now(), p.sightings[i].Box
		if jpeg, err := picture.JPEGPart(frame, pick.Portrait(box), pictureSide); err != nil {
			p.fail(err)
		} else {
			p.shift.daemon.pictures.put(face.Visit, jpeg)
		}
		p.metrics.Picture.Since(start)
	}
}

func (p *pictures) find(visit string) *visitPicture {
	for i := range p.recent {
		if p.recent[i].visit == visit {
			return &p.recent[i]
		}
	}
	return nil
}

func (p *pictures) put(visit string, jpeg []byte) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if known := p.find(visit); known != nil {
		known.jpeg = jpeg
		return
	}
	if len(p.recent) == recentVisits {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	p.recent = append(p.recent, visitPicture{visit: visit, jpeg: jpeg})
}

func (p *pictures) get(visit string) ([]byte, bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if known := p.find(visit); known != nil {
		return known.jpeg, true
	}
	return nil, false
}

// claim returns the picture of an event's visit, or nil, and notes whom it shows.
func (p *pictures) claim(e event.Event) []byte {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	known := p.find(e.Visit)
	if known == nil {
		return nil
	}
	if known.person = e.LooksLike; e.Person != nil {
		known.person = e.Person.ID
	}
	return known.jpeg
}

// keepOnly erases the pictures of people who are no longer enrolled.
func (p *pictures) keepOnly(enrolled func(person string) bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.recent = slices.DeleteFunc(p.recent, func(known visitPicture) bool { return known.person != "" && !enrolled(known.person) })
}
