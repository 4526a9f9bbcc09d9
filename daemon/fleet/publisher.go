package fleet

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"facegate/daemon/broker"
	"facegate/models"
)

// echoTimeout is how long a broker may take to deliver a list to its own publisher.
const echoTimeout = 30 * time.Second

// A Publisher sends a fleet its access list and model. It is not for concurrent use.
type Publisher struct {
	// Source says what the published models come from, for LastPublished.
	Source string

	dir         string
	client      *broker.Client
	echoTimeout time.Duration

	// What this publisher knows the broker to hold.
	sequence int64
	keys     []string
	sent     map[int]digest
}

// NewPublisher uses the keys in dir, and keeps its ledger there.
func NewPublisher(dir string, client *broker.Client) (*Publisher, error) {
	if _, err := readKeyring(dir); err != nil {
		return nil, err
	}
	return &Publisher{dir: dir, client: client, echoTimeout: echoTimeout}, nil
}

// SourceGallery is the Source of a publisher that follows its gallery. Any other is a model file.
const SourceGallery = "gallery"

// LastPublished returns the Source of the last list, if known, and how many people it allowed.
func (p *Publisher) LastPublished(ctx context.Context) (source string, allowed int, err error) {
	err = withLedger(ctx, p.dir, func(l *ledger) error {
		source = l.Source
		allowed = len(l.Allowed)
		return nil
	})
	return source, allowed, err
}

// A Publication says what Publish sent.
type Publication struct {
	Sequence         int64
	ListBytes        int
	Parts, PartsSent int
	ModelBytes       int // of the parts that were sent
}

// Publish sends a new access list, and then the parts of the model that the broker may lack.
func (p *Publisher) Publish(ctx context.Context, model *models.Model) (Publication, error) {
	if err := model.Check(); err != nil {
		return Publication{}, err
	}
	ring, err := readKeyring(p.dir)
	if err != nil {
		return Publication{}, err
	}
	names, parts := split(model)
	list := accessList{people: rulesOf(model), model: names}
	var topics int
	// The number is stored before it is used, so that no crash gives two lists the same one.
	if err := withLedger(ctx, p.dir, func(l *ledger) error {
		if l.Sequence != p.sequence || !slices.Equal(ring.ids(), p.keys) || p.sent == nil {
			p.sent = map[int]digest{}
		}
		l.issue(model, time.Now())
		l.Source = p.Source
		l.Parts = max(l.Parts, len(parts))
		list.sequence, list.issued = l.Sequence, l.Issued
		topics = l.Parts
		return nil
	}); err != nil {
		return Publication{}, err
	}
	p.sequence = list.sequence
	p.keys = ring.ids()

	envelope, err := ring.seal(kindList, list.encode())
	if err == nil {
		err = p.sendList(ctx, envelope)
	}
	done := Publication{Sequence: list.sequence, ListBytes: len(envelope), Parts: len(parts)}
	if err != nil {
		return done, fmt.Errorf("the access list may not have been published: %w", err)
	}
	if err := withLedger(ctx, p.dir, func(l *ledger) error {
		if l.Sequence == list.sequence {
			l.Unsent = 0
		}
		return nil
	}); err != nil {
		return done, err
	}
	for i := range topics {
		var name digest // beyond the last part it stays zero, and an empty message erases the topic
		var envelope []byte
		if i < len(parts) {
			name = names.parts[i]
		}
		if held, known := p.sent[i]; known && held == name {
			continue
		}
		delete(p.sent, i)
		if i < len(parts) {
			envelope, err = ring.seal(kindPart, parts[i])
			done.PartsSent++
			done.ModelBytes += len(envelope)
		}
		if err == nil {
			err = p.client.Publish(ctx, broker.Message{Topic: partTopic(i), Payload: envelope, Retain: true})
		}
		if err != nil {
			return done, fmt.Errorf("the access list was published, but not the whole model: %w", err)
		}
		p.sent[i] = name
	}
	return done, nil
}

// sendList also reads the list back, since a broker acknowledges even what its ACL makes it drop.
func (p *Publisher) sendList(ctx context.Context, envelope []byte) error {
	ctx, stop := context.WithTimeout(ctx, p.echoTimeout)
	defer stop()
	echoes, cancel := receive(ctx, p.client.Subscribe, listTopic)
	defer cancel()
	if err := p.client.Publish(ctx, broker.Message{Topic: listTopic, Payload: envelope, Retain: true}); err != nil {
		return err
	}
	for {
		select {
		case echo := <-echoes:
			if bytes.Equal(echo.Payload, envelope) {
				return nil
			}
		case <-ctx.Done():
			return fmt.Errorf("the broker did not pass it on; "+
				"its ACL must let this user read and write facegate-fleet/#: %w", ctx.Err())
		}
	}
}
