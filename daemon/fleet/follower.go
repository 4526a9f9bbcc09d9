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

	held  atomic.Pointer[heldList]
	model atomic.Pointer[heldModel]

	listProblem, modelProblem problem
	modelWanted, reportWanted signal
}

// A heldList is the access list in force, with the key in force. Without a list, its sequence is 0.
type heldList struct {
	accessList
	key doorKey
	// arrived is on the monotonic clock. It is zero for a list that came before the last boot.
	arrived time.Time
}

// NewFollower reads the door's key, and the access list and model that it stored under stateDir.
// While Run runs, it calls onModel with the stored model, if any, and then with each new one.
// The people of those models carry no rules: ask Refusal.
func NewFollower(config Config, client *broker.Client, id, stateDir string, onModel func(*models.Model)) (*Follower, error) {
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
	d := &Follower{
		config: config, client: client, id: id, cache: cache(filepath.Join(stateDir, "fleet")), onModel: onModel,
		fingerprint: builtin.Fingerprint(), clockSet: access.ClockSet, keyPoll: 10 * time.Second,
		modelWanted: newSignal(), reportWanted: newSignal(),
	}
	if err := privatefile.MkdirAll(string(d.cache)); err != nil {
		return nil, fmt.Errorf("fleet: %w", err)
	}
	d.useKey(key)
	d.model.Store(d.restoreModel())
	return d, nil
}

// Model returns the fleet's model, or nil until the door has one that it can use.
func (d *Follower) Model() *models.Model { return d.model.Load().model }

// Refusal returns why the access list refuses a person, or "" if it lets them pass.
func (d *Follower) Refusal(personID string, now time.Time, clockSet bool) string {
	list := d.held.Load()
	rules, listed := list.people[tagOf(personID)]
	age := now.Sub(list.issued)
	switch {
	case list.sequence == 0:
		return ReasonListStale
	case !listed:
		return ReasonRevoked
	// Both clocks count, so setting the wall clock back does not make a list young again.
	case age > d.config.MaxListAge, !list.arrived.IsZero() && time.Since(list.arrived) > d.config.MaxListAge:
		return ReasonListStale
	// Nothing tells for how long the door was switched off.
	case list.arrived.IsZero() && (!clockSet || age < -clockTolerance):
		return access.ClockUnset
	}
	return rules.Refusal(now, clockSet, d.id)
}

// Run follows the fleet until ctx ends.
func (d *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { d.followModels(ctx) })
	running.Go(func() { d.report(ctx) })
	for ctx.Err() == nil {
		d.followLists(ctx)
	}
	running.Wait()
}

// followLists returns when another key is installed, since a new subscription brings the list again.
func (d *Follower) followLists(ctx context.Context) {
	envelopes, cancel := receive(ctx, d.client.Subscribe, listTopic)
	defer cancel()
	poll := time.NewTicker(d.keyPoll)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case message := <-envelopes:
			d.listProblem.set(d.accept(message.Payload))
		case <-poll.C:
			// A key file that cannot be read is being replaced, or will fail the next start.
			if key, err := readDoorKey(d.config.KeyFile); err == nil && key.id() != d.held.Load().key.id() {
				slog.Info("fleet key replaced", "key", key.id())
				d.useKey(key)
				return
			}
		}
		d.reportWanted.wake()
	}
}

// receive turns a subscription into a channel, without the empty messages that clear a topic.
func receive(ctx context.Context, subscribe func(string, func(broker.Message)) func(), filter string) (<-chan broker.Message, func()) {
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

// useKey starts over from the stored list, if the key vouches for it. Otherwise whoever stole an
// old signing key could block the door for good with one very high sequence number.
func (d *Follower) useKey(key doorKey) {
	next := &heldList{key: key}
	envelope, err := os.ReadFile(d.cache.path(listFile))
	if err == nil {
		next.accessList, err = key.openList(envelope)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("the stored access list is not used", "error", err)
	}
	next.arrived = d.cache.loadArrival(next.sequence)
	d.hold(next)
}

func (d *Follower) hold(list *heldList) {
	d.held.Store(list)
	d.modelWanted.wake()
}

func (d *Follower) accept(envelope []byte) error {
	held := d.held.Load()
	list, err := held.key.openList(envelope)
	switch {
	case err != nil:
		return fmt.Errorf("refused an access list: %w", err)
	case list.sequence < held.sequence:
		return fmt.Errorf("refused access list %d: it is older than %d", list.sequence, held.sequence)
	case list.sequence == held.sequence:
		return nil
	}
	d.hold(&heldList{list, held.key, time.Now()})
	slog.Info("access list accepted", "sequence", list.sequence, "people", len(list.people))
	return cmp.Or(d.cache.saveList(envelope), d.cache.saveArrival(list.sequence))
}
