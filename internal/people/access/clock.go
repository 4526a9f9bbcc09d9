package access

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Hardware clocks that have lost power restart well before this.
var earliestPlausible = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

var clockWasSet atomic.Bool

// ClockSet reports whether the time of day can be trusted. A Pi boots with the time at which it
// was last shut down, so a plausible date is not enough: a time server or a battery-backed clock
// must confirm it. Once set, the clock stays set when the network goes.
func ClockSet() bool {
	if !clockWasSet.Load() && isTrusted(time.Now(), os.DirFS("/"), kernelSynchronised) {
		clockWasSet.Store(true)
	}
	return clockWasSet.Load()
}

func isTrusted(now time.Time, root fs.FS, synchronised func() bool) bool {
	if now.Before(earliestPlausible) {
		return false
	}
	if _, err := fs.Stat(root, "run/systemd/timesync/synchronized"); err == nil {
		return true
	}
	// The kernel copies its own time into a hardware clock, so one with no battery (a Pi 5's) proves nothing.
	microvolts, measured := readNumber(root, "sys/class/rtc/rtc0/battery_voltage")
	seconds, present := readNumber(root, "sys/class/rtc/rtc0/since_epoch")
	if present && (!measured || microvolts > 1e6) && now.Sub(time.Unix(seconds, 0)).Abs() < 5*time.Minute {
		return true
	}
	// A KVM guest may have no hardware clock, and starts with the time of its host.
	sources, _ := fs.ReadFile(root, "sys/devices/system/clocksource/clocksource0/available_clocksource")
	return strings.Contains(string(sources), "kvm-clock") || synchronised()
}

// kernelSynchronised reports whether chrony or ntpd has set the clock. The call only reads.
func kernelSynchronised() bool {
	var status unix.Timex
	_, err := unix.Adjtimex(&status)
	return err == nil && serverAnswered(status)
}

// serverAnswered looks at the error bounds, in microseconds, which stay at 16 s until a time server
// has answered. ntpsec starts both at 16 µs instead; the maximum then grows, and the estimate stays.
func serverAnswered(status unix.Timex) bool {
	return status.Maxerror < 16_000_000 && status.Esterror != 16
}

func readNumber(root fs.FS, path string) (number int64, ok bool) {
	text, _ := fs.ReadFile(root, path)
	number, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return number, err == nil
}
