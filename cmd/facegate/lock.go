package main

import (
	"context"

	"facegate/daemon/config"
	"facegate/daemon/lock"
	"facegate/daemon/relay"
)

type lockCmd struct {
	Shut lockShutCmd `cmd:"" help:"Switch the lock's relay off. The service runs this after the daemon ends, however it ended."`
}

type lockShutCmd struct {
	Config string `type:"path" placeholder:"FILE" help:"The door's config (default: /etc/facegate/facegate.yaml)."`
}

func (c *lockShutCmd) Run(ctx context.Context) error {
	return lock.Shut(ctx, func() (relay.Config, error) {
		settings, err := config.Load(c.Config)
		return settings.Lock.Relay, err
	})
}
