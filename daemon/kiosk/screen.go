package kiosk

import (
	"maps"
	"sync"
	"time"

	"facegate/daemon/pipeline"
	"facegate/daemon/visit"
	"facegate/internal/event"
)

// What a screen can say. The page has the words.
const (
	sayLook          = "look"
	sayCloser        = "closer"
	sayPIN           = "pin"
	sayWelcome       = "welcome"
	sayNotRecognised = "not_recognised"
	sayTryAgain      = "try_again"
	sayOutOfService  = "out_of_service"
)

// A spoof is refused sooner than a stranger. Showing every refusal this long after a face appears hides which it was.
const refusalDelay = 3500 * time.Millisecond

// A screen is all that the page is told: never a reason, and a name only with a grant.
type screen struct {
	Say  string `json:"say"`
	Name string `json:"name,omitempty"`
	JPEG []byte `json:"jpeg,omitempty"`
}

// A prompter turns views into screens. It is safe for concurrent use.
type prompter struct {
	keypad Keypad

	mutex  sync.Mutex
	visits map[string]seen
}

type seen struct{ first, last time.Time }

// screen addresses the nearest face.
func (p *prompter) screen(view pipeline.View) screen {
	s := screen{Say: sayLook, JPEG: view.JPEG}
	var face pipeline.ViewFace
	var inView time.Duration
	for _, other := range view.Faces {
		if since := p.inView(other.Visit); other.Box.Dx() > face.Box.Dx() {
			face = other
			inView = since
		}
	}
	switch {
	case face.Visit == "":
	case face.Granted:
		s.Say = sayWelcome
		s.Name = face.Name
	case p.keypad.Asks(face.Visit):
		s.Say = sayPIN
	case face.Flaw == event.ReasonTooSmall:
		s.Say = sayCloser
	case face.Reason == visit.ReasonCoolDown:
		s.Say = sayTryAgain
	case face.Type != "" && face.Flaw != event.ReasonTurnedAway && inView >= refusalDelay:
		s.Say = sayNotRecognised
	}
	return s
}

func (p *prompter) inView(visitID string) time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	now := time.Now()
	maps.DeleteFunc(p.visits, func(_ string, s seen) bool { return now.Sub(s.last) > time.Minute })
	s, known := p.visits[visitID]
	if !known {
		s.first = now
	}
	s.last = now
	p.visits[visitID] = s
	return now.Sub(s.first)
}
