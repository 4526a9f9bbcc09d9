package doctor

import (
	"context"
	"fmt"
	"time"

	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/internal/event"
)

const (
	brokerTimeout = 20 * time.Second
	echoTimeout   = 2 * time.Second
	probeLevel    = "doctor"
	aclRemedy     = "give the broker passwords and the ACL in contrib/mosquitto/facegate.acl " +
		"(see docs/mqtt.md), or unlock on signed events alone (see docs/home-assistant.md)"
)

func checkBroker(ctx context.Context, settings config.Config) []Finding {
	const subject = "broker"
	if settings.Broker.URL == "" {
		return []Finding{warning(subject, "none is set, so events are only printed and logged",
			"set broker.url, such as mqtt://homeassistant.local")}
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	if err := broker.Check(ctx, settings.Broker); err != nil {
		return []Finding{failure(subject, err.Error(), broker.Advice(err))}
	}
	findings := []Finding{ok(subject, "connected to "+settings.Broker.URL)}
	if settings.Fleet.Publisher {
		findings = append(findings, checkFleet(ctx, settings)...)
	} else {
		findings = append(findings, checkACL(ctx, settings))
	}
	if settings.Broker.ExposesPassword() {
		findings = append(findings, warning(subject, "the password and the events cross the network unencrypted",
			"use mqtts:// (see docs/mqtt.md)"))
	}
	if !settings.Fleet.Publisher && settings.HomeAssistant.Discovery && event.Slug(settings.Door) != settings.Door {
		detail := "with the door id %q, the sample ACL hides the door from Home Assistant's discovery"
		findings = append(findings,
			warning(subject, fmt.Sprintf(detail, settings.Door), "set door to letters, digits, _ and - alone"))
	}
	return findings
}

func checkACL(ctx context.Context, settings config.Config) Finding {
	own := event.Topics(settings.Door)
	switch passed := probe(ctx, settings.Broker, own); {
	case !passed[asThisDoor]:
		return failure("broker",
			"a message on "+own.Under(probeLevel)+" did not come back, so events are probably dropped too",
			fmt.Sprintf("log in as %q, the door id, or let this user write and read %s in the broker's ACL",
				settings.Door, own.Under("#")))
	case passed[withNoLogin]:
		return warning("broker",
			"anybody who reaches it can publish as this door with no login, and so open the door", aclRemedy)
	case passed[asAnotherDoor]:
		return warning("broker", "this login can publish as any door, "+
			"so no ACL is in force and other logins can probably open this one", aclRemedy)
	}
	return ok("broker", "this door can publish, as itself alone, and a client with no login cannot")
}

// The ways in which probe tries to publish.
const (
	asThisDoor    = "as this door"
	asAnotherDoor = "as another door"
	withNoLogin   = "with no login"
)

// probe sees which messages get through. It has to listen for them, because MQTT
// 3.1.1 acknowledges a message that the ACL drops.
func probe(ctx context.Context, login broker.Config, door event.Topics) (passed map[string]bool) {
	client, err := broker.Connect(ctx, login, "")
	if err != nil {
		return nil
	}
	defer client.Close()
	own := door.Under(probeLevel)
	foreign := event.Topics(event.NewID()).Under(probeLevel)
	received := make(chan string, 16)
	for _, topic := range []string{own, foreign} {
		client.Subscribe(topic, func(m broker.Message) {
			select {
			case received <- string(m.Payload):
			default:
			}
		})
	}
	if client.WaitConnected(ctx) != nil {
		return nil
	}
	// What should be denied has its own connection, which a broker may close for it.
	_ = broker.Check(ctx, login.Anonymous(), broker.Message{Topic: own, Payload: []byte(withNoLogin)})
	_ = broker.Check(ctx, login, broker.Message{Topic: foreign, Payload: []byte(asAnotherDoor)})
	_ = client.Publish(ctx, broker.Message{Topic: own, Payload: []byte(asThisDoor)})
	passed = map[string]bool{}
	for timeout := time.After(echoTimeout); ; {
		select {
		case way := <-received:
			passed[way] = true
			if way == asThisDoor { // sent last, so any other has arrived
				timeout = time.After(echoTimeout / 10)
			}
		case <-timeout:
			return passed
		}
	}
}
