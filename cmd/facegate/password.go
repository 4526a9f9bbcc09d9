package main

import (
	"context"
	"fmt"
	"os"

	"facegate/daemon/config"
	"facegate/daemon/web"
	"facegate/daemon/web/login"
	"facegate/people"
)

func init() {
	register("password", "Set the web page's password, from the terminal or standard input.", &passwordCmd{})
}

type passwordCmd struct {
	Config string `type:"path" placeholder:"FILE" help:"The door's config (default: /etc/facegate/facegate.yaml)."`
}

func (c *passwordCmd) Run(ctx context.Context) error {
	settings, err := config.Load(c.Config)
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
	fmt.Printf("The password is set in %s, and everybody is logged out.\n%s\n", settings.DataDir, settings.Web.Directions(settings.DataDir))
	return nil
}
