package broker

import (
	"context"
	"log/slog"
	"sync"

	"facegate/internal/wake"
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
	arrived  wake.Signal
}

func newInbox(ctx context.Context, handler func(Message)) *inbox {
	box := &inbox{arrived: wake.New()}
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
	b.bytes += memoryUse(m)
	for b.bytes > maxBacklogBytes && len(b.backlog) > 1 {
		b.pop()
		if !b.dropping {
			slog.Warn("messages arrive faster than they are handled; dropping the oldest", "topic", m.Topic)
		}
		b.dropping = true
	}
	b.arrived.Send()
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
	b.bytes -= memoryUse(m)
	return m
}

func memoryUse(m Message) int { return len(m.Topic) + len(m.Payload) + messageOverhead }
