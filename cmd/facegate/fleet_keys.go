package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/internal/secret"
)

type fleetKeysCmd struct {
	Create  keysCreateCmd  `cmd:"" help:"On the publisher: start a fleet."`
	Install keysInstallCmd `cmd:"" help:"On a door: check and store the fleet's door key."`
	Rotate  keysRotateCmd  `cmd:"" help:"On the publisher: add a new key. The old one works until it is retired."`
	Retire  keysRetireCmd  `cmd:"" help:"On the publisher: erase every key but the newest."`
}

// changeKeys prints next with the newest key's id and the path of its door key.
func (f publisherFlags) changeKeys(ctx context.Context, change func(context.Context, string) (string, error), next string) error {
	_, dir, err := f.load(config.Flags{})
	if err != nil {
		return err
	}
	id, err := change(ctx, dir)
	if err != nil {
		return err
	}
	_, err = fmt.Printf(next+"\n", id, filepath.Join(dir, fleet.DoorKeyFile))
	return err
}

type keysCreateCmd struct{ publisherFlags }

func (c *keysCreateCmd) Run(ctx context.Context) error {
	return c.changeKeys(ctx, fleet.CreateKeys, "Created key %s. Copy %s to each door, and run `facegate fleet keys install` there.")
}

type keysRotateCmd struct{ publisherFlags }

func (c *keysRotateCmd) Run(ctx context.Context) error {
	return c.changeKeys(ctx, fleet.RotateKeys,
		"Added key %s. Publish, then install %s on each door, then run `facegate fleet keys retire`.")
}

type keysRetireCmd struct{ publisherFlags }

func (c *keysRetireCmd) Run(ctx context.Context) error {
	return c.changeKeys(ctx, fleet.RetireKeys, "Only key %s is left. From the next publication, a door without %s gets nothing.")
}

type keysInstallCmd struct {
	Config string `placeholder:"FILE" help:"The door's config file."`
	Key    string `arg:"" help:"A copy of the publisher's door.key, or /dev/stdin."`
}

func (c *keysInstallCmd) Run() error {
	settings, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	if settings.Fleet.Enabled() && !filepath.IsAbs(secret.Path(settings.Fleet.KeyFile)) {
		return fmt.Errorf("fleet.key_file, %q, is a systemd credential: replace the file that the unit loads it from", settings.Fleet.KeyFile)
	}
	path, err := filepath.Abs(cmp.Or(settings.Fleet.KeyFile, filepath.Join(settings.DataDir, fleet.DoorKeyFile)))
	if err != nil {
		return err
	}
	id, err := fleet.InstallKey(c.Key, path)
	if err != nil {
		return err
	}
	fmt.Printf("Installed key %s as %s.\n", id, path)
	if !settings.Fleet.Enabled() {
		fmt.Printf("To join the fleet, add this to %s and restart facegate:\n\nfleet:\n  key_file: %q\n", cmp.Or(settings.File, config.DefaultFile), path)
	}
	return nil
}
