package lock

import (
	"errors"
	"fmt"
	"time"

	"facegate/daemon/gpio"
	"facegate/daemon/relay"
)

// Config describes the lock's relay and the door's switches. All are optional.
type Config struct {
	Relay         relay.Config  `yaml:",inline"`
	ExitButton    gpio.Line     `yaml:"exit_button"`
	DoorContact   gpio.Line     `yaml:"door_contact"`
	HeldOpenAfter time.Duration `yaml:"held_open_after"`
}

// DefaultConfig has no relay and no switches.
func DefaultConfig() Config {
	return Config{Relay: relay.Config{Method: "GET", Pulse: 3 * time.Second}, HeldOpenAfter: 30 * time.Second}
}

// Validate reports the first setting that cannot work.
func (c Config) Validate() error {
	if err := c.ExitButton.Validate(); err != nil {
		return fmt.Errorf("exit_button: %w", err)
	}
	if err := c.DoorContact.Validate(); err != nil {
		return fmt.Errorf("door_contact: %w", err)
	}
	if c.ExitButton != "" && !c.Relay.Enabled() {
		return errors.New("exit_button: needs a relay to open, in gpio or url")
	}
	if c.HeldOpenAfter < time.Second {
		return errors.New("held_open_after: must be at least 1s")
	}
	return c.Relay.Validate(time.Minute)
}
