package broker

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"facegate/internal/event"
)

const (
	echoTimeout = 2 * time.Second
	// probeInterval is how soon a change of the ACL is noticed, as it does not end a connection.
	probeInterval = 15 * time.Second
)

var (
	// ErrEventDropped means that the broker acknowledged an event and did not pass it on.
	ErrEventDropped = errors.New("the broker dropped the last event: " +
		"its ACL must let this door's user write and read facegate/<door>/event")
	// ErrStatusDropped means that the door's status does not come back from the broker.
	ErrStatusDropped = errors.New("the broker does not pass on this door's status, so it probably drops events too: " +
		"log in under the door id, or let this user write and read facegate/<door>/# in the ACL")
)

// readback finds out whether the broker passes a door's messages on. MQTT 3.1.1 acknowledges what
// an ACL drops, so the door listens for its own. It sends nothing that it would not send anyway.
//
// Every door may read its status, which stands in for its events. An ACL that also lets it read its
// camera topics is taken to let it read its events, and then each real event is checked.
type readback struct {
	topics   event.Topics
	presence *presence
	changed  func() // called when statusDropped changes

	statusDropped, eventDropped atomic.Bool
	readsEvents                 atomic.Bool
	statusOnly                  bool // the broker hangs up on a subscription that it denies

	probing sync.Mutex
	proven  *session // the last one whose own announcement came back

	mutex    sync.Mutex
	expected map[*echo]bool
}

// An echo is a message that should come back.
type echo struct {
	matches func(Message) bool
	heard   chan struct{}
}

func (r *readback) expect(matches func(Message) bool) *echo {
	e := &echo{matches: matches, heard: make(chan struct{})}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.expected[e] = true
	return e
}

func (r *readback) cancel(e *echo) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.expected, e)
}

// hear runs on paho's goroutine, and must not block.
func (r *readback) hear(m Message) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for e := range r.expected {
		if e.matches(m) {
			close(e.heard)
			delete(r.expected, e)
		}
	}
}

// await reports whether the echo came. Silence counts only if the broker still answers.
func (r *readback) await(ctx context.Context, s *session, e *echo, sent time.Time) (heard bool, err error) {
	defer r.cancel(e)
	wait := func(timeout time.Duration) bool {
		select {
		case <-e.heard:
		case <-time.After(timeout):
		case <-s.alive.Done():
		case <-ctx.Done():
		}
		select {
		case <-e.heard:
			return true
		default:
			return false
		}
	}
	if wait(echoTimeout - time.Since(sent)) {
		return true, nil
	}
	asked := time.Now()
	if err := s.ping(ctx); err != nil {
		return false, err
	}
	// Inside paho the answer may overtake a message that a slow broker sent just before it.
	return wait(20*time.Millisecond + min(time.Since(asked), time.Second)), nil
}

// start runs on each new connection.
func (r *readback) start(s *session) error {
	r.readsEvents.Store(false)
	first := r.expect(r.isOnline(false))
	err := r.presence.start(s, r.hear)
	if err == nil && !r.statusOnly {
		if s.subscribe(r.topics.Event(), r.hear) == nil {
			_ = r.subscribeCameras(s)
		}
		err = context.Cause(s.alive)
		r.statusOnly = err != nil
	}
	if err != nil {
		r.cancel(first)
		return err
	}
	r.probing.Lock() // until the first result
	go func() {
		if heard, err := r.await(s.alive, s, first, time.Now()); err == nil {
			r.noteStatus(s, heard)
		}
		r.probing.Unlock()
		for s.alive.Err() == nil {
			select {
			case <-time.After(probeInterval):
				r.probe(s)
			case <-s.alive.Done():
			}
		}
	}()
	return nil
}

func (r *readback) subscribeCameras(s *session) error {
	return s.subscribe(r.topics.Under("camera/+"), func(m Message) {
		r.readsEvents.Store(true)
		r.hear(m)
	})
}

func (r *readback) isOnline(retained bool) func(Message) bool {
	return func(m Message) bool {
		return m.Topic == r.topics.Status() && string(m.Payload) == event.Online && m.Retain == retained
	}
}

// probe first subscribes again, which brings the retained status and disturbs no other client.
func (r *readback) probe(s *session) {
	r.probing.Lock()
	defer r.probing.Unlock()
	try := func(retained bool, ask func(*session) error) (bool, error) {
		e := r.expect(r.isOnline(retained))
		_ = ask(s) // a failure shows as silence, or as the end of the connection
		return r.await(s.alive, s, e, time.Now())
	}
	if r.proven == s {
		if heard, err := try(true, r.presence.subscribe); heard || err != nil {
			return
		}
	}
	_ = r.presence.subscribe(s) // it may have been refused before
	if heard, err := try(false, r.presence.announce); err == nil {
		r.noteStatus(s, heard)
	}
}

func (r *readback) noteStatus(s *session, heard bool) {
	r.proven = s
	if !heard {
		r.proven = nil
		r.presence.echoes.Store(0)
	}
	switch wasDropped := r.statusDropped.Swap(!heard); {
	case !heard && !wasDropped:
		slog.Error(ErrStatusDropped.Error())
		r.changed()
	case heard && wasDropped:
		slog.Info("the broker passes this door's messages on again")
		r.changed()
	}
}

// confirm judges an event that the broker acknowledged at the given time.
func (r *readback) confirm(ctx context.Context, s *session, e *echo, acknowledged time.Time) error {
	defer r.cancel(e)
	if r.readsEvents.Load() {
		heard, err := r.await(ctx, s, e, acknowledged)
		if err != nil {
			return r.problem()
		}
		if heard || r.stillReadsEvents(ctx, s) {
			r.eventDropped.Store(!heard)
			if heard {
				return nil
			}
			return ErrEventDropped
		}
	}
	if !r.statusDropped.Load() {
		r.probe(s)
	}
	select {
	case <-e.heard:
		r.eventDropped.Store(false)
		return nil
	default:
	}
	if r.statusDropped.Load() {
		return ErrStatusDropped
	}
	r.eventDropped.Store(false) // nothing could ever clear it under this ACL
	return nil
}

// stillReadsEvents asks for the retained camera topics again, as the ACL may have been reloaded.
func (r *readback) stillReadsEvents(ctx context.Context, s *session) bool {
	e := r.expect(func(m Message) bool { return m.Retain && m.Topic != r.topics.Status() })
	_ = r.subscribeCameras(s)
	heard, _ := r.await(ctx, s, e, time.Now())
	r.readsEvents.Store(heard)
	return heard
}

func (r *readback) problem() error {
	switch {
	case r.statusDropped.Load():
		return ErrStatusDropped
	case r.eventDropped.Load():
		return ErrEventDropped
	}
	return nil
}
