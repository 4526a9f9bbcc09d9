package publish

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"facegate/daemon/broker"
)

// state holds the topics of which only the newest message counts, and sends
// them again whenever the broker or Home Assistant may have lost them.
type state struct {
	client  *broker.Client
	sending *retryWorker

	mutex    sync.Mutex
	messages []broker.Message // in the order of their first setting
	unsent   map[string]bool  // by topic
}

func startState(g *group, client *broker.Client) *state {
	s := &state{client: client, unsent: map[string]bool{}}
	s.sending = g.startRetryWorker(s.send)
	return s
}

func (s *state) set(m broker.Message) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch i := slices.IndexFunc(s.messages, func(old broker.Message) bool { return old.Topic == m.Topic }); {
	case i < 0:
		s.messages = append(s.messages, m)
	case bytes.Equal(s.messages[i].Payload, m.Payload):
		return
	default:
		s.messages[i] = m
	}
	s.unsent[m.Topic] = true
	s.sending.request()
}

// clearIf replaces a topic's message, if it has one that contains text.
func (s *state) clearIf(text []byte, blank broker.Message) {
	s.mutex.Lock()
	found := slices.ContainsFunc(s.messages, func(m broker.Message) bool {
		return m.Topic == blank.Topic && bytes.Contains(m.Payload, text)
	})
	s.mutex.Unlock()
	if found {
		s.set(blank)
	}
}

func (s *state) repeat() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, m := range s.messages {
		s.unsent[m.Topic] = true
	}
	s.sending.request()
}

func (s *state) send(ctx context.Context) error {
	for {
		m, found := s.takeUnsent()
		if !found {
			return nil
		}
		if err := s.client.Publish(ctx, m); err != nil {
			s.mutex.Lock()
			s.unsent[m.Topic] = true
			s.mutex.Unlock()
			return err
		}
	}
}

func (s *state) takeUnsent() (m broker.Message, found bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, m := range s.messages {
		if s.unsent[m.Topic] {
			delete(s.unsent, m.Topic)
			return m, true
		}
	}
	return broker.Message{}, false
}
