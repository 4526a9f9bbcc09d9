package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"facegate/daemon/broker"
	"facegate/internal/event"
	"facegate/internal/people/access"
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
	handler Handler // may be nil

	fingerprint string
	clockSet    func() bool
	writable    func() error // checks the cache's folder
	keyPoll     time.Duration

	list  atomic.Pointer[activeList]
	model atomic.Pointer[activeModel]

	health atomic.Pointer[string]

	listProblem, storeProblem, modelProblem problem
	storeWanted, modelWanted, reportWanted  wake.Signal
}

// An activeList is the access list in force, with the key in force. Without a list, its sequence is 0.
type activeList struct {
	accessList
	key doorKey
	// arrived is on the monotonic clock. It is zero for a list that came before the last boot.
	arrived time.Time
	copy    *listCopy
	// withheld marks a list from a disk that cannot be written, which may have missed a revocation.
	// It only keeps older lists out, until the broker sends it again.
	withheld bool
}

func (l *activeList) inForce() bool { return l.sequence > 0 && !l.withheld }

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
		storeWanted: wake.New(), modelWanted: wake.New(), reportWanted: wake.New(),
	}
	f.writable = func() error { return unix.Access(string(f.cache), unix.W_OK) }
	f.health.Store(new(""))
	f.hold(f.restoreList(key))
	f.model.Store(f.restoreModel())
	return f, nil
}

// Model returns the fleet's model, or nil until the door has one that it can use.
func (f *Follower) Model() *models.Model { return f.model.Load().model }

// Refusal returns why the access list refuses a person, or "" if it lets them pass.
func (f *Follower) Refusal(personID string, now time.Time, clockSet bool) string {
	list := f.list.Load()
	rules, listed := list.people[tagOf(personID)]
	switch fault := f.listFault(list, now, clockSet); {
	case list.inForce() && !listed:
		return ReasonRevoked
	case errors.Is(fault, ErrListAgeUnknown):
		return event.ReasonClockUnset
	case fault != nil:
		return ReasonListStale
	}
	return rules.Refusal(now, clockSet, f.id)
}

// Run follows the fleet until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { f.followModels(ctx) })
	running.Go(func() { f.keepStored(ctx) })
	running.Go(func() { f.sendReports(ctx) })
	if f.handler != nil {
		running.Go(func() { f.answerRequests(ctx) })
	}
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
			if f.listProblem.set(f.accept(message.Payload)) {
				f.reportWanted.Send()
			}
		case <-poll.C:
			// A key file that cannot be read is being replaced, or will fail the next start.
			if key, err := readDoorKey(f.config.KeyFile); err == nil && key.id() != f.list.Load().key.id() {
				slog.Info("fleet key replaced", "key", key.id())
				f.useKey(key)
				return
			}
			f.reportWanted.Send() // the clock may have been set
		}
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

// useKey keeps the list only if this key signed it too. Otherwise whoever stole an old signing
// key could block the door for good with one very high sequence number.
func (f *Follower) useKey(key doorKey) {
	next := *f.list.Load()
	if next.copy == nil {
		next = activeList{}
	} else if _, err := key.open(kindList, next.copy.envelope); err != nil {
		next = activeList{}
	}
	next.key = key
	f.hold(&next)
	f.reportWanted.Send()
}

func (f *Follower) hold(list *activeList) {
	f.list.Store(list)
	f.storeWanted.Send()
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
		confirmed := *held
		confirmed.withheld = false
		f.hold(&confirmed)
		return nil
	}
	previous := held.sequence
	if !held.withheld {
		previous = held.acknowledged()
	}
	f.hold(&activeList{
		accessList: list, key: held.key, arrived: time.Now(), copy: &listCopy{envelope: envelope, previous: previous},
	})
	slog.Info("access list accepted", "sequence", list.sequence, "people", len(list.people))
	return nil
}
