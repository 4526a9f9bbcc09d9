// Package network reads RTSP and HTTP cameras, and replaces a connection that has fallen behind, or may have.
package network

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"syscall"
	"time"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/fault"
	"facegate/capture/internal/picture"
	"facegate/internal/retry"
)

const (
	// A connection is replaced when its lag has been over lagLimit for lagTime.
	lagLimit = 600 * time.Millisecond
	lagTime  = 300 * time.Millisecond
	// It is also replaced when its doubt is over idleDoubt, or over freshDoubt while fresh frames are needed.
	idleDoubt  = 5 * time.Second
	freshDoubt = 400 * time.Millisecond
	// maxLifetime bounds the index that FFmpeg keeps of a fragmented MP4.
	maxLifetime = time.Hour
	// A camera that has not answered a second connection in answerTime is taken to serve one at a time.
	answerTime = 300 * time.Millisecond
	// overlapTime bounds how long two connections are open.
	overlapTime = 1500 * time.Millisecond
	// A camera has up to redials tries, redialPause apart, to notice that a connection is closed.
	redials     = 20
	redialPause = 100 * time.Millisecond
)

// Demand is what the consumer of the frames asks for.
type Demand interface {
	// Wanted reports whether a frame that arrives at this time would be used.
	Wanted(at time.Duration) bool
	// NeedsFresh reports whether the consumer is about to act on the frames' age.
	NeedsFresh(at time.Duration) bool
}

// Options describe a camera.
type Options struct {
	// URL includes the password.
	URL string
	// Interval is the least time between two requests for a snapshot, and IdleInterval the most.
	Interval, IdleInterval time.Duration
	Demand                 Demand
	History                *delay.History
	// Warn is told why frames are being dropped.
	Warn func(error)
}

// A Stream gives a camera's frames. It is not for concurrent use.
type Stream struct {
	Options
	dial dialer
	// current gives the frames. During a renewal, next is opened beside it, and current may be nil.
	current, next *session
	// unanswered fires answerTime into a renewal, and starved overlapTime into it.
	unanswered, starved <-chan time.Time
	// exclusive is true if the camera answers a second connection, but sends it nothing while the first is open.
	exclusive bool
	redials   int
	// taken is when the last packet was decoded.
	taken time.Duration
	// connected is true once a frame has counted.
	connected bool
	// A renewal because of lag waits until notBefore, which moves away while renewals do not help.
	backOff   *retry.Backoff
	notBefore time.Duration
}

// Open starts connecting. Grab reports a failure.
func Open(options Options) (*Stream, error) {
	address, err := url.Parse(options.URL)
	if err != nil {
		return nil, errors.New("not a valid URL")
	}
	s := &Stream{Options: options, backOff: retry.New(time.Second, time.Minute)}
	if strings.HasPrefix(address.Scheme, "rtsp") {
		s.dial = (&rtspCamera{address: address}).dial
	} else {
		s.dial = newHTTPCamera(address, options).dial
	}
	s.current = s.connect(0)
	return s, nil
}

// Close ends the connections.
func (s *Stream) Close() {
	s.current.close()
	s.next.close()
}

// Grab waits for a frame that is not known to be too old, and returns the earliest time at which it was taken.
func (s *Stream) Grab() (captured time.Duration, err error) {
	for {
		var ok bool
		select {
		case received := <-s.current.packets():
			if received.err != nil {
				err = s.currentFailed(received.err)
				break
			}
			captured, ok = s.take(s.current, received)
			s.renewIfDue()
		case received := <-s.next.packets():
			if received.err != nil {
				err = s.nextFailed(received.err)
				break
			}
			captured, ok = s.take(s.next, received)
			if !s.next.estimate.Backlog {
				s.promote()
			}
		case <-s.unanswered:
			if !s.next.answered.Load() {
				s.closeCurrent()
			}
		case <-s.starved:
			s.exclusive = s.exclusive || s.current != nil && s.next.count == 0 && s.current.estimate.Doubt > 0
			s.closeCurrent()
		}
		if ok || err != nil {
			return captured, err
		}
	}
}

// Retrieve converts the frame last grabbed, unless it is damaged.
func (s *Stream) Retrieve(into *picture.Picture) bool { return s.current.connection.convert(into) }

// take measures and decodes a packet. It returns the time of a frame that is fit to use.
func (s *Stream) take(from *session, received packet) (captured time.Duration, ok bool) {
	estimate := from.measure(received, s.History, s.connected)
	age := estimate.Lag + estimate.Margin + delay.Now() - received.At
	late := age > delay.MaxAge
	superseded := age > lagLimit && len(from.queue) > 0
	usable := !late && !superseded && !estimate.Backlog
	switch {
	case late && received.requested != 0:
		s.Warn(errSlowSnapshot)
	case late:
		s.Warn(errLate)
	case usable:
		// Of frames that arrive together, as in a fragment of MP4, the consumer would otherwise
		// see only one. They are played faster than they were filmed, so that no queue lasts.
		time.Sleep(s.taken + estimate.Early*2/3 - delay.Now())
	}
	s.taken = delay.Now()
	captured, ok = from.connection.decode(received, received.At-estimate.Age(), usable && s.Demand.Wanted(delay.Now()))
	s.connected = s.connected || ok && usable
	return captured, ok && usable
}

func (s *Stream) renewIfDue() {
	c := s.current
	now := delay.Now()
	if c.lateSince == 0 {
		s.backOff.Reset()
	}
	switch {
	case s.next != nil:
		return
	case c.lateSince != 0 && c.arrived-c.lateSince > lagTime && now >= s.notBefore:
		s.notBefore = now + s.backOff.NextBackOff()
	case c.estimate.Doubt > idleDoubt, c.estimate.Doubt > freshDoubt && s.Demand.NeedsFresh(now):
	case c.connection.indexed() && now-c.opened > maxLifetime && !c.irreplaceable:
	default:
		return
	}
	s.next = s.connect(0)
	s.unanswered = time.After(answerTime)
	s.starved = time.After(overlapTime)
	if s.exclusive {
		s.starved = time.After(0)
	}
	s.redials = 0
}

func (s *Stream) closeCurrent() {
	s.current.close()
	s.current = nil
}

func (s *Stream) promote() {
	s.closeCurrent()
	s.current = s.next
	s.next = nil
	s.unanswered = nil
	s.starved = nil
}

func (s *Stream) currentFailed(err error) error {
	if s.next != nil {
		s.closeCurrent()
		return nil
	}
	// It ended before it had ever slowed to a camera's pace.
	if ended(err) && !s.connected && s.current.estimate.Backlog && s.current.count > 5 {
		return fault.ErrRecording
	}
	return explain(err)
}

func (s *Stream) nextFailed(err error) error {
	s.next.close()
	s.next = nil
	s.unanswered = nil
	s.starved = nil
	// A server that stops listening at its first client, as ffmpeg does, would be gone for good.
	if s.current != nil && errors.Is(err, syscall.ECONNREFUSED) {
		s.current.irreplaceable = true
		return nil
	}
	s.redials++
	// Cameras lock an account after a few refused logins.
	if s.redials > redials || errors.Is(err, errLogin) {
		return explain(err)
	}
	s.closeCurrent()
	s.next = s.connect(redialPause)
	return nil
}

func (s *Stream) connect(after time.Duration) *session {
	return startSession(func(ctx context.Context) (connection, error) {
		select {
		case <-time.After(after):
			return s.dial(ctx)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
}
