package broker

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"facegate/internal/retry"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 2 * time.Second
	// A connection that held this long resets the back-off.
	stableAfter = 5 * time.Second
)

// link keeps one connection up, with its subscriptions.
type link struct {
	name    string
	config  Config
	options func() *mqtt.ClientOptions
	// start runs on each new connection, and stop on the last one.
	start func(*session) error
	stop  func(*session)

	onDown sync.Map // its keys are pointers to hooks

	// subscribing orders changes of subscription on the wire.
	subscribing sync.Mutex

	mutex   sync.Mutex
	session *session      // nil while down
	ready   *session      // the last one whose subscriptions were all made
	renewed chan struct{} // closed and replaced when ready changes
	cause   error         // why it is down
	inboxes map[string][]*inbox
}

func newLink(name string, config Config, options func() *mqtt.ClientOptions) *link {
	return &link{
		name: name, config: config, options: options,
		start: func(*session) error { return nil }, stop: (*session).close,
		renewed: make(chan struct{}), inboxes: map[string][]*inbox{},
	}
}

// run reconnects until ctx ends, and calls onUp for each connection.
func (l *link) run(ctx context.Context, onUp func(*session)) {
	backoff := retry.New(firstRetry, lastRetry)
	reported := ""
	for {
		s, err := l.connect(ctx)
		if err == nil {
			slog.Info("broker connected", "address", s.address, "connection", l.name)
			since := time.Now()
			onUp(s)
			select {
			case <-s.alive.Done():
			case <-ctx.Done():
				l.stop(s)
			}
			err = context.Cause(s.alive)
			reported = ""
			if time.Since(since) > stableAfter {
				backoff.Reset()
			}
		}
		l.setDown(err)
		for hook := range l.onDown.Range {
			(*hook.(*func()))()
		}
		if ctx.Err() != nil {
			return
		}
		// One line for an outage, not one for each attempt.
		if advice := Advice(err); advice != reported {
			slog.Warn("broker not connected; retrying", "connection", l.name, "error", err, "advice", advice)
			reported = advice
		}
		if !backoff.Wait(ctx) {
			return
		}
	}
}

func (l *link) connect(ctx context.Context) (*session, error) {
	s, err := dial(ctx, l.config, l.options())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { s.abort(ErrClosed) })()

	l.subscribing.Lock()
	defer l.subscribing.Unlock()
	if err := l.start(s); err != nil {
		s.abort(err)
		return nil, err
	}
	// Usable before subscribing: a handler may answer its first retained message at once.
	l.mutex.Lock()
	l.session = s
	filters := slices.Sorted(maps.Keys(l.inboxes))
	l.mutex.Unlock()
	for _, filter := range filters {
		l.subscribeOn(s, filter)
	}
	if err := context.Cause(s.alive); err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ready = s
	close(l.renewed)
	l.renewed = make(chan struct{})
	return s, nil
}

func (l *link) setDown(cause error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.session = nil
	l.cause = cause
}

// current returns the live connection, or nil.
func (l *link) current() *session {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.session == nil || l.session.alive.Err() != nil {
		return nil
	}
	return l.session
}

// subscribeOn subscribes on one connection, and gives that up if it does not answer.
func (l *link) subscribeOn(s *session, filter string) {
	err := s.subscribe(filter, func(m Message) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		for _, box := range l.inboxes[filter] {
			box.put(m)
		}
	})
	if errors.Is(err, errRefused) {
		slog.Warn("the broker refused a subscription; check its ACL", "topic", filter)
	} else if err != nil {
		s.abort(err)
	}
}

func (l *link) subscribe(ctx context.Context, filter string, handler func(Message)) (cancel func()) {
	ctx, stop := context.WithCancel(ctx)
	box := newInbox(ctx, handler)

	l.subscribing.Lock()
	defer l.subscribing.Unlock()
	l.mutex.Lock()
	l.inboxes[filter] = append(l.inboxes[filter], box)
	l.mutex.Unlock()
	if s := l.current(); s != nil {
		l.subscribeOn(s, filter)
	}
	return sync.OnceFunc(func() {
		stop()
		l.unsubscribe(filter, box)
	})
}

func (l *link) unsubscribe(filter string, box *inbox) {
	l.subscribing.Lock()
	defer l.subscribing.Unlock()
	l.mutex.Lock()
	l.inboxes[filter] = slices.DeleteFunc(l.inboxes[filter], func(other *inbox) bool { return other == box })
	last := len(l.inboxes[filter]) == 0
	if last {
		delete(l.inboxes, filter)
	}
	l.mutex.Unlock()
	if s := l.current(); s != nil && last {
		if err := s.unsubscribe(context.Background(), filter); err != nil {
			s.abort(err)
		}
	}
}

// wait returns once the link is up and subscribed.
func (l *link) wait(ctx context.Context) error {
	for {
		l.mutex.Lock()
		ready, renewed := l.ready, l.renewed
		l.mutex.Unlock()
		if ready != nil && ready.alive.Err() == nil {
			return nil
		}
		select {
		case <-renewed:
		case <-ctx.Done():
			l.mutex.Lock()
			defer l.mutex.Unlock()
			return notConnected(ctx, l.cause)
		}
	}
}
