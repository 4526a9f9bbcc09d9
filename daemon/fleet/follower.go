package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"facegate/daemon/broker"
	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/privatefile"
	"facegate/internal/wake"
	"facegate/models"
	"facegate/models/builtin"
)

// clockTolerance is how far a door's clock may be behind the publisher's.
const clockTolerance = 10 * time.Minute

// A Follower is one door's side of a fleet.
type Follower struct {
	config  Config
	client  *broker.Client
	id      string
	cache   cache
	onModel func(*models.Model)

	fingerprint string
	clockSet    func() bool
	keyPoll     time.Duration

	list  atomic.Pointer[activeList]
	model atomic.Pointer[activeModel]

	listProblem, modelProblem problem
	modelWanted, reportWanted wake.Signal
}

// An activeList is the access list in force, with the key in force. Without a list, its sequence is 0.
type activeList struct {
	accessList
	key doorKey
	// arrived is on the monotonic clock. It is zero for a list that came before the last boot.
	arrived time.Time
}

// NewFollower reads the door's key, and the access list and model that it stored under stateDir.
// While Run runs, it calls onModel with the stored model, if any, and then with each new one.
// The people of those models carry no rules: ask Refusal.
func NewFollower(
	config Config, client *broker.Client, id, stateDir string, onModel func(*models.Model),
) (*Follower, error) {
	if client == nil {
		return nil, errors.New("a fleet needs a broker")
	}
	if err := errors.Join(config.Validate(), event.CheckDoor(id)); err != nil {
		return nil, err
	}
	key, err := readDoorKey(config.KeyFile)
	if err != nil {
		return nil, err
	}
	f := &Follower{
		config: config, client: client, id: id, cache: cache(filepath.Join(stateDir, "fleet")), onModel: onModel,
		fingerprint: builtin.Fingerprint(), clockSet: access.ClockSet, keyPoll: 10 * time.Second,
		modelWanted: wake.New(), reportWanted: wake.New(),
	}
	if err := privatefile.MkdirAll(string(f.cache)); err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	f.useKey(key)
	f.model.Store(f.restoreModel())
	return f, nil
}

// Model returns the fleet's model, or nil until the door has one that it can use.
func (f *Follower) Model() *models.Model { return f.model.Load().model }

// Refusal returns why the access list refuses a person, or "" if it lets them pass.
func (f *Follower) Refusal(personID string, now time.Time, clockSet bool) string {
	list := f.list.Load()
	rules, listed := list.people[tagOf(personID)]
	age := now.Sub(list.issued)
	switch {
	case list.sequence == 0:
		return ReasonListStale
	case !listed:
		return ReasonRevoked
	// Both clocks count, so setting the wall clock back does not make a list young again.
	case age > f.config.MaxListAge, !list.arrived.IsZero() && time.Since(list.arrived) > f.config.MaxListAge:
		return ReasonListStale
	// Nothing tells for how long the door was switched off.
	case list.arrived.IsZero() && (!clockSet || age < -clockTolerance):
		return event.ReasonClockUnset
	}
	return rules.Refusal(now, clockSet, f.id)
}

// Run follows the fleet until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { f.followModels(ctx) })
	running.Go(func() { f.sendReports(ctx) })
	for ctx.Err() == nil {
		f.followLists(ctx)
	}
	running.Wait()
}

// followLists returns when another key is installed, since a new subscription brings the list again.
func (f *Follower) followLists(ctx context.Context) {
	envelopes, cancel := receive(ctx, f.client.Subscribe, listTopic)
	defer cancel()
	poll := time.NewTicker(f.keyPoll)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case message := <-envelopes:
			f.listProblem.set(f.accept(message.Payload))
		case <-poll.C:
			// A key file that cannot be read is being replaced, or will fail the next start.
			if key, err := readDoorKey(f.config.KeyFile); err == nil && key.id() != f.list.Load().key.id() {
				slog.Info("fleet key replaced", "key", key.id())
				f.useKey(key)
				return
			}
		}
		f.reportWanted.Send()
	}
}

type subscribeFunc = func(filter string, handler func(broker.Message)) (cancel func())

// receive turns a subscription into a channel, without the empty messages that clear a topic.
func receive(ctx context.Context, subscribe subscribeFunc, filter string) (<-chan broker.Message, func()) {
	ctx, stop := context.WithCancel(ctx)
	messages := make(chan broker.Message)
	unsubscribe := subscribe(filter, func(message broker.Message) {
		if len(message.Payload) > 0 {
			select {
			case messages <- message:
			case <-ctx.Done():
			}
		}
	})
	return messages, func() {
		stop()
		unsubscribe()
	}
}

// useKey starts over from the stored list, if this key signed it. Otherwise whoever stole an
// old signing key could block the door for good with one very high sequence number.
func (f *Follower) useKey(key doorKey) {
	next := &activeList{key: key}
	envelope, err := os.ReadFile(f.cache.path(listFile))
	if err == nil {
		next.accessList, err = key.openList(envelope)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("the stored access list is not used", "error", err)
	}
	next.arrived = f.cache.loadArrival(next.sequence)
	f.hold(next)
}

func (f *Follower) hold(list *activeList) {
	f.list.Store(list)
	f.modelWanted.Send()
}

func (f *Follower) accept(envelope []byte) error {
	held := f.list.Load()
	list, err := held.key.openList(envelope)
	switch {
	case err != nil:
		return fmt.Errorf("refused an access list: %w", err)
	case list.sequence < held.sequence:
		return fmt.Errorf("refused access list %d: it is older than %d", list.sequence, held.sequence)
	case list.sequence == held.sequence:
		return nil
	}
	f.hold(&activeList{accessList: list, key: held.key, arrived: time.Now()})
	slog.Info("access list accepted", "sequence", list.sequence, "people", len(list.people))
	return cmp.Or(f.cache.saveList(envelope), f.cache.saveArrival(list.sequence))
}
