package homeassistant

import (
	"errors"
	"fmt"
	"regexp"
)

// Config says what Home Assistant is told.
type Config struct {
	Discovery bool   `yaml:"discovery"`
	Prefix    string `yaml:"prefix"`  // Home Assistant's discovery prefix
	Picture   bool   `yaml:"picture"` // send a picture of every visit
}

// DefaultConfig announces the door, and sends no pictures.
func DefaultConfig() Config { return Config{Discovery: true, Prefix: "homeassistant"} }

var plainTopic = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)*$`)

// Validate checks that the prefix can start a topic.
func (c Config) Validate() error {
	if c.Picture && !c.Discovery {
		return errors.New("picture needs discovery to be true")
	}
	if c.Discovery && !plainTopic.MatchString(c.Prefix) {
		return fmt.Errorf("prefix %q must be letters, digits, _, . and -, with / between levels", c.Prefix)
	}
	return nil
}
