package main

import (
	"context"
	"fmt"
	"os"

	"facegate/daemon/config"
	"facegate/daemon/web"
	"facegate/daemon/web/login"
	"facegate/internal/command/people"
)

type passwordCmd struct {
	Config  string `xor:"door" type:"path" placeholder:"FILE" help:"Config (default: /etc/facegate/facegate.yaml)."`
	DataDir string `xor:"door" type:"path" placeholder:"DIR" help:"The door's data folder, instead of a config."`
}

func (c *passwordCmd) Run(ctx context.Context) error {
	settings := config.Config{DataDir: c.DataDir}
	var err error
	if c.DataDir == "" {
		settings, err = config.Load(c.Config)
	} else {
		_, err = os.Stat(c.DataDir) // a mistyped folder would leave the old password in force
	}
	if err != nil {
		return people.ExplainPermission(err)
	}
	password, err := login.Ask(ctx, os.Stdin, os.Stderr)
	if err != nil {
		return err
	}
	if err := web.SetPassword(settings.DataDir, password); err != nil {
		return people.ExplainPermission(err)
	}
	fmt.Printf("The password is set in %s, and everybody is logged out.\n", settings.DataDir)
	if c.DataDir == "" {
		fmt.Println(settings.Web.Directions(settings.DataDir))
	}
	return nil
}
