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
	"facegate/internal/wake"
)

// sendReports keeps the door's retained report up to date.
func (f *Follower) sendReports(ctx context.Context) {
	connected := wake.New()
	f.client.OnConnect(connected.Send)
	var sent []byte
	for {
		select {
		case <-ctx.Done():
			return
		case <-connected: // the broker may have lost it
			sent = nil
		case <-f.reportWanted:
		}
		payload, err := json.Marshal(f.currentReport())
		if err == nil && !bytes.Equal(payload, sent) {
			// This fails only with the connection, and the next one sends again.
			_ = f.client.Publish(ctx, broker.Message{Topic: reportTopic(f.id), Payload: payload, Retain: true})
			sent = payload
		}
	}
}

func (f *Follower) currentReport() Report {
	list := f.list.Load()
	report := Report{
		Version: reportVersion, Key: list.key.id(), Sequence: list.sequence, ClockSet: f.clockSet(),
		MaxListAge: int64(f.config.MaxListAge.Seconds()), Model: ModelNone, Fingerprint: f.fingerprint,
		Problem: cmp.Or(f.listProblem.text(), f.modelProblem.text()),
	}
	if list.sequence == 0 {
		return report
	}
	report.Issued = list.issued.UTC()
	switch {
	case list.model.fingerprint != f.fingerprint:
		report.Model = ModelOtherRelease
	case list.model.equal(f.model.Load().manifest):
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
