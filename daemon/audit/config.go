package audit

import "fmt"

const (
	megabyte = 1 << 20
	maxMB    = 4096
)

// Config says where the log is and how large it may grow.
type Config struct {
	Dir            string `yaml:"dir"`
	MaxMB          int    `yaml:"max_mb"`    // past this the oldest records go
	Snapshots      bool   `yaml:"snapshots"` // keep a picture of each unknown or spoof event
	SnapshotsMaxMB int    `yaml:"snapshots_max_mb"`
}

// DefaultConfig holds about 100,000 records and no pictures. It leaves Dir to the caller.
func DefaultConfig() Config { return Config{MaxMB: 32, SnapshotsMaxMB: 32} }

// Validate checks the sizes.
func (c Config) Validate() error {
	if c.MaxMB < 1 || c.MaxMB > maxMB {
		return fmt.Errorf("max_mb must be from 1 to %d, not %d", maxMB, c.MaxMB)
	}
	if c.SnapshotsMaxMB < 1 || c.SnapshotsMaxMB > maxMB {
		return fmt.Errorf("snapshots_max_mb must be from 1 to %d, not %d", maxMB, c.SnapshotsMaxMB)
	}
	return nil
}
