package daemon

import (
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
)

const (
	// While it loads, which takes minutes if a large gallery has to be compiled again, the daemon keeps asking for more time.
	askEvery = 10 * time.Second
	askFor   = 3 * askEvery
)

// A service tells systemd how the daemon is doing. Without systemd it does nothing.
type service struct {
	loading atomic.Bool
	closed  chan struct{}
}

// startService feeds the watchdog for as long as progressing holds.
func startService(progressing func() bool) *service {
	s := &service{closed: make(chan struct{})}
	s.loading.Store(true)
	every := askEvery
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
			case <-s.closed:
				return
			case <-ticker.C:
			}
			if s.loading.Load() {
				notify(fmt.Sprint("EXTEND_TIMEOUT_USEC=", askFor.Microseconds()))
			}
			if !progressing() {
				slog.Error("a camera's pipeline is stuck")
			} else if watchdog > 0 {
				notify(systemd.SdNotifyWatchdog)
			}
		}
	}()
	return s
}

func (s *service) ready() {
	s.loading.Store(false)
	notify(systemd.SdNotifyReady)
}

func (s *service) reloading() {
	s.loading.Store(true)
	notify(systemd.SdNotifyReloading + "\n" + systemd.SdNotifyMonotonicUsec())
}

func (s *service) stopping() { notify(systemd.SdNotifyStopping) }

func (s *service) close() { close(s.closed) }

func notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		slog.Warn("cannot reach systemd", "error", err)
	}
}
