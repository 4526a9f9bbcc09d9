package enrol

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"facegate/internal/people/gallery"
	"facegate/models"
)

const (
	// settleTime lets an editor or a copy finish the file that it has begun.
	settleTime = 100 * time.Millisecond
	// Network file systems send no notifications, so the files are also looked at now and then.
	slowPoll = time.Minute
	// quickPoll stands in where notifications cannot be had.
	quickPoll = 2 * time.Second
)

// Watch follows the files until ctx ends, and calls onChange with each model after the one that
// the store was opened with: from this store, another process, or a change by hand. Errors
// are logged, and leave the old model in use. Only one Watch may run.
func (s *Store) Watch(ctx context.Context, onChange func(*models.Model)) {
	files := newNotifier(s.config)
	defer files.close()
	// The first scan catches what happened before the notifications began.
	timer, due := time.NewTimer(0), true
	defer timer.Stop()
	soon := func() {
		if !due {
			timer.Reset(settleTime)
			due = true
		}
	}
	delivered, lastFailure := s.opened, ""
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-files.events:
			if files.isRelevant(event) {
				soon()
			}
		case err := <-files.errors:
			slog.Debug("notifications of changes were lost", "error", err)
			soon()
		case <-timer.C:
			complete := files.watchFolders()
			failure := ""
			if err := s.Reload(ctx); err != nil && ctx.Err() == nil {
				if failure = err.Error(); failure != lastFailure {
					slog.Error("the people could not be reloaded in full", "error", err)
				}
			}
			lastFailure, due = failure, false
			if timer.Reset(slowPoll); !complete {
				timer.Reset(quickPoll)
			}
		case <-s.changed:
			now := s.current.Load()
			if now.model != delivered {
				delivered = now.model
				onChange(delivered)
			}
			if now.unfinished {
				soon()
			}
		}
	}
}

// A notifier tells of changes to a store's files. Without inotify its channels are nil.
type notifier struct {
	watcher        *fsnotify.Watcher
	events         <-chan fsnotify.Event
	errors         <-chan error
	gallery, model string
}

func newNotifier(config Config) *notifier {
	n := &notifier{}
	n.model, _ = filepath.Abs(config.Model)
	if config.Gallery != "" {
		n.gallery, _ = filepath.Abs(config.Gallery)
	}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		n.watcher, n.events, n.errors = watcher, watcher.Events, watcher.Errors
	}
	return n
}

// watchFolders watches every folder that exists now, and reports whether it could.
func (n *notifier) watchFolders() (complete bool) {
	if n.watcher == nil {
		return false
	}
	complete = n.watcher.Add(filepath.Dir(n.model)) == nil
	if n.gallery == "" {
		return complete
	}
	complete = n.watcher.Add(n.gallery) == nil && complete
	entries, _ := os.ReadDir(n.gallery) // Reload reports it
	for _, entry := range entries {
		if !entry.Type().IsRegular() && !gallery.IsClutter(entry.Name()) {
			complete = n.watcher.Add(filepath.Join(n.gallery, entry.Name())) == nil && complete
		}
	}
	return complete
}

func (n *notifier) isRelevant(event fsnotify.Event) bool {
	inGallery := n.gallery != "" && strings.HasPrefix(event.Name+"/", n.gallery+"/")
	return event.Name == n.model || inGallery && !gallery.IsClutter(filepath.Base(event.Name))
}

func (n *notifier) close() {
	if n.watcher != nil {
		_ = n.watcher.Close()
	}
}
