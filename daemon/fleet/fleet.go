// Package fleet keeps many doors in step through the site's MQTT broker.
//
// A publisher leaves two things on the broker, each signed and encrypted: a small, numbered access
// list, and the model in parts. The list names each part by its hash, so the newest list also
// says which model is the newest, and a door fetches only the parts that it lacks.
package fleet

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"facegate/internal/event"
)

// The reasons that a fleet adds to those of the access rules.
const (
	// ReasonRevoked refuses somebody whom the access list does not hold.
	ReasonRevoked = "revoked"
	// ReasonListStale refuses everybody, as the door has no access list or one that is too old.
	ReasonListStale = "list_stale"
)

const listTopic = "facegate-fleet/access"

func partTopic(index int) string { return "facegate-fleet/model/" + strconv.Itoa(index) }

func reportTopic(door string) string { return event.Topics(door).Under("fleet") }

// The bounds of Config.MaxListAge.
const (
	shortestListAge = time.Minute
	longestListAge  = 90 * 24 * time.Hour
)

// PublisherDir is where a publisher keeps its keys and its ledger.
func PublisherDir(dataDir string) string { return filepath.Join(dataDir, "publisher") }

// Config makes a door part of a fleet, or the daemon its publisher.
type Config struct {
	// Publisher makes the daemon the fleet's console, and no door.
	Publisher bool   `yaml:"publisher"`
	KeyFile   string `yaml:"key_file"` // empty: the door is in no fleet
	// MaxListAge bounds how long a door that is cut off honours somebody who has been revoked.
	MaxListAge time.Duration `yaml:"max_list_age"`
}

// DefaultConfig is in no fleet. Its list age lets a publisher be down over a weekend.
func DefaultConfig() Config { return Config{MaxListAge: 72 * time.Hour} }

// Enabled reports whether the door is in a fleet.
func (c Config) Enabled() bool { return c.KeyFile != "" }

// Validate checks the settings. It reads no file.
func (c Config) Validate() error {
	if c.Publisher && c.Enabled() {
		return errors.New("key_file is for a door, and a publisher is none: run a second facegate for the door")
	}
	if c.MaxListAge < shortestListAge || c.MaxListAge > longestListAge {
		return fmt.Errorf("max_list_age must be from 1m to %.0fh", longestListAge.Hours())
	}
	return nil
}
