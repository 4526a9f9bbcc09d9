package mosquitto

import (
	"crypto/rand"
	"slices"
	"sync"
	"testing"
	"time"

	"facegate/internal/wake"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"go.uber.org/goleak"
)

// observer is the user behind Broker.Subscribe and Broker.Publish.
const observer = "observer"

// Message is what a subscriber received.
type Message struct {
	Topic    string
	Payload  []byte
	QoS      byte
	Retained bool // it was stored before the subscription began
	Received time.Time
}

// HasPayload returns a test for messages with this payload.
func HasPayload(payload string) func(Message) bool {
	return func(m Message) bool { return string(m.Payload) == payload }
}

// User acts on the broker under one name.
type User struct {
	broker *Broker
	name   string
}

// As returns a user: one of Users, or with MutualTLS anyone.
func (b *Broker) As(name string) User { return User{broker: b, name: name} }

// Subscribe listens to a topic filter until the test ends.
func (b *Broker) Subscribe(t testing.TB, filter string) *Subscriber {
	t.Helper()
	return b.As(observer).Subscribe(t, filter)
}

// Publish sends a message, and returns once the broker has it.
func (b *Broker) Publish(t testing.TB, topic string, payload []byte, retain bool) {
	t.Helper()
	b.As(observer).Publish(t, topic, payload, retain)
}

// Subscribe listens to a topic filter until the test ends.
func (u User) Subscribe(t testing.TB, filter string) *Subscriber {
	t.Helper()
	s := &Subscriber{user: u, filter: filter, changed: wake.New()}
	s.connect(t)
	u.broker.subscribers[s] = true
	t.Cleanup(func() {
		delete(u.broker.subscribers, s)
		s.client.Disconnect(100)
	})
	return s
}

// Publish sends a message, and returns once the broker has it or has dropped it.
func (u User) Publish(t testing.TB, topic string, payload []byte, retain bool) {
	t.Helper()
	client := u.connect(t, mqtt.NewMemoryStore())
	defer client.Disconnect(1000)
	await(t, "publishing on "+topic, client.Publish(topic, 1, retain, payload))
}

func (u User) connect(t testing.TB, store mqtt.Store) mqtt.Client {
	t.Helper()
	options := mqtt.NewClientOptions().AddBroker(u.broker.URL).SetClientID("test-" + rand.Text()).
		SetStore(store).SetAutoReconnect(false).SetKeepAlive(time.Hour) // outlasts any freeze
	if u.broker.passwords {
		options.SetUsername(u.name).SetPassword(Password(u.name))
	}
	if u.broker.authority != nil {
		options.SetTLSConfig(u.broker.clientTLS(u.name))
	}
	client := mqtt.NewClient(options)
	await(t, "connecting as "+u.name, client.Connect())
	return client
}

// IgnoreLastRequests lets goleak pass a request that met a closing connection,
// which paho holds for 30 seconds before it gives up.
func IgnoreLastRequests() goleak.Option {
	return goleak.IgnoreAnyFunction("facegate/daemon/broker.(*session).await.func1")
}

func await(t testing.TB, what string, token mqtt.Token) {
	t.Helper()
	if !token.WaitTimeout(timeout) {
		t.Fatalf("%s: no answer", what)
	}
	if err := token.Error(); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

// Subscriber collects the messages of one topic filter.
type Subscriber struct {
	user   User
	filter string
	client mqtt.Client
	store  mqtt.Store
	// changed is sent when a message has been received, or has left the store.
	changed wake.Signal

	mutex    sync.Mutex
	messages []Message
	taken    int
}

type watchedStore struct {
	mqtt.Store
	deleted wake.Signal
}

func (s watchedStore) Del(key string) {
	s.Store.Del(key)
	s.deleted.Send()
}

func (s *Subscriber) connect(t testing.TB) {
	t.Helper()
	s.store = watchedStore{Store: mqtt.NewMemoryStore(), deleted: s.changed}
	s.client = s.user.connect(t, s.store)
	await(t, "subscribing to "+s.filter, s.client.Subscribe(s.filter, 1, func(_ mqtt.Client, m mqtt.Message) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.messages = append(s.messages, Message{
			Topic: m.Topic(), Payload: m.Payload(), QoS: m.Qos(), Retained: m.Retained(), Received: time.Now(),
		})
		s.changed.Send()
	}))
}

// Until waits for done, which it calls again after each message.
func (s *Subscriber) Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.After(timeout); !done(); {
		select {
		case <-s.changed:
		case <-deadline:
			t.Fatalf("gave up waiting for %s on %s", what, s.filter)
		}
	}
}

// Messages returns everything received so far.
func (s *Subscriber) Messages() []Message {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.messages)
}

// Settled is Messages after a round trip to the broker, so that it includes what
// the broker had sent by then at QoS 1. Use it to show that something did not arrive.
func (s *Subscriber) Settled(t testing.TB) []Message {
	t.Helper()
	await(t, "asking the broker", s.client.Unsubscribe("nothing"))
	// Inside paho the answer overtakes messages on their way to the handler. Its
	// store holds each until the handler has returned.
	s.Until(t, "messages in flight", func() bool { return len(s.store.All()) == 0 })
	return s.Messages()
}

// Next waits for the first message that Next has not yet returned.
func (s *Subscriber) Next(t testing.TB) Message {
	t.Helper()
	s.Until(t, "a further message", func() bool { return s.taken < len(s.Messages()) })
	s.taken++
	return s.Messages()[s.taken-1]
}

// Await calls Next until a message has the given payload.
func (s *Subscriber) Await(t testing.TB, payload string) Message {
	t.Helper()
	for {
		if message := s.Next(t); string(message.Payload) == payload {
			return message
		}
	}
}
