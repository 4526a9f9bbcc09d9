package audit

import "fmt"

const (
	megabyte = 1 << 20
	maxMB    = 4096
	maxDays  = 36_500
)

// Config says where the log is and how large it may grow.
type Config struct {
	Dir              string `yaml:"dir"`
	MaxMB            int    `yaml:"max_mb"`    // past this the oldest records go
	MaxDays          int    `yaml:"max_days"`  // past this age records and their snapshots go; 0 is no limit
	Snapshots        bool   `yaml:"snapshots"` // keep a picture of each event that is not granted
	SnapshotsMaxMB   int    `yaml:"snapshots_max_mb"`
	SnapshotsMaxDays int    `yaml:"snapshots_max_days"` // 0 is no limit of their own
}

// DefaultConfig holds about 100,000 records and no pictures. It leaves Dir to the caller.
func DefaultConfig() Config { return Config{MaxMB: 32, SnapshotsMaxMB: 32} }

// Validate checks the limits.
func (c Config) Validate() error {
	if c.MaxMB < 1 || c.MaxMB > maxMB {
		return fmt.Errorf("max_mb must be from 1 to %d, not %d", maxMB, c.MaxMB)
	}
	if c.SnapshotsMaxMB < 1 || c.SnapshotsMaxMB > maxMB {
		return fmt.Errorf("snapshots_max_mb must be from 1 to %d, not %d", maxMB, c.SnapshotsMaxMB)
	}
	if c.MaxDays < 0 || c.MaxDays > maxDays {
		return fmt.Errorf("max_days must be from 1 to %d, or 0 for no limit, not %d", maxDays, c.MaxDays)
	}
	if c.SnapshotsMaxDays < 0 || c.SnapshotsMaxDays > maxDays {
		return fmt.Errorf("snapshots_max_days must be from 1 to %d, or 0 for no limit, not %d",
			maxDays, c.SnapshotsMaxDays)
	}
	return nil
}
