// Package broker keeps a connection to an MQTT broker. A message is either
// acknowledged or reported as failed: none is stored and sent later.
package broker

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"facegate/internal/event"
)

const (
	keepAlive   = 10 * time.Second
	pingTimeout = 5 * time.Second
	// On the bulk connection the answer to a ping may queue behind a whole download.
	bulkKeepAlive = 10 * time.Minute
)

// Message is one MQTT message. All are sent at QoS 1.
type Message struct {
	Topic   string
	Payload []byte
	// Retain asks the broker to keep it. On a received message it says that the
	// broker had kept it from before the subscription.
	Retain bool
	// Expires, if set, is when it must no longer reach the broker.
	Expires time.Time
}

// tooLate checks both clocks: consumers go by the wall clock, which may have jumped.
func (m Message) tooLate() bool {
	now := time.Now().Add(travelTime)
	return now.After(m.Expires) || now.Round(0).After(m.Expires)
}

// Client is safe for concurrent use.
type Client struct {
	main, bulk *link
	readback   *readback // nil for a tool
	open       context.Context
	close      context.CancelCauseFunc

	mutex       sync.Mutex
	running     sync.WaitGroup
	bulkStarted bool
	onConnect   []*inbox
}

// Connect checks the settings and their files, and returns at once: the client
// connects and reconnects by itself until Close, or until ctx ends, which does
// the same. With a door id it keeps that door's status topic; a tool passes "".
func Connect(ctx context.Context, config Config, door string) (*Client, error) {
	if _, err := config.load(); err != nil {
		return nil, fmt.Errorf("broker: %w", err)
	}
	status := &presence{topic: event.Topics(door).Status()}
	mainID, bulkID := newClientID(), newClientID()
	c := &Client{
		main: newLink("main", config, func() *mqtt.ClientOptions {
			options := clientOptions(mainID, keepAlive, pingTimeout)
			if door != "" {
				options.SetWill(status.topic, event.Offline, atLeastOnce, true)
			}
			return options
		}),
		bulk: newLink("bulk", config, func() *mqtt.ClientOptions {
			return clientOptions(bulkID, bulkKeepAlive, bulkKeepAlive)
		}),
	}
	if door != "" {
		if err := event.CheckDoor(door); err != nil {
			return nil, err
		}
		c.readback = &readback{
			topics: event.Topics(door), presence: status, changed: c.runHooks, expected: map[*echo]bool{},
		}
		c.main.start, c.main.stop = c.readback.start, status.stop
	}
	c.open, c.close = context.WithCancelCause(ctx)
	c.running.Go(func() { c.main.run(c.open, c.connected) })
	return c, nil
}

func clientOptions(id string, keepAlive, pingTimeout time.Duration) *mqtt.ClientOptions {
	return mqtt.NewClientOptions().SetClientID(id).SetKeepAlive(keepAlive).SetPingTimeout(pingTimeout)
}

// newClientID is random because anything stored would be shared by a cloned SD
// card, and two clients with one id evict each other. Every broker must accept
// 23 letters and digits.
func newClientID() string { return "facegate" + rand.Text()[:15] }

// Check connects once, publishes any messages, leaves, and returns what went wrong.
func Check(ctx context.Context, config Config, messages ...Message) error {
	s, err := dial(ctx, config, mqtt.NewClientOptions().SetClientID(newClientID()))
	if err != nil {
		return err
	}
	defer s.close()
	for _, m := range messages {
		if err := s.publish(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) connected(s *session) {
	// The bulk connection is slow to notice an outage by itself.
	context.AfterFunc(s.alive, func() {
		if bulk := c.bulk.current(); bulk != nil && c.open.Err() == nil {
			bulk.abort(context.Cause(s.alive))
		}
	})
	c.runHooks()
}

func (c *Client) runHooks() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, box := range c.onConnect {
		box.put(Message{})
	}
}

// Publish returns nil once the broker has acknowledged the message. It does not
// wait for a connection. After ErrNotConnected or ErrExpired nothing was sent;
// after another error the broker may or may not have the message.
func (c *Client) Publish(ctx context.Context, m Message) error {
	s := c.main.current()
	if s == nil {
		return ErrNotConnected
	}
	return s.publish(ctx, m)
}

// PublishBulk is Publish over the connection of SubscribeBulk, which must have been called.
func (c *Client) PublishBulk(ctx context.Context, m Message) error {
	s := c.bulk.current()
	if s == nil {
		return ErrNotConnected
	}
	return s.publish(ctx, m)
}

// PublishEvent is Publish for the door's event topic. After a success the caller must call confirm,
// which takes up to a few seconds, and returns ErrEventDropped or ErrStatusDropped if the broker's
// ACL has surely or probably dropped the event.
func (c *Client) PublishEvent(ctx context.Context, m Message) (confirm func(context.Context) error, err error) {
	s := c.main.current()
	if s == nil {
		return nil, ErrNotConnected
	} else if c.readback == nil {
		return func(context.Context) error { return nil }, s.publish(ctx, m)
	}
	e := c.readback.expect(func(echoed Message) bool { return bytes.Equal(echoed.Payload, m.Payload) })
	if err := s.publish(ctx, m); err != nil {
		c.readback.cancel(e)
		return nil, err
	}
	acknowledged := time.Now()
	return func(ctx context.Context) error { return c.readback.confirm(ctx, s, e, acknowledged) }, nil
}

// Problem returns ErrStatusDropped or ErrEventDropped while the broker's ACL drops the door's
// messages, and otherwise nil. It does not block.
func (c *Client) Problem() error {
	if c.readback == nil {
		return nil
	}
	return c.readback.problem()
}

// Subscribe calls handler, in order and on a goroutine of its own, for each message
// that matches filter. The handler may block, publish and subscribe. While
// connected, Subscribe returns once the broker has agreed. The subscription is made
// again on each reconnect, which brings retained messages again, until cancel.
func (c *Client) Subscribe(filter string, handler func(Message)) (cancel func()) {
	return c.main.subscribe(c.open, filter, handler)
}

// SubscribeBulk is Subscribe for payloads of megabytes. They come over a second
// connection, so that events and small messages do not wait behind them.
func (c *Client) SubscribeBulk(filter string, handler func(Message)) (cancel func()) {
	cancel = c.bulk.subscribe(c.open, filter, handler)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.bulkStarted && c.open.Err() == nil {
		c.bulkStarted = true
		c.running.Go(func() { c.bulk.run(c.open, func(*session) {}) })
	}
	return cancel
}

// OnConnect calls hook, on a goroutine of its own, after each connection, the
// present one included, and when the broker starts or stops dropping the door's messages.
// It may be called twice for one, and no more after cancel.
func (c *Client) OnConnect(hook func()) (cancel func()) {
	ctx, stop := context.WithCancel(c.open)
	box := newInbox(ctx, func(Message) { hook() })
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.onConnect = append(c.onConnect, box)
	if c.Connected() {
		box.put(Message{})
	}
	return func() {
		stop()
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.onConnect = slices.DeleteFunc(c.onConnect, func(other *inbox) bool { return other == box })
	}
}

// OnDisconnect calls hook, which must not block, after each connection has ended and before the next begins.
func (c *Client) OnDisconnect(hook func()) (cancel func()) {
	c.main.onDown.Store(&hook, true)
	return func() { c.main.onDown.Delete(&hook) }
}

// WaitConnected returns once the client is connected, with its subscriptions in
// place. If ctx ends first, the error says why the last attempt failed.
func (c *Client) WaitConnected(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.open, func() { cancel(ErrClosed) })()
	return c.main.wait(ctx)
}

// Connected reports whether a connection is open now.
func (c *Client) Connected() bool { return c.main.current() != nil }

// Close marks the door offline and disconnects, within a few seconds whatever the broker does.
func (c *Client) Close() {
	c.mutex.Lock()
	c.close(ErrClosed)
	c.mutex.Unlock()
	c.running.Wait()
}
