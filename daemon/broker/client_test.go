package broker_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"facegate/daemon/broker"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

const status = "facegate/front/status"

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, mosquitto.IgnoreLastRequests()) }

func start(t *testing.T, config broker.Config, door string) *broker.Client {
	t.Helper()
	client := check.Value(broker.Connect(context.Background(), config, door))
	t.Cleanup(client.Close)
	return client
}

func connect(t *testing.T, url, door string) *broker.Client {
	t.Helper()
	client := start(t, broker.Config{URL: url}, door)
	awaitConnection(t, client)
	return client
}

func awaitConnection(t *testing.T, client *broker.Client) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check.OK(t, client.WaitConnected(ctx))
}

func kill(t *testing.T, server *mosquitto.Broker, client *broker.Client) {
	t.Helper()
	server.Kill()
	fixture.Eventually(t, "the client to notice", func() bool { return !client.Connected() })
}

func message(payload string) broker.Message {
	return broker.Message{Topic: "t", Payload: []byte(payload)}
}

func expiring(payload string, after time.Duration) broker.Message {
	return broker.Message{Topic: "t", Payload: []byte(payload), Expires: time.Now().Add(after)}
}

func publish(t *testing.T, client *broker.Client, payload string) {
	t.Helper()
	check.OK(t, client.Publish(t.Context(), message(payload)))
}

func TestStartsWithTheBrokerDownAndSaysWhy(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	server.Kill()
	client := start(t, broker.Config{URL: server.URL}, "front")
	fixture.Eventually(t, "the cause", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		err := client.WaitConnected(ctx)
		return errors.Is(err, broker.ErrNotConnected) && strings.Contains(err.Error(), "connection refused")
	})
	server.Restart()
	server.Subscribe(t, status).Await(t, "online")
}

func TestNothingPublishedDuringAnOutageComesLater(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	listener := server.Subscribe(t, "t")
	client := connect(t, server.URL, "front")

	server.Freeze()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := client.Publish(ctx, message("unacknowledged")); !errors.Is(err, broker.ErrNoAnswer) {
		t.Errorf("to a frozen broker: %v", err)
	}
	kill(t, server, client)
	if err := client.Publish(t.Context(), message("while down")); !errors.Is(err, broker.ErrNotConnected) {
		t.Errorf("to a dead broker: %v", err)
	}

	server.Restart()
	awaitConnection(t, client)
	publish(t, client, "fresh")
	if m := listener.Next(t); string(m.Payload) != "fresh" || m.QoS != 1 {
		t.Errorf("first message %q at QoS %d", m.Payload, m.QoS)
	}
}

func TestAFrozenBrokerIsNotHandedAMessageThatExpires(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	listener := server.Subscribe(t, "t")
	client := connect(t, server.URL, "front")

	server.Freeze()
	if err := client.Publish(t.Context(), expiring("late", time.Second)); err == nil {
		t.Error("reported as delivered")
	}
	server.Thaw()
	awaitConnection(t, client)
	if err := client.Publish(t.Context(), expiring("expired", 0)); !errors.Is(err, broker.ErrExpired) {
		t.Errorf("an expired message: %v", err)
	}
	publish(t, client, "fresh")
	if m := listener.Next(t); string(m.Payload) != "fresh" {
		t.Errorf("the subscriber got %q", m.Payload)
	}
}

func TestStatusIsRetainedAndFollowsTheClient(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	client := connect(t, server.URL, "front")
	if m := server.Subscribe(t, status).Next(t); string(m.Payload) != "online" || !m.Retained {
		t.Errorf("while connected: %q, retained %t", m.Payload, m.Retained)
	}
	client.Close()
	if m := server.Subscribe(t, status).Next(t); string(m.Payload) != "offline" || !m.Retained {
		t.Errorf("after Close: %q, retained %t", m.Payload, m.Retained)
	}
	if err := client.WaitConnected(t.Context()); !errors.Is(err, broker.ErrClosed) {
		t.Errorf("waiting after Close: %v", err)
	}
}

func TestTheWillSaysOffline(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	network := startRelay(t, server.Address)
	connect(t, network.url, "front")
	listener := server.Subscribe(t, status)
	listener.Await(t, "online")
	network.cut()
	listener.Await(t, "offline")
}

func TestAToolHasNoStatus(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	listener := server.Subscribe(t, "#")
	connect(t, server.URL, "").Close()
	if got := listener.Settled(t); len(got) > 0 {
		t.Errorf("published %s", got[0].Topic)
	}
}

func TestClonedDoorsDoNotEvictEachOther(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	original, clone := connect(t, server.URL, "front"), connect(t, server.URL, "front")
	publish(t, original, "one")
	publish(t, clone, "two")
	if log := server.Log(); strings.Contains(log, "already connected") {
		t.Errorf("one client evicted the other:\n%s", log)
	}
	listener := server.Subscribe(t, status)
	clone.Close()
	listener.Await(t, "offline")
	listener.Await(t, "online")
}

func TestCloseReturnsThoughTheBrokerIsFrozen(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	client := connect(t, server.URL, "front")
	listener := server.Subscribe(t, status)
	server.Freeze()
	client.Close()
	server.Thaw()
	listener.Await(t, "offline")
}

func TestSubscriptionsAndHooksSurviveARestart(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	client := connect(t, server.URL, "front")
	received, hooked := make(chan string, 10), make(chan bool, 10)
	cancel := client.Subscribe("in/+", func(m broker.Message) { received <- string(m.Payload) })
	client.OnConnect(func() { hooked <- true })
	<-hooked

	kill(t, server, client)
	server.Restart()
	<-hooked
	server.Publish(t, "in/a", []byte("after the restart"), false)
	if got := <-received; got != "after the restart" {
		t.Errorf("got %q", got)
	}

	cancel()
	server.Publish(t, "in/a", []byte("unwanted"), false)
	client.Subscribe("in/b", func(m broker.Message) { received <- string(m.Payload) })
	server.Publish(t, "in/b", []byte("wanted"), false)
	if got := <-received; got != "wanted" {
		t.Errorf("after cancelling, got %q", got)
	}
}

func TestAHandlerMayBlockAndPublish(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	listener := server.Subscribe(t, "out")
	client := connect(t, server.URL, "front")
	release := make(chan struct{})
	client.Subscribe("t", func(m broker.Message) {
		<-release
		_ = client.Publish(t.Context(), broker.Message{Topic: "out", Payload: m.Payload})
	})
	letters := strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	for _, letter := range letters {
		publish(t, client, letter)
	}
	close(release)
	for _, letter := range letters {
		if got := string(listener.Next(t).Payload); got != letter {
			t.Fatalf("got %s, want %s", got, letter)
		}
	}
}

func TestEventsOvertakeALargeDownload(t *testing.T) {
	t.Parallel()
	server := mosquitto.Start(t)
	model := make([]byte, 25<<20)
	server.Publish(t, "model", model, true)
	network := startRelay(t, server.Address)
	client := connect(t, network.url, "front")
	sizes := make(chan int, 1)
	client.SubscribeBulk("model", func(m broker.Message) { sizes <- len(m.Payload) })

	<-network.stalled
	if err := client.Publish(t.Context(), expiring("event", time.Minute)); err != nil {
		t.Errorf("during the download: %v", err)
	}
	close(network.resume)
	if size := <-sizes; size != len(model) {
		t.Errorf("received %d bytes of %d", size, len(model))
	}
}
