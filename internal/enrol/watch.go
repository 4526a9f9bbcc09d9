package enrol

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"facegate/internal/people/gallery"
	"facegate/models"
)

const (
	// debounce lets an editor or a copy finish the file that it has begun.
	debounce = 100 * time.Millisecond
	// Notifications miss mounts, links that are pointed elsewhere and network file systems, so the
	// stamps are polled too: as often as takes 1/pollShare of the time, within these bounds.
	minPoll   = 200 * time.Millisecond
	maxPoll   = 5 * time.Second
	pollShare = 200
	// fullScan finds what neither does: a photo overwritten from another machine.
	fullScan = time.Minute
	// stallTime without a poll is a fault.
	stallTime = time.Minute
	// importRound is how often a long import's photos so far are put to use.
	importRound = 2 * time.Second
)

// Watch follows the files until ctx ends, and calls onChange with each model after the one that
// the store was opened with: from this store, another process, or a change by hand. What goes
// wrong is logged, and shown by Health. Only one Watch may run at a time.
func (s *Store) Watch(ctx context.Context, onChange func(*models.Model)) {
	s.changed.Send()
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		for wait(ctx, s.changed) {
			if model := s.Model(); model != s.opened {
				s.opened = model
				onChange(model)
			}
		}
	})
	workers.Go(func() {
		for wait(ctx, s.unread) {
			last := s.Health().Warning
			_ = s.readPhotos(ctx, backgroundBudget(importRound))
			logNewError(last, s.Health().Warning)
			_ = s.sync(ctx, syncOptions{})
		}
	})
	s.watchFiles(ctx)
}

func wait(ctx context.Context, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-signal:
		return true
	}
}

func (s *Store) watchFiles(ctx context.Context) {
	files := newNotifier(s.config.Model)
	defer files.close()
	defer s.lastPoll.Store(nil)
	poll := time.NewTimer(0)
	reload := time.NewTimer(0)
	pending := true
	reloadSoon := func() {
		if !pending {
			reload.Reset(debounce)
			pending = true
		}
	}
	for {
		s.lastPoll.Store(new(s.options.now()))
		select {
		case <-ctx.Done():
			return
		case event := <-files.events:
			if files.isRelevant(event) {
				reloadSoon()
			}
		case err := <-files.errors:
			slog.Debug("notifications of changes were lost", "error", err)
			reloadSoon()
		case <-s.refresh:
			s.reopenEngine()
			reloadSoon()
		case <-s.scanned:
			files.watch(s.current.Load().stamps)
		case <-poll.C:
			start := time.Now()
			if s.isOutdated() {
				reloadSoon()
			}
			poll.Reset(min(max(pollShare*time.Since(start), minPoll), maxPoll))
		case <-reload.C:
			_ = s.Reload(ctx)
			if s.readFailure.Load() != nil {
				s.unread.Send()
			}
			pending = false
			reload.Reset(fullScan)
		}
	}
}

func (s *Store) isOutdated() bool {
	now := s.current.Load()
	return !now.due.IsZero() && s.options.now().After(now.due) ||
		slices.ContainsFunc(now.stamps, gallery.Stamp.Outdated)
}

// reopenEngine has the photos read again if a better network has been installed.
func (s *Store) reopenEngine() {
	e, err := s.options.openEngine()
	if old := s.engine.Load(); err != nil {
		slog.Error("carrying on with the networks as they were", "error", err)
	} else if e.hasVerifier && !old.hasVerifier || e.framing == framedByYuNet && old.framing != framedByYuNet {
		s.engine.Store(e)
	}
}

// A notifier tells of changes to a store's files. Without inotify its channels are nil.
type notifier struct {
	watcher *fsnotify.Watcher
	events  <-chan fsnotify.Event
	errors  <-chan error
	model   string
	watched map[string]gallery.Stamp
}

func newNotifier(model string) *notifier {
	n := &notifier{}
	n.model, _ = filepath.Abs(model)
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		n.watcher = watcher
		n.events = watcher.Events
		n.errors = watcher.Errors
		_ = watcher.Add(filepath.Dir(n.model))
	}
	return n
}

// watch adds the folders and linked files that are new or changed. Polling covers any that it cannot add.
func (n *notifier) watch(stamps []gallery.Stamp) {
	watched := map[string]gallery.Stamp{}
	for _, stamp := range stamps {
		if n.watcher != nil && stamp.Notify && (n.watched[stamp.Path] == stamp || n.watcher.Add(stamp.Path) == nil) {
			watched[stamp.Path] = stamp
		}
	}
	n.watched = watched
}

// isRelevant passes over the model's neighbours, and a file server's own files.
func (n *notifier) isRelevant(event fsnotify.Event) bool {
	_, itself := n.watched[event.Name]
	_, inFolder := n.watched[filepath.Dir(event.Name)]
	return event.Name == n.model || itself || inFolder && !gallery.IsClutter(filepath.Base(event.Name))
}

func (n *notifier) close() {
	if n.watcher != nil {
		_ = n.watcher.Close()
	}
}
