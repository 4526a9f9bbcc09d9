package publish

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"facegate/daemon/broker"
	"facegate/daemon/homeassistant"
	"facegate/internal/event"
)

// An alert opens nothing, so it is still worth having long after an outage began.
const alertLifetime = time.Hour

// publisher is the broker's side of a dispatcher.
type publisher struct {
	*group
	client *broker.Client
	topics event.Topics
	device *homeassistant.Device // nil without discovery

	events, alerts, notices *queue
	state                   *state
	forwarding              *retryWorker

	published, undelivered atomic.Uint64
}

func startPublisher(g *group, options Options) *publisher {
	p := &publisher{
		group: g, client: options.Broker, topics: event.Topics(options.Door), state: startState(g, options.Broker),
		events: g.startQueue("event topic"), alerts: g.startQueue("alert topic"),
		notices: g.startQueue("Home Assistant"),
	}
	for _, camera := range options.Cameras {
		p.camera(camera, false)
	}
	p.forwarding = startForwarder(g, options.Audit, p.client, p.topics.Audit())
	if options.HomeAssistant.Discovery {
		p.device = &homeassistant.Device{
			Config: options.HomeAssistant, Door: options.Door, Cameras: options.Cameras, Version: options.Version,
		}
		p.state.set(p.device.Discovery())
		g.Go(p.watchHomeAssistant)
	}
	context.AfterFunc(g.ctx, p.client.OnConnect(func() {
		p.state.repeat()
		p.forwarding.request()
	}))
	return p
}

// watchHomeAssistant sends the state again whenever Home Assistant starts.
func (p *publisher) watchHomeAssistant() {
	unsubscribe := p.client.Subscribe(p.device.BirthTopic(), func(m broker.Message) {
		if string(m.Payload) == event.Online {
			p.state.repeat()
		}
	})
	<-p.ctx.Done()
	unsubscribe()
}

func (p *publisher) camera(name string, online bool) {
	health := event.Offline
	if online {
		health = event.Online
	}
	p.state.set(broker.Message{Topic: p.topics.Camera(name), Payload: []byte(health), Retain: true})
}

func (p *publisher) event(e event.Event, payload, jpeg []byte) {
	p.events.add(func() {
		err := p.deliver(broker.Message{Topic: p.topics.Event(), Payload: payload, Expires: e.Expires})
		if err == nil {
			p.published.Add(1)
		} else {
			p.undelivered.Add(1)
			slog.Warn("an event was not delivered to the broker in time", "id", e.ID, "error", err)
		}
		if p.device == nil {
			return
		}
		if e.Person != nil {
			p.state.set(p.device.LastPerson(e))
		}
		if err == nil {
			p.notices.add(func() { p.notify(e, jpeg) })
		}
	})
}

// notify sends the picture first, so that an automation on the visit finds it there.
// A failure leaves a dashboard behind by one visit, and the connection reports it.
func (p *publisher) notify(e event.Event, jpeg []byte) {
	if p.device.Config.Picture && jpeg != nil {
		_ = p.client.Publish(p.ctx, p.device.Picture(jpeg))
	}
	_ = p.client.Publish(p.ctx, p.device.Visit(e))
}

func (p *publisher) alert(a event.Alert) {
	payload, _ := json.Marshal(a) // strings and integers cannot fail
	messages := []broker.Message{{Topic: p.topics.Alert(), Payload: payload}}
	if p.device != nil {
		messages = append(messages, p.device.Alert(a))
	}
	expires := time.Now().Add(alertLifetime)
	p.alerts.add(func() {
		for _, m := range messages {
			m.Expires = expires
			if err := p.deliver(m); err != nil {
				slog.Warn("an alert was not delivered to the broker", "id", a.ID, "error", err)
			}
		}
	})
}

// deliver waits for a connection until the message expires. A message that may
// have arrived is not sent again: a door that stays shut is the lesser harm.
func (p *publisher) deliver(m broker.Message) error {
	ctx, cancel := context.WithDeadline(p.ctx, m.Expires)
	defer cancel()
	for {
		err := p.client.Publish(ctx, m)
		if !errors.Is(err, broker.ErrNotConnected) || ctx.Err() != nil {
			return err
		}
		p.progress.Send() // Flush does not wait for alerts while the broker is away
		if err := p.client.WaitConnected(ctx); err != nil {
			return err
		}
	}
}

func (p *publisher) idle() bool {
	return p.events.idle() && (!p.client.Connected() ||
		p.alerts.idle() && p.notices.idle() && p.state.sending.idle() && p.forwarding.idle())
}
