package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync/atomic"

	"facegate/daemon/broker"
)

// report keeps the door's retained report true.
func (d *Follower) report(ctx context.Context) {
	connected := newSignal()
	d.client.OnConnect(connected.wake)
	var sent []byte
	for {
		select {
		case <-ctx.Done():
			return
		case <-connected: // the broker may have lost it
			sent = nil
		case <-d.reportWanted:
		}
		payload, err := json.Marshal(d.standing())
		if err == nil && !bytes.Equal(payload, sent) {
			// This fails only with the connection, and the next one sends again.
			_ = d.client.Publish(ctx, broker.Message{Topic: reportTopic(d.id), Payload: payload, Retain: true})
			sent = payload
		}
	}
}

func (d *Follower) standing() Report {
	list := d.held.Load()
	report := Report{
		Version: reportVersion, Key: list.key.id(), Sequence: list.sequence, MaxListAge: int64(d.config.MaxListAge.Seconds()),
		ClockSet: d.clockSet(), Model: ModelNone, Fingerprint: d.fingerprint,
		Problem: cmp.Or(d.listProblem.text(), d.modelProblem.text()),
	}
	if list.sequence == 0 {
		return report
	}
	switch report.Issued = list.issued.UTC(); {
	case list.model.fingerprint != d.fingerprint:
		report.Model = ModelOtherRelease
	case list.model.equal(d.model.Load().manifest):
		report.Model = ModelCurrent
	default:
		report.Model = ModelFetching
	}
	return report
}

// A problem is the last failure of one kind. It is logged once, however often it repeats.
type problem struct{ last atomic.Value }

func (p *problem) set(err error) {
	text := ""
	if err != nil {
		text = err.Error()
	}
	// A door that is quicker than the publisher's upload meets the old part first, which is no fault.
	if p.last.Swap(text) != text && err != nil && !errors.Is(err, errOtherPart) {
		slog.Warn("fleet", "problem", text)
	}
}

func (p *problem) text() string {
	text, _ := p.last.Load().(string)
	return text
}
