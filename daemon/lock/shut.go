package lock

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"facegate/daemon/relay"
	"facegate/internal/privatefile"
)

// A Raspberry Pi keeps a line's level when its process dies, so the unit runs `facegate lock shut` after every
// exit. The config file may have been changed or broken by then, so the daemon notes the relay that it drives
// in the unit's runtime folder.
func notePath() (path string, underSystemd bool) {
	dir := os.Getenv("RUNTIME_DIRECTORY")
	return filepath.Join(dir, "relay.json"), dir != ""
}

// Note records the relay for Shut. It must be called before the relay is switched on.
func Note(config relay.Config) error {
	path, underSystemd := notePath()
	if !underSystemd {
		return nil
	}
	data, err := json.Marshal(config)
	if err != nil {
		return err
	}
	return privatefile.Write(path, data)
}

// Shut switches off the relay that was noted, or else the one that load names.
func Shut(ctx context.Context, load func() (relay.Config, error)) error {
	config, err := noted()
	if errors.Is(err, fs.ErrNotExist) {
		config, err = load()
	}
	if err != nil || !config.Enabled() {
		return err
	}
	r := relay.New(config)
	defer r.Close()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return r.Set(ctx, false)
}

func noted() (config relay.Config, err error) {
	path, underSystemd := notePath()
	if !underSystemd {
		return config, fs.ErrNotExist
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &config)
	}
	return config, err
}
