package daemon

import (
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
)

const (
	// Compiling a large gallery takes minutes, so the start-up time-out is extended while the daemon loads.
	extendInterval = 10 * time.Second
	extendBy       = 3 * extendInterval
)

// A notifier tells systemd how the daemon is doing. Without systemd it does nothing.
type notifier struct {
	loading atomic.Bool
	closed  chan struct{}
}

// startNotifier feeds the watchdog for as long as progressing holds.
func startNotifier(progressing func() bool) *notifier {
	n := &notifier{closed: make(chan struct{})}
	n.loading.Store(true)
	every := extendInterval
	watchdog, err := systemd.SdWatchdogEnabled(false)
	if err != nil {
		slog.Error("cannot read the watchdog's settings", "error", err)
	} else if watchdog > 0 {
		every = min(every, watchdog/3)
	}
	go func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-n.closed:
				return
			case <-ticker.C:
			}
			if n.loading.Load() {
				notify(fmt.Sprint("EXTEND_TIMEOUT_USEC=", extendBy.Microseconds()))
			}
			if !progressing() {
				slog.Error("a camera's pipeline is stuck")
			} else if watchdog > 0 {
				notify(systemd.SdNotifyWatchdog)
			}
		}
	}()
	return n
}

func (n *notifier) ready() {
	n.loading.Store(false)
	notify(systemd.SdNotifyReady)
}

func (n *notifier) reloading() {
	n.loading.Store(true)
	notify(systemd.SdNotifyReloading + "\n" + systemd.SdNotifyMonotonicUsec())
}

func (n *notifier) stopping() { notify(systemd.SdNotifyStopping) }

func (n *notifier) close() { close(n.closed) }

func notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		slog.Warn("cannot reach systemd", "error", err)
	}
}
