package broker

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"facegate/internal/event"
)

// presence keeps a door's status topic true.
type presence struct {
	topic string

	// mutex orders announcements, so that no "online" follows the last "offline".
	mutex   sync.Mutex
	stopped bool
	// echoes counts own announcements that the broker has yet to send back.
	echoes  atomic.Int32
	receive atomic.Pointer[func(Message)] // the handler of the present connection
}

// start announces the door, and then watches the topic. The will of a former
// run fires late after a power cut, and that of a cloned SD card at any time.
func (p *presence) start(s *session, hear func(Message)) error {
	p.echoes.Store(0)
	box := newInbox(s.alive, func(m Message) { p.observe(s, m) })
	p.receive.Store(new(func(m Message) {
		hear(m)
		box.put(m)
	}))
	_ = p.subscribe(s) // a broker that refuses this still gets the status
	return p.announce(s)
}

func (p *presence) subscribe(s *session) error { return s.subscribe(p.topic, *p.receive.Load()) }

func (p *presence) announce(s *session) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stopped {
		return nil
	}
	p.echoes.Add(1)
	return p.publish(s.alive, s, event.Online)
}

func (p *presence) observe(s *session, m Message) {
	switch {
	case m.Retain: // from before this connection
	case string(m.Payload) != event.Online:
		_ = p.announce(s) // fails only with the connection, and the next one announces again
	case p.echoes.Add(-1) < 0:
		p.echoes.Add(1)
		slog.Warn("another device uses this door id; give each door its own", "topic", p.topic)
	}
}

func (p *presence) stop(s *session) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.abort(ErrNoAnswer) })()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.stopped = true
	if err := p.publish(ctx, s, event.Offline); err != nil {
		s.abort(err) // without a DISCONNECT, the broker publishes the will
		return
	}
	s.close()
}

func (p *presence) publish(ctx context.Context, s *session, status string) error {
	return s.send(ctx, Message{Topic: p.topic, Payload: []byte(status), Retain: true})
}
