package main

import (
	"context"
	"os"

	"facegate/internal/command/backup"
)

type backupFlags struct {
	File         string `arg:"" type:"path" help:"The backup."`
	Config       string `type:"path" placeholder:"FILE" help:"The config file. Restoring defaults to its old path."`
	Dir          string `type:"path" placeholder:"DIR" help:"A publisher's folder, if not the one in the data folder."`
	PasswordFile string `type:"path" placeholder:"FILE" help:"A file with the password that encrypts the backup."`
}

type backupCmd struct{ backupFlags }

func (c *backupCmd) Run(ctx context.Context) error {
	return backup.Create(ctx, backup.Flags(c.backupFlags), os.Stdout)
}

type restoreCmd struct {
	backupFlags
	KeepConfig bool `help:"Keep this machine's config file, and put the data where it says."`
	Force      bool `help:"Move people, keys, records and settings that are in the way aside."`
}

func (c *restoreCmd) Run(ctx context.Context) error {
	return backup.Restore(ctx, backup.Flags(c.backupFlags), c.KeepConfig, c.Force, os.Stdout)
}
