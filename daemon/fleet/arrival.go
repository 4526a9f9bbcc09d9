package fleet

import (
	"encoding/json"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"facegate/internal/privatefile"
)

const (
	arrivalFile    = "arrival.json"
	arrivalVersion = 1
)

// An arrival says when the stored list came, by the time since boot. With it, a door that does not
// know the time of day can still tell its list's age after the daemon restarts.
type arrival struct {
	Version  int           `json:"version"`
	Sequence int64         `json:"sequence"`
	Boot     string        `json:"boot"`
	Uptime   time.Duration `json:"uptime"`
}

func arrivalNow(sequence int64) arrival {
	var uptime unix.Timespec
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return arrival{}
	}
	sinceBoot := time.Duration(uptime.Nano())
	return arrival{Version: arrivalVersion, Sequence: sequence, Boot: string(boot), Uptime: sinceBoot}
}

func (c cache) saveArrival(sequence int64, arrived time.Time) error {
	then := arrivalNow(sequence)
	then.Uptime -= time.Since(arrived)
	data, err := json.Marshal(then)
	if err != nil {
		return err
	}
	return privatefile.Write(c.path(arrivalFile), data)
}

// loadArrival returns the zero time unless that list came since the last boot.
func (c cache) loadArrival(sequence int64) time.Time {
	var then arrival
	data, err := os.ReadFile(c.path(arrivalFile))
	now := arrivalNow(sequence)
	if err != nil || json.Unmarshal(data, &then) != nil ||
		now.Boot == "" || then.Boot != now.Boot || then.Sequence != sequence {
		return time.Time{}
	}
	return time.Now().Add(then.Uptime - now.Uptime)
}
