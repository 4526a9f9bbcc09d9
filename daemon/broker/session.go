package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = 2 * time.Second
	// travelTime is how long before its expiry a message must leave.
	travelTime = 200 * time.Millisecond
	// maxPacket bounds what the broker can make this process hold for one message.
	maxPacket        = 256 << 20
	atLeastOnce      = 1
	subscribeRefused = 0x80
)

// session is one connection, with a paho client of its own. paho replays what
// was not acknowledged when it reconnects, however old, so it never reconnects here.
type session struct {
	client  mqtt.Client
	address string
	alive   context.Context // its cause says why the connection ended
	abort   context.CancelCauseFunc
}

// dial connects once. options has the client id, the will and the keep-alive.
func dial(ctx context.Context, config Config, options *mqtt.ClientOptions) (*session, error) {
	target, err := config.load()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", target.address)
	if err != nil {
		return nil, err
	}
	// Closing then discards unsent bytes. Otherwise the kernel would go on
	// trying, and deliver an old event when the network is back.
	if tcp, ok := socket.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	conn := socket
	var certificateAsked atomic.Bool
	if target.tls != nil {
		target.tls.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			certificateAsked.Store(true)
			return &target.certificate, nil
		}
		conn = tls.Client(socket, target.tls)
	}

	s := &session{address: target.address}
	s.alive, s.abort = context.WithCancelCause(context.Background())
	s.client = mqtt.NewClient(options.
		AddBroker(target.address).
		SetCustomOpenConnectionFn(func(*url.URL, mqtt.ClientOptions) (net.Conn, error) { return conn, nil }).
		SetUsername(target.username).SetPassword(target.password).
		SetProtocolVersion(4).SetAutoReconnect(false).
		SetMaxIncomingPacketSize(maxPacket).
		SetConnectionLostHandler(func(_ mqtt.Client, err error) { s.abort(err) }))
	connected := s.client.Connect()
	context.AfterFunc(s.alive, func() {
		_ = socket.Close()
		connected.Wait()
		s.client.Disconnect(0) // only ends paho's goroutines: the socket is gone
	})
	if err := s.await(ctx, func() mqtt.Token { return connected }); err != nil {
		s.abort(err)
		// TLS 1.3 refuses a client after the handshake, often by a bare reset.
		if certificateAsked.Load() && errors.Is(err, packets.ErrorNetworkError) {
			err = fmt.Errorf("%w: %w", errCertificateRefused, err)
		}
		return nil, fmt.Errorf("%s: %w", target.address, err)
	}
	return s, nil
}

// await makes a request and waits for its answer. Both the call into paho and
// its token can hang, so neither is waited for beyond ctx or the connection.
func (s *session) await(ctx context.Context, request func() mqtt.Token) error {
	answer := make(chan error, 1)
	go func() {
		token := request()
		select {
		case <-token.Done():
			answer <- token.Error()
		case <-s.alive.Done():
		}
	}()
	select {
	case err := <-answer:
		return err
	case <-s.alive.Done():
		return context.Cause(s.alive)
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrNoAnswer, ctx.Err())
	}
}

// ping makes a round trip that needs no permission and changes nothing.
func (s *session) ping(ctx context.Context) error {
	return s.unsubscribe(ctx, "facegate/ping")
}

func (s *session) publish(ctx context.Context, m Message) error {
	if !m.Expires.IsZero() {
		return s.publishInTime(ctx, m)
	}
	return s.send(ctx, m)
}

func (s *session) send(ctx context.Context, m Message) error {
	return s.await(ctx, func() mqtt.Token { return s.client.Publish(m.Topic, atLeastOnce, m.Retain, m.Payload) })
}

// publishInTime does what MQTT 3.1.1 allows to keep a message from arriving late.
func (s *session) publishInTime(ctx context.Context, m Message) error {
	if m.tooLate() {
		return ErrExpired
	}
	ctx, cancel := context.WithDeadline(ctx, m.Expires.Add(-travelTime/2))
	defer cancel()
	// A frozen broker delivers what it was sent when it thaws, so see that it answers first.
	if err := s.ping(ctx); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			s.abort(err)
		}
		return fmt.Errorf("%w: %w", ErrNotConnected, err)
	}
	if m.tooLate() {
		return ErrExpired
	}
	err := s.send(ctx, m)
	if err != nil {
		s.abort(err)
	}
	return err
}

func (s *session) subscribe(filter string, receive func(Message)) error {
	var token mqtt.Token
	// No deadline here: the answer may queue behind a large message, and the
	// keep-alive ends a connection that is dead.
	err := s.await(context.Background(), func() mqtt.Token {
		token = s.client.Subscribe(filter, atLeastOnce, func(_ mqtt.Client, m mqtt.Message) {
			receive(Message{Topic: m.Topic(), Payload: m.Payload(), Retain: m.Retained()})
		})
		return token
	})
	if err != nil {
		return err
	}
	if granted, ok := token.(*mqtt.SubscribeToken); ok && granted.Result()[filter] == subscribeRefused {
		return errRefused
	}
	return nil
}

func (s *session) unsubscribe(ctx context.Context, filter string) error {
	return s.await(ctx, func() mqtt.Token { return s.client.Unsubscribe(filter) })
}

// close sends DISCONNECT, so that the broker drops the will.
func (s *session) close() {
	s.client.Disconnect(uint(closeTimeout.Milliseconds()))
	s.abort(ErrClosed)
}
