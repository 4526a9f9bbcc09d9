package publish

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/jpeg"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"facegate/daemon/audit"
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
	log    *audit.Log // may be nil
	topics event.Topics
	device *homeassistant.Device // nil without discovery

	events, confirmations, alerts, lights *queue
	state                                 *state
	pictured                              atomic.Pointer[string] // the id of whom the last picture shows
	forwarding                            *retryWorker

	// Events that were acknowledged, those that were not, and those of the first that the ACL dropped.
	acknowledged, unacknowledged, dropped atomic.Uint64
}

func startPublisher(g *group, options Options) *publisher {
	p := &publisher{
		group: g, client: options.Broker, topics: event.Topics(options.Door), state: startState(g, options.Broker),
		events: g.startQueue("event topic"), alerts: g.startQueue("alert topic"),
		confirmations: g.startQueue("confirmations"), lights: g.startQueue("light topic"), log: options.Audit,
	}
	for _, camera := range options.Cameras {
		p.camera(camera, false)
	}
	p.forwarding = startForwarder(g, options.Audit, p.client, p.topics.Audit())
	if options.HomeAssistant.Discovery {
		p.device = &homeassistant.Device{
			Config: options.HomeAssistant, Door: options.Door, Cameras: options.Cameras, Version: options.Version,
			HasLock: options.HasLock, HasContact: options.HasContact,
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

// event publishes the event whose record is seq, once ready has returned.
func (p *publisher) event(seq uint64, e event.Event, payload, jpeg []byte, ready func()) {
	queued := p.events.add(func() {
		ready()
		p.sendPicture(e, jpeg)
		var confirm func(context.Context) error
		err := p.deliver(e.Expires, func(ctx context.Context) (err error) {
			m := broker.Message{Topic: p.topics.Event(), Payload: payload, Expires: e.Expires}
			confirm, err = p.client.PublishEvent(ctx, m)
			return err
		})
		if p.device != nil && e.Person != nil {
			p.state.set(p.device.LastPerson(e))
		}
		if err != nil {
			p.unacknowledged.Add(1)
			p.settle(seq, e, audit.Undelivered, err)
			return
		}
		p.acknowledged.Add(1)
		if p.device != nil {
			// A failure leaves a dashboard behind by one visit, and the connection reports it.
			_ = p.client.Publish(p.ctx, p.device.Visit(e))
		}
		if !p.confirmations.add(func() { p.confirm(seq, e, confirm) }) {
			p.settle(seq, e, audit.Unconfirmed, nil)
		}
	})
	if !queued {
		p.unacknowledged.Add(1)
		p.settle(seq, e, audit.Undelivered, nil)
	}
}

func (p *publisher) confirm(seq uint64, e event.Event, confirm func(context.Context) error) {
	switch err := confirm(p.ctx); {
	case err == nil:
		p.settle(seq, e, audit.Delivered, nil)
	case errors.Is(err, broker.ErrEventDropped):
		p.dropped.Add(1)
		p.settle(seq, e, audit.Undelivered, err)
	default:
		p.settle(seq, e, audit.Unconfirmed, err)
	}
}

func (p *publisher) settle(seq uint64, e event.Event, result audit.Delivery, cause error) {
	if cause != nil {
		slog.Warn("an event was not delivered to the broker in time", "id", e.ID, "error", cause)
	}
	if p.log != nil {
		p.log.Settle(seq, result)
		p.forwarding.request()
	}
}

// sendPicture comes before the event and the visit, so that an automation on either finds this
// visitor's picture, or a blank one, and never the previous visitor's. Messages keep their order
// on a connection, so the event need not wait long for the picture's acknowledgement.
func (p *publisher) sendPicture(e event.Event, jpeg []byte) {
	const acknowledgementWait = 200 * time.Millisecond
	if p.device == nil || !p.device.Config.Picture {
		return
	}
	if len(jpeg) == 0 {
		jpeg = blankPicture()
	}
	_ = p.deliver(e.Expires, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, acknowledgementWait)
		defer cancel()
		return p.client.Publish(ctx, p.device.Picture(jpeg))
	})
	p.pictured.Store(new(personOf(e)))
}

var blankPicture = sync.OnceValue(func() []byte {
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, image.NewGray(image.Rect(0, 0, 16, 16)), nil) // a buffer cannot fail
	return encoded.Bytes()
})

func personOf(e event.Event) string {
	if e.Person != nil {
		return e.Person.ID
	}
	return e.LooksLike
}

// forget takes a person's name and picture off Home Assistant's entities.
func (p *publisher) forget(personID string) {
	if p.device == nil {
		return
	}
	p.events.add(func() {
		id, _ := json.Marshal(personID) // a string cannot fail
		p.state.clearIf(id, p.device.LastPerson(event.Event{Time: time.Now(), Person: &event.Person{}}))
		if shown := p.pictured.Load(); shown != nil && *shown == personID {
			p.sendPicture(event.Event{Expires: time.Now().Add(time.Second)}, nil)
		}
	})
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
			send := func(ctx context.Context) error { return p.client.Publish(ctx, m) }
			if err := p.deliver(expires, send); err != nil {
				slog.Warn("an alert was not delivered to the broker", "id", a.ID, "error", err)
			}
		}
	})
}

// deliver waits for a connection until the message expires. A message that may
// have arrived is not sent again: a door that stays shut is the lesser harm.
func (p *publisher) deliver(expires time.Time, send func(context.Context) error) error {
	ctx, cancel := context.WithDeadline(p.ctx, expires)
	defer cancel()
	for {
		err := send(ctx)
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
	return p.events.idle() && p.confirmations.idle() && (!p.client.Connected() ||
		p.alerts.idle() && p.lights.idle() && p.state.sending.idle() && p.forwarding.idle())
}
