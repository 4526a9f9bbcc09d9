package publish

import (
	"fmt"
	"time"
)

// Config holds what the operator may set about events.
type Config struct {
	ExpiresAfter time.Duration `yaml:"expires_after"` // how long an event may open the door
}

// DefaultConfig lets an event open the door for five seconds.
func DefaultConfig() Config { return Config{ExpiresAfter: 5 * time.Second} }

// Validate refuses a time too short to deliver in, or so long that the visitor has left.
func (c Config) Validate() error {
	if c.ExpiresAfter < time.Second || c.ExpiresAfter > time.Minute {
		return fmt.Errorf("expires_after must be from 1s to 1m, not %s", c.ExpiresAfter)
	}
	return nil
}
