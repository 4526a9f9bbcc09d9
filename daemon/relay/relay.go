// Package relay switches a relay, on a GPIO line or on the network, on for a while and off again.
package relay

import (
	"context"

	"facegate/daemon/gpio"
)

// A Relay is not for concurrent use.
type Relay interface {
	Set(ctx context.Context, on bool) error
	// Close leaves the relay as it is.
	Close()
}

// New returns the configured relay. It is first reached by Set, so one that appears later still works.
func New(config Config) Relay {
	if config.GPIO != "" {
		return &gpioRelay{config: config}
	}
	return networkRelay{config: config}
}

type gpioRelay struct {
	config Config
	output gpio.Output // nil until the line has been taken
}

func (r *gpioRelay) Set(_ context.Context, on bool) error {
	if r.output == nil {
		output, err := r.config.GPIO.Output(r.config.ActiveLow)
		if err != nil {
			return err
		}
		r.output = output
	}
	value := 0
	if on {
		value = 1
	}
	err := r.output.SetValue(value)
	if err != nil {
		r.Close() // an unplugged adapter's line has to be taken again
	}
	return err
}

func (r *gpioRelay) Close() {
	if r.output != nil {
		_ = r.output.Close() // fails only if it is closed already
		r.output = nil
	}
}
