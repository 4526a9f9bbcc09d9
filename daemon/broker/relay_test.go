package broker_test

import (
	"context"
	"io"
	"net"
	"testing"

	"facegate/internal/testkit/check"
)

// relay stands for the network between a client and its broker. It can be cut,
// and it stalls a connection that has downloaded a megabyte until resume is closed.
type relay struct {
	url             string
	cut             func()
	stalled, resume chan struct{}
}

func startRelay(t *testing.T, address string) *relay {
	listener := check.Value(net.Listen("tcp", "127.0.0.1:0"))
	ctx, cut := context.WithCancel(context.Background())
	t.Cleanup(cut)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	r := &relay{cut: cut, stalled: make(chan struct{}, 10), resume: make(chan struct{})}
	r.url = "mqtt://" + listener.Addr().String()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(ctx, client, address)
		}
	}()
	return r
}

func (r *relay) carry(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _, _ = io.Copy(server, client) }()
	if _, err := io.CopyN(client, server, 1<<20); err != nil {
		return
	}
	r.stalled <- struct{}{}
	select {
	case <-r.resume:
		_, _ = io.Copy(client, server)
	case <-ctx.Done():
	}
}
