package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"facegate/internal/retry"
)

// A listCopy is an access list as it arrived, on its way to the disk.
type listCopy struct {
	envelope []byte
	stored   atomic.Bool
	previous int64 // what the door acknowledges until it is stored
}

// acknowledged is the sequence that the door may report: no older list can return after a restart.
func (l *activeList) acknowledged() int64 {
	switch {
	case !l.inForce():
		return 0
	case l.copy.stored.Load():
		return l.sequence
	}
	return max(l.copy.previous, 1) // to a publisher, 0 says that the door grants nobody
}

// restoreList returns the stored list, if the key signed it.
func (f *Follower) restoreList(key doorKey) *activeList {
	envelope, err := os.ReadFile(f.cache.path(listFile))
	var list accessList
	if err == nil {
		list, err = key.openList(envelope)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			slog.Warn("the stored access list is not used", "error", err)
		}
		return &activeList{key: key}
	}
	restored := &activeList{accessList: list, key: key, copy: &listCopy{envelope: envelope}}
	restored.copy.stored.Store(true)
	restored.arrived = f.cache.loadArrival(list.sequence)
	if err := f.writable(); err != nil {
		slog.Warn("the stored access list is not used until the broker confirms it", "error", err)
		restored.withheld = true
	}
	return restored
}

// keepStored saves each list on a goroutine of its own, so that a stalled disk delays no revocation.
func (f *Follower) keepStored(ctx context.Context) {
	backoff := retry.New(time.Second, time.Minute)
	var again <-chan time.Time
	for ctx.Err() == nil {
		select {
		case <-f.storeWanted:
		case <-again:
		case <-ctx.Done(): // one last try
		}
		if f.store() == nil {
			backoff.Reset()
		} else {
			again = backoff.After()
		}
	}
}

func (f *Follower) store() error {
	list := f.list.Load()
	if !list.inForce() || list.copy.stored.Load() {
		return nil
	}
	defer f.reportWanted.Send()
	if err := f.cache.saveList(list); err != nil {
		f.storeProblem.set(fmt.Errorf("cannot store the access list: %w", err))
		return err
	}
	list.copy.stored.Store(true)
	f.storeProblem.set(nil)
	f.modelWanted.Send() // the disk may take a model that it refused before
	return nil
}
