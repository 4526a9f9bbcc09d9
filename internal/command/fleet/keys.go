package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/internal/secret"
)

// CreateKeys starts a fleet.
func (p Publisher) CreateKeys(ctx context.Context) error {
	return p.changeKeys(ctx, fleet.CreateKeys,
		"Created key %s. Copy %s to each door, and run `facegate fleet keys install` there.")
}

// RotateKeys adds a new key.
func (p Publisher) RotateKeys(ctx context.Context) error {
	return p.changeKeys(ctx, fleet.RotateKeys,
		"Added key %s. Publish, then install %s on each door, then run `facegate fleet keys retire`.")
}

// RetireKeys erases every key but the newest.
func (p Publisher) RetireKeys(ctx context.Context) error {
	return p.changeKeys(ctx, fleet.RetireKeys,
		"Only key %s is left. From the next publication, a door without %s gets nothing.")
}

type keyChange = func(ctx context.Context, dir string) (newestID string, err error)

// changeKeys prints advice with the newest key's id and the path of its door key.
func (p Publisher) changeKeys(ctx context.Context, change keyChange, advice string) error {
	_, dir, err := p.load(config.Flags{})
	if err != nil {
		return err
	}
	id, err := change(ctx, dir)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(p.Out, advice+"\n", id, filepath.Join(dir, fleet.DoorKeyFile))
	return err
}

// InstallKey stores the door key in keyFile where the door's config expects it.
func InstallKey(configFile, keyFile string, out io.Writer) error {
	settings, err := config.Load(configFile)
	if err != nil {
		return err
	}
	if settings.Fleet.Enabled() && !filepath.IsAbs(secret.Path(settings.Fleet.KeyFile)) {
		return fmt.Errorf("fleet.key_file, %q, is a systemd credential: replace the file that the unit loads it from",
			settings.Fleet.KeyFile)
	}
	path, err := filepath.Abs(cmp.Or(settings.Fleet.KeyFile, filepath.Join(settings.DataDir, fleet.DoorKeyFile)))
	if err != nil {
		return err
	}
	id, err := fleet.InstallKey(keyFile, path)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Installed key %s as %s.\n", id, path)
	if !settings.Fleet.Enabled() {
		fmt.Fprintf(out, "To join the fleet, add this to %s and restart facegate:\n\nfleet:\n  key_file: %q\n",
			cmp.Or(settings.File, config.DefaultFile), path)
	}
	return nil
}
