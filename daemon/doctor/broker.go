package doctor

import (
	"context"
	"fmt"
	"time"

	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/event"
)

const (
	brokerTimeout = 20 * time.Second
	echoTimeout   = 2 * time.Second
	aclRemedy     = "give the broker passwords and the ACL in contrib/mosquitto/facegate.acl (see docs/mqtt.md)"
)

func checkBroker(ctx context.Context, settings config.Config) []Finding {
	const subject = "broker"
	if settings.Broker.URL == "" {
		return []Finding{warning(subject, "none is set, so events are only printed and logged", "set broker.url, such as mqtt://homeassistant.local")}
	}
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	if err := broker.Check(ctx, settings.Broker); err != nil {
		return []Finding{failure(subject, err.Error(), broker.Advice(err))}
	}
	findings := []Finding{ok(subject, "connected to "+settings.Broker.URL)}

	topics := event.Topics(settings.Door)
	switch door, anybody := probe(ctx, settings.Broker, topics.Under("doctor")); {
	case !door:
		findings = append(findings, failure(subject, fmt.Sprintf("a message on %s did not come back, so events are probably dropped too", topics.Under("doctor")),
			fmt.Sprintf("log in as %q, the door id, or let this user write and read %s in the broker's ACL", settings.Door, topics.Under("#"))))
	case anybody:
		findings = append(findings, warning(subject, "anybody who reaches it can publish as this door with no login, and so open the door", aclRemedy))
	default:
		findings = append(findings, ok(subject, "this door can publish, and a client with no login cannot"))
	}
	if settings.Broker.ExposesPassword() {
		findings = append(findings, warning(subject, "the password and the events cross the network unencrypted", "use mqtts:// (see docs/mqtt.md)"))
	}
	if settings.HomeAssistant.Discovery && event.Slug(settings.Door) != settings.Door {
		findings = append(findings, warning(subject, fmt.Sprintf("with the door id %q, the sample ACL hides the door from Home Assistant's discovery", settings.Door),
			"set door to letters, digits, _ and - alone"))
	}
	return findings
}

// probe sees whose messages get through. It has to listen for them, because MQTT
// 3.1.1 acknowledges a message that the ACL drops.
func probe(ctx context.Context, login broker.Config, topic string) (door, anybody bool) {
	client, err := broker.Connect(ctx, login, "")
	if err != nil {
		return false, false
	}
	defer client.Close()
	own, anonymous := event.NewID(), event.NewID()
	heard := make(chan string, 2)
	client.Subscribe(topic, func(m broker.Message) {
		if payload := string(m.Payload); payload == own || payload == anonymous {
			select {
			case heard <- payload:
			default:
			}
		}
	})
	if client.WaitConnected(ctx) != nil {
		return false, false
	}
	// The door's message goes last: once it is back, the other is too, or never will be.
	_ = broker.Check(ctx, login.Anonymous(), broker.Message{Topic: topic, Payload: []byte(anonymous)})
	_ = client.Publish(ctx, broker.Message{Topic: topic, Payload: []byte(own)})
	for timeout := time.After(echoTimeout); ; {
		select {
		case payload := <-heard:
			if payload == own {
				return true, anybody
			}
			anybody = true
		case <-timeout:
			return false, anybody
		}
	}
}
