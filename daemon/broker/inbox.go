package broker

import (
	"context"
	"log/slog"
	"sync"
)

const (
	maxBacklogBytes = maxPacket
	messageOverhead = 128
)

// inbox runs a handler in order, away from paho's goroutine, where a handler
// that blocks or publishes would stop the connection.
type inbox struct {
	mutex    sync.Mutex
	backlog  []Message
	bytes    int
	dropping bool
	arrived  chan struct{}
}

func newInbox(ctx context.Context, handler func(Message)) *inbox {
	box := &inbox{arrived: make(chan struct{}, 1)}
	go func() {
		for ctx.Err() == nil {
			if m, ok := box.take(); ok {
				handler(m)
				continue
			}
			select {
			case <-box.arrived:
			case <-ctx.Done():
			}
		}
	}()
	return box
}

// put never blocks. Past the limit the oldest messages go, since retained
// topics are superseded by the newest.
func (b *inbox) put(m Message) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.backlog = append(b.backlog, m)
	b.bytes += weight(m)
	for b.bytes > maxBacklogBytes && len(b.backlog) > 1 {
		b.pop()
		if !b.dropping {
			slog.Warn("messages arrive faster than they are handled; dropping the oldest", "topic", m.Topic)
		}
		b.dropping = true
	}
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

func (b *inbox) take() (Message, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.backlog) == 0 {
		b.dropping = false
		return Message{}, false
	}
	return b.pop(), true
}

func (b *inbox) pop() Message {
	m := b.backlog[0]
	b.backlog[0] = Message{} // frees the payload
	b.backlog = b.backlog[1:]
	b.bytes -= weight(m)
	return m
}

func weight(m Message) int { return len(m.Topic) + len(m.Payload) + messageOverhead }
