package fleet

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/wake"
	"facegate/models"
)

func TestADoorGetsPeopleAndRulesAndKeepsThem(t *testing.T) {
	s := newSite(t, 1)
	door := s.door(0, nil)
	if got := door.refusal("p0"); got != ReasonListStale || door.Model() != nil {
		t.Errorf("before the first list: %q", got)
	}
	model := modelOf(100, 2)
	model.People[1].Rules.Disabled = true
	model.People[2].Rules.Doors = []string{"d1"}
	model.People[3].Name = "<b>李明</b>/#"
	s.publish(model)
	door.awaitPeople(100)
	for _, payload := range [][]byte{s.retained(listTopic), s.retained(partTopic(0))} {
		if bytes.Contains(payload, []byte("<template")) || bytes.Contains(payload, []byte(`"disabled"`)) {
			t.Error("the broker can read what it holds")
		}
	}

	door.stop()
	s.broker.Restart() // and so holds nothing
	door.start()
	refusals := map[string]string{
		"p0": "", "p1": event.ReasonDisabled, "p2": event.ReasonWrongDoor, "stranger": ReasonRevoked,
	}
	for id, want := range refusals {
		if got := door.refusal(id); got != want {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
	door.awaitPeople(100)
	got, _ := door.Model().Person("p3")
	want := model.People[3]
	if got.Name != want.Name || !bytes.Equal(got.Photos[1].Template, want.Photos[1].Template) {
		t.Errorf("got %q with other templates", got.Name)
	}
}

func TestOnlyWhatChangedIsSentAndTheRemovedAreErased(t *testing.T) {
	s, model := newSite(t, 1), modelOf(100, 2)
	door := s.door(0, nil)
	if first := s.publish(model); first.Parts != 4 || first.PartsSent != 4 {
		t.Errorf("first: %+v", first)
	}
	door.awaitPeople(100)
	model.People[5].Rules.Disabled = true
	if rules := s.publish(model); rules.PartsSent != 0 {
		t.Errorf("a change of rules: %+v", rules)
	}
	if removal := s.publish(without(model, "p7")); removal.PartsSent != 1 {
		t.Errorf("a removal: %+v", removal)
	}
	door.awaitPeople(99)
	files := check.Value(filepath.Glob(door.cache.path("*")))
	for _, file := range files {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("<template 7.")) {
			t.Errorf("%s still holds the removed person", file)
		}
	}
	s.publish(modelOf(1, 1))
	if held := s.broker.As("fleet").Subscribe(t, "facegate-fleet/model/+").Settled(t); len(held) != 1 {
		t.Errorf("the broker holds %d parts of a model that has 1", len(held))
	}
}

func farAheadList(model *models.Model) []byte {
	return accessList{sequence: 1 << 60, issued: time.Now(), people: rulesOf(model)}.encode()
}

func TestOlderUnsignedAndDamagedListsAreRefusedEvenAfterARestart(t *testing.T) {
	s, model := newSite(t, 1), modelOf(2, 1)
	door := s.door(0, nil)
	s.publish(model)
	older := s.retained(listTopic)
	s.publish(without(model, "p1"))
	door.awaitPeople(1)

	strangers := check.Value(keyring{}.withNewKey())
	// Any door's key file holds what is needed to encrypt.
	strangers[0].identity = door.list.Load().key.identity
	forged := check.Value(strangers.seal(kindList, farAheadList(model)))
	for _, c := range []struct {
		payload []byte
		want    string
	}{
		{older, "older than"}, {forged, "not signed"},
		{older[:len(older)/2], "damaged"}, {s.retained(partTopic(0)), "not signed"},
	} {
		s.plant(listTopic, c.payload)
		door.awaitProblem(c.want)
		door.stop()
		door.start()
		door.awaitProblem(c.want)
		if door.refusal("p0") != "" || door.refusal("p1") != ReasonRevoked {
			t.Errorf("%s: p0 %q, p1 %q", c.want, door.refusal("p0"), door.refusal("p1"))
		}
	}
}

func TestARevocationDoesNotWaitForAModelAndBadModelsAreRefused(t *testing.T) {
	s, model := newSite(t, 1), modelOf(3, 1)
	door := s.door(0, nil)
	s.publish(model)
	door.awaitPeople(3)
	door.stop()
	older := s.retained(partTopic(0))
	s.publish(without(model, "p1"))
	newer := s.retained(partTopic(0))
	flipped := bytes.Clone(newer)
	flipped[len(flipped)/2] ^= 1

	s.plant(partTopic(0), older)
	door.start()
	door.awaitRefusal("p1", ReasonRevoked)
	door.awaitProblem("not the one that the access list names")
	s.plant(partTopic(0), flipped)
	door.awaitProblem("not signed")
	s.plant(partTopic(0), without(model, "p1").Encode())
	door.awaitProblem("damaged")
	if got := door.currentReport(); len(door.Model().People) != 3 || got.Model != ModelFetching {
		t.Errorf("the model has %d people; the report is %+v", len(door.Model().People), got)
	}
	s.plant(partTopic(0), newer)
	door.awaitPeople(2)
}

func TestADoorOnAnotherReleaseSaysSoAndAppliesTheList(t *testing.T) {
	s, model := newSite(t, 1), modelOf(2, 1)
	door := s.door(0, nil)
	s.publish(model)
	door.awaitPeople(2)
	door.stop()
	door.adjust = func(d *Follower) { d.fingerprint = "another" }
	door.start()
	s.publish(without(model, "p1"))
	status := s.awaitStatus("the acknowledgement", func(s Status) bool { return s.Acknowledged() == 1 })
	if got := status.Doors[0]; got.Model != ModelOtherRelease || got.Fingerprint != "another" || len(got.Honours) != 0 {
		t.Errorf("got %+v", got)
	}
	if door.refusal("p0") != "" || door.refusal("p1") != ReasonRevoked || len(door.Model().People) != 2 {
		t.Errorf("p0 %q, p1 %q, %d people", door.refusal("p0"), door.refusal("p1"), len(door.Model().People))
	}
}

func TestAnOldListGrantsNobody(t *testing.T) {
	now, limit := time.Now(), DefaultConfig().MaxListAge
	var stored time.Time
	for name, c := range map[string]struct {
		issued, arrived time.Time
		clockSet        bool
		want            string
	}{
		"young":                     {now.Add(time.Minute - limit), stored, true, ""},
		"old":                       {now.Add(-time.Minute - limit), stored, true, ReasonListStale},
		"old when it arrived":       {now.Add(-time.Minute - limit), now, false, ReasonListStale},
		"clock set back":            {now, now.Add(-time.Minute - limit), true, ReasonListStale},
		"stored, clock set back":    {now.Add(time.Hour), stored, true, event.ReasonClockUnset},
		"stored, clock unset":       {now, stored, false, event.ReasonClockUnset},
		"just arrived, clock unset": {now.Add(365 * 24 * time.Hour), now, false, ""},
	} {
		door := Follower{config: DefaultConfig()}
		list := accessList{sequence: 1, issued: c.issued, people: rulesOf(modelOf(1, 0))}
		door.list.Store(&activeList{accessList: list, arrived: c.arrived})
		if got := door.Refusal("p0", now, c.clockSet); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWithoutTheTimeAListOutlivesARestartButNotAReboot(t *testing.T) {
	s := newSite(t, 1)
	door := s.door(0, nil)
	s.publish(modelOf(1, 1))
	door.awaitPeople(1)
	door.stop()
	door.start()
	if got := door.Refusal("p0", time.Now(), false); got != "" {
		t.Errorf("after a restart: %q", got)
	}
	door.stop()
	stored := check.Value(os.ReadFile(door.cache.path(arrivalFile)))
	stored = bytes.Replace(stored, []byte(`"boot":"`), []byte(`"boot":"earlier`), 1)
	check.OK(t, os.WriteFile(door.cache.path(arrivalFile), stored, 0o600))
	door.start()
	if got := door.Refusal("p0", time.Now(), false); got != event.ReasonClockUnset {
		t.Errorf("after a reboot: %q", got)
	}
	s.publish(modelOf(1, 1))
	fixture.Eventually(t, "a fresh list to count", func() bool { return door.Refusal("p0", time.Now(), false) == "" })
}

func TestRotationKeepsDoorsRunningAndRetirementShutsOutTheOldKey(t *testing.T) {
	s, model := newSite(t, 2), modelOf(3, 1)
	updated := s.door(0, func(d *Follower) { d.keyPoll = 10 * time.Millisecond })
	stolen := s.door(1, nil)
	s.publish(model)
	key := check.Value(RotateKeys(t.Context(), s.dir))
	s.publish(without(model, "p2"))
	updated.awaitPeople(2)
	stolen.awaitPeople(2)

	updated.installKey()
	fixture.Eventually(t, "the new key", func() bool { return updated.currentReport().Key == key })
	if got := updated.refusal("p0"); got != "" {
		t.Errorf("after installing the key: %q", got)
	}
	check.Value(RetireKeys(t.Context(), s.dir))
	s.publish(modelOf(4, 1))
	updated.awaitPeople(4)
	stolen.awaitProblem("not signed")
	if _, err := stolen.list.Load().key.open(kindPart, s.retained(partTopic(0))); err == nil {
		t.Error("the retired key opens the model")
	}
}

func TestANewKeyUndoesAListFromAStolenOne(t *testing.T) {
	s := newSite(t, 1)
	door := s.door(0, func(d *Follower) { d.keyPoll = 10 * time.Millisecond })
	ring := check.Value(readKeyring(s.dir))
	forged := check.Value(ring.seal(kindList, farAheadList(modelOf(2, 0))))
	s.plant(listTopic, forged)
	door.awaitRefusal("p1", "")
	check.Value(RotateKeys(t.Context(), s.dir))
	s.publish(modelOf(1, 1))
	door.installKey()
	door.awaitRefusal("p1", ReasonRevoked)
	door.awaitPeople(1)
}

func TestTheACLLetsOnlyThePublisherPublish(t *testing.T) {
	s := newSite(t, 1)
	impostor := s.newPublisher("d0")
	impostor.echoTimeout = 500 * time.Millisecond
	_, err := impostor.Publish(t.Context(), modelOf(1, 1))
	if err == nil || !strings.Contains(err.Error(), "may not have been published") {
		t.Errorf("got %v", err)
	}
}

type changingSource struct {
	model   atomic.Pointer[models.Model]
	fault   atomic.Pointer[error]
	changed wake.Signal
}

func (c *changingSource) Fault() error { return *cmp.Or(c.fault.Load(), new(error)) }

func (c *changingSource) Model() *models.Model { return c.model.Load() }

func (c *changingSource) Watch(ctx context.Context, onChange func(*models.Model)) {
	select {
	case <-c.changed:
		onChange(c.Model())
	case <-ctx.Done():
	}
}

func TestServeFollowsChangesAndRefillsARestartedBroker(t *testing.T) {
	s := newSite(t, 2)
	source := &changingSource{changed: wake.New()}
	source.model.Store(modelOf(2, 1))
	serve := func(interval time.Duration) (stop func()) {
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { s.publisher.Serve(ctx, source, interval, nil) })
		t.Cleanup(running.Wait)
		return func() {
			cancel()
			running.Wait()
		}
	}
	stop := serve(time.Hour)
	first := s.door(0, nil)
	first.awaitPeople(2)
	source.model.Store(modelOf(3, 1))
	source.changed.Send()
	first.awaitPeople(3)
	s.broker.Restart()
	s.door(1, nil).awaitPeople(3)
	stop()

	before := first.currentReport().Sequence
	serve(300 * time.Millisecond)
	fixture.Eventually(t, "fresh lists", func() bool { return first.currentReport().Sequence >= before+3 })
}
