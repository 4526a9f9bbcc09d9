package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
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
		Version: reportVersion, Key: list.key.id(), Sequence: list.acknowledged(), ClockSet: f.clockSet(),
		MaxListAge: int64(f.config.MaxListAge.Seconds()), Model: ModelNone, Fingerprint: f.fingerprint,
	}
	problems := []string{cmp.Or(f.storeProblem.text(), f.listProblem.text(), f.modelProblem.text()), *f.health.Load()}
	for _, own := range f.Problems() {
		if errors.Is(own, ErrListAgeUnknown) || errors.Is(own, ErrNoModel) { // other fields tell the rest
			problems = append(problems, causeOf(own))
		}
	}
	problems = slices.DeleteFunc(problems, func(text string) bool { return text == "" })
	report.Problem = fmt.Sprintf("%.*s", maxProblemLength, strings.Join(problems, "; "))
	if !list.inForce() {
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

// set reports whether the problem has changed.
func (p *problem) set(err error) bool {
	text := ""
	if err != nil {
		text = err.Error()
	}
	old, _ := p.last.Swap(text).(string)
	// A door that is quicker than the publisher's upload meets the old part first, which is no fault.
	if old != text && err != nil && !errors.Is(err, errOtherPart) {
		slog.Warn("fleet", "problem", text)
	}
	return old != text
}

func (p *problem) text() string {
	text, _ := p.last.Load().(string)
	return text
}
