package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"facegate/daemon/broker"
	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/wake"
	"facegate/models"
)

func (d *testDoor) awaitProblems(want ...error) {
	d.site.t.Helper()
	fixture.Eventually(d.site.t, fmt.Sprint(want), func() bool { return slices.Equal(d.Problems(), want) })
}

// breakDisk makes every write to the door's folder fail, even for root, until the result is called.
func (d *testDoor) breakDisk() (mend func()) {
	folder := string(d.cache)
	check.OK(d.site.t, os.Rename(folder, folder+".away"))
	check.OK(d.site.t, os.WriteFile(folder, nil, 0o600))
	return func() {
		check.OK(d.site.t, os.Remove(folder))
		check.OK(d.site.t, os.Rename(folder+".away", folder))
	}
}

func TestAListIsAcknowledgedOnlyOnceItIsStored(t *testing.T) {
	t.Parallel()
	s, model := newSite(t, 1), modelOf(2, 1)
	door := s.door(0, nil)
	door.awaitProblems(ErrNoList)
	first := s.publish(model)
	door.awaitPeople(2)
	door.awaitProblems()

	mend := door.breakDisk()
	s.publish(without(model, "p1"))
	door.awaitRefusal("p1", ReasonRevoked)
	door.awaitProblems(ErrNotStored)
	status := s.awaitStatus("the problem", func(s Status) bool { return strings.Contains(s.Doors[0].Problem, "store") })
	if status.Doors[0].Sequence != first.Sequence || status.Err() == nil {
		t.Errorf("got %+v", status)
	}
	fixture.Eventually(t, "the model, from memory", func() bool { return len(door.Model().People) == 1 })

	mend()
	s.awaitStatus("the acknowledgement", func(s Status) bool { return s.Err() == nil })
	door.awaitProblems()
	door.stop()
	s.broker.Restart()
	door.start()
	if door.refusal("p0") != "" || door.refusal("p1") != ReasonRevoked || len(door.Model().People) != 1 {
		t.Errorf("after a restart: p0 %q, p1 %q", door.refusal("p0"), door.refusal("p1"))
	}
}

// Lists are lost and replayed, the disk fails, and the door crashes before it has stored a list.
func TestWhomADoorGrantsIsAllowedOrShownByTheStatus(t *testing.T) {
	dir := t.TempDir()
	check.Value(CreateKeys(t.Context(), dir))
	ring := check.Value(readKeyring(dir))
	config := Config{KeyFile: filepath.Join(dir, DoorKeyFile), MaxListAge: time.Hour}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 2))
		door := &testDoor{site: &site{t: t}, state: t.TempDir()}
		start := func() { door.Follower = check.Value(NewFollower(config, &broker.Client{}, "d", door.state, nil)) }
		start()
		check.OK(t, os.Mkdir(string(door.cache), 0o700))
		l := ledger{Revoked: map[string]revocation{}, Doors: map[string]Report{}}
		model := modelOf(3, 0)
		var lists [][]byte
		var mend func()
		for range 60 {
			switch step := random.IntN(10); {
			case step < 3:
				model.People[random.IntN(3)].Rules.Disabled = random.IntN(2) == 0
				l.issue(model, time.Now())
				list := accessList{sequence: l.Sequence, issued: l.Issued, people: rulesOf(model)}
				lists = append(lists, check.Value(ring.seal(kindList, list.encode())))
			case step < 6 && len(lists) > 0:
				_ = door.accept(lists[max(0, len(lists)-1-random.IntN(3))])
			case step < 8:
				_ = door.store()
			case step == 8 && mend == nil:
				mend = door.breakDisk()
			case step == 8:
				mend()
				mend = nil
			default:
				if mend != nil { // a card that went read-only is writable again after a boot
					mend()
					mend = nil
				}
				start()
			}
			l.Doors["d"] = door.currentReport()
			_, honoured := l.doorStatus("d", time.Now())
			for _, person := range model.People {
				if person.Rules.Disabled && door.refusal(person.ID) == "" && !slices.Contains(honoured, person.ID) {
					t.Fatalf("seed %d: %s is let in, and the status does not say so", seed, person.ID)
				}
			}
		}
	}
}

func TestADoorThatNeverStoredAListIsNotTakenToGrantNobody(t *testing.T) {
	list := activeList{accessList: accessList{sequence: 7}, copy: &listCopy{}}
	report := Report{Version: reportVersion, Sequence: list.acknowledged()}
	if report.Sequence >= list.sequence || report.staleAt(time.Now()) {
		t.Errorf("got %+v", report)
	}
}

func TestAListFromAReadOnlyDiskWaitsForTheBroker(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	door := s.door(0, nil)
	s.publish(modelOf(1, 1))
	door.awaitPeople(1)
	door.stop()
	stored := s.retained(listTopic)
	s.broker.Restart()
	door.adjust = func(f *Follower) {
		f.writable = func() error { return os.ErrPermission }
		f.hold(f.restoreList(f.list.Load().key))
	}
	door.start()
	door.awaitProblems(ErrNoList, ErrNotStored)
	if got := door.refusal("p0"); got != ReasonListStale {
		t.Errorf("got %q", got)
	}
	s.plant(listTopic, stored)
	door.awaitRefusal("p0", "")
	s.awaitStatus("the acknowledgement", func(s Status) bool { return s.Acknowledged() == 1 })
}

func TestEachProblemOfAFollowerIsNamed(t *testing.T) {
	now := time.Now()
	usable := &activeModel{model: modelOf(1, 1)}
	for _, c := range []struct {
		issued, arrived time.Time
		fingerprint     string
		model           *activeModel
		want            []error
	}{
		{issued: now, arrived: now, model: usable},
		{issued: now.AddDate(0, 0, -4), arrived: now, model: usable, want: []error{ErrListExpired}},
		{issued: now, model: usable, want: []error{ErrListAgeUnknown}},
		{issued: now, arrived: now, model: &activeModel{}, want: []error{ErrNoModel}},
		{issued: now, arrived: now, fingerprint: "other", model: usable, want: []error{ErrOtherRelease}},
	} {
		door := Follower{config: DefaultConfig(), clockSet: func() bool { return false }}
		list := accessList{sequence: 1, issued: c.issued, model: manifest{fingerprint: c.fingerprint}}
		door.list.Store(&activeList{accessList: list, arrived: c.arrived})
		door.model.Store(c.model)
		if got := door.Problems(); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestADoorsHealthReachesTheStatusWhateverItsLength(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	s.publish(modelOf(1, 1))
	s.door(0, nil).SetHealth([]string{"This door has no model, and recognises nobody.", "Camera main is down.",
		strings.Repeat("<", 10_000)})
	s.awaitStatus("the camera", func(s Status) bool {
		return s.Acknowledged() == 1 && strings.HasPrefix(s.Doors[0].Problem, "Camera main is down; <")
	})
}

func TestARevocationThatTheBrokerDidNotGetIsUnpublished(t *testing.T) {
	t.Parallel()
	s, model := newSite(t, 1), modelOf(2, 1)
	s.publish(model)
	denied := s.newPublisher("d0")
	denied.echoTimeout = 100 * time.Millisecond
	s.model = without(model, "p1")
	if _, err := denied.Publish(t.Context(), s.model); err == nil {
		t.Fatal("the ACL let a door publish")
	}
	s.awaitStatus("the failure", func(s Status) bool { return len(s.Unpublished) == 1 && s.Err() != nil })
	s.publish(s.model)
	s.awaitStatus("the success", func(s Status) bool { return s.Err() == nil })
}

func TestNoLossOfAccessGoesUnnoticed(t *testing.T) {
	rules := rapid.Custom(func(t *rapid.T) access.Rules {
		dates := rapid.SampledFrom([]string{"", "", "2027-03-01", "2027-03-02", "2027-03-01 12:00"})
		return access.Rules{
			Disabled: rapid.IntRange(0, 5).Draw(t, "disabled") == 0, ValidUntil: dates.Draw(t, "until"),
			Hours: rapid.SliceOfN(rapid.SampledFrom([]string{"mon", "tue 08:00-12:00"}), 0, 2).Draw(t, "hours"),
			Doors: rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 2).Draw(t, "doors"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := rules.Draw(t, "before"), rules.Draw(t, "after")
		l := ledger{Revoked: map[string]revocation{}}
		l.issue(&models.Model{People: []models.Person{{ID: "p", Rules: before}}}, time.Now())
		noticed := len(l.unpublished(&models.Model{People: []models.Person{{ID: "p", Rules: after}}})) > 0
		if noticed && (after.Equal(before) || after.Equal(access.Rules{})) {
			t.Fatal("a false alarm")
		}
		for hour := range 72 {
			now := time.Date(2027, 2, 28, hour, 0, 0, 0, time.Local)
			if before.Refusal(now, true, "a") == "" && after.Refusal(now, true, "a") != "" && !noticed {
				t.Fatalf("refused at %s", now)
			}
		}
	})
}

func TestAReleasedLedgerKeepsItsRevocationsAndLosesItsNames(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, ledgerFile)
	check.OK(t, EraseNames(t.Context(), filepath.Join(dir, "absent")))
	check.OK(t, os.WriteFile(path, check.Value(os.ReadFile("testdata/version1.ledger")), 0o600))
	check.OK(t, EraseNames(t.Context(), dir))
	if doors := KnownDoors(dir); !slices.Equal(doors, []string{"front"}) {
		t.Errorf("the known doors are %q", doors)
	}
	if stored := check.Value(os.ReadFile(path)); bytes.Contains(stored, []byte("person ")) {
		t.Errorf("a name is left: %s", stored)
	}
	check.OK(t, withLedger(t.Context(), dir, func(l *ledger) error {
		limited := modelOf(1, 0)
		limited.People[0].Rules.Doors = []string{"front"}
		_, honoured := l.doorStatus("front", l.Issued)
		if !slices.Equal(honoured, []string{"p1"}) || l.unpublished(limited) != nil ||
			!slices.Equal(l.unpublished(modelOf(0, 0)), []string{"p0"}) {
			t.Errorf("got %+v", l)
		}
		return nil
	}))
}

func TestNoListIsRenewedWhileTheSourceHasAFault(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	source := &changingSource{changed: wake.New()}
	source.model.Store(modelOf(1, 1))
	gone := errors.New("the gallery has gone")
	source.fault.Store(&gone)
	if err := s.publisher.serveOnce(t.Context(), source); !errors.Is(err, gone) {
		t.Errorf("got %v", err)
	}
	if held := s.broker.As("fleet").Subscribe(t, listTopic).Settled(t); len(held) > 0 {
		t.Error("a list was published")
	}
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer cancel()
	serving.Go(func() { s.publisher.Serve(ctx, source, time.Hour, nil) })
	source.fault.Store(nil)
	s.door(0, nil).awaitPeople(1)
}
