package daemon

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"facegate/capture"
	"facegate/daemon/broker"
	"facegate/daemon/keypad"
	"facegate/daemon/kiosk"
	"facegate/daemon/visit"
	"facegate/internal/event"
	"facegate/internal/httpserve"
)

// startVisitorInputs starts what a visitor can see and touch: the kiosk, and a keypad behind the broker.
func (in *instance) startVisitorInputs(ctx context.Context) {
	c := in.resources.config
	pad := keypad.New(keypad.Options{
		Door: in.door, Guesses: in.guesses, Hash: in.pinHash, Now: capture.Now, Alert: in.Alert,
	})
	camera := in.cameras[max(slices.Index(in.Names(), c.Kiosk.Camera), 0)]
	page := kiosk.Handler(kiosk.Deps{Views: camera.Subscribe, InService: in.inService, Keypad: pad})
	in.runOptional("the kiosk", func() error { return httpserve.Run(ctx, c.Kiosk.Listen, page) })

	if client := in.outputs.broker; client != nil && c.Visits.SecondFactor != visit.SecondFactorNever {
		go func() { // subscribing waits for the broker, which must not hold up a stop
			topic := event.Topics(c.Door).PIN()
			context.AfterFunc(ctx, client.Subscribe(topic, func(m broker.Message) { enterPIN(pad, m) }))
		}()
	}
}

func enterPIN(pad *keypad.Keypad, m broker.Message) {
	if m.Retain {
		slog.Warn("a retained PIN is ignored; clear it, and have the keypad not retain", "topic", m.Topic)
		return
	}
	if typed := strings.TrimSpace(string(m.Payload)); typed != "" {
		_ = pad.Enter(typed) // the keypad logs a wrong PIN, and a right one is answered by the grant
	}
}

func (in *instance) pinHash(personID string) string {
	person, _ := in.gallery.Load().Model.Person(personID)
	return person.PINHash
}
