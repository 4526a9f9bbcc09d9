package main

import (
	"context"
	"os"
	"time"

	"facegate/internal/command/fleet"
)

type fleetCmd struct {
	Keys struct {
		Create  keysCreateCmd  `cmd:"" help:"On the publisher: start a fleet."`
		Install keysInstallCmd `cmd:"" help:"On a door: check and store the fleet's door key."`
		Rotate  keysRotateCmd  `cmd:"" help:"On the publisher: add a new key. The old one works until it is retired."`
		Retire  keysRetireCmd  `cmd:"" help:"On the publisher: erase every key but the newest."`
	} `cmd:"" help:"Create, install and rotate the fleet's keys."`
	Publish fleetPublishCmd `cmd:"" help:"Send the access list and the model to all doors."`
	Status  fleetStatusCmd  `cmd:"" help:"Show every door's state. Fails if one still honours a revoked person."`
	Forget  fleetForgetCmd  `cmd:"" help:"Drop a door that is gone for good from the status."`
}

type publisherFlags struct {
	Config string `placeholder:"FILE" help:"The config file that names the broker, the gallery and the data folder."`
	Dir    string `placeholder:"DIR" help:"The publisher's keys and ledger. Default: publisher in the data folder."`
}

func (f publisherFlags) publisher() fleet.Publisher {
	return fleet.Publisher{Config: f.Config, Dir: f.Dir, Out: os.Stdout}
}

type loginFlags struct {
	Broker       string `placeholder:"URL" help:"The broker, in place of the config file's."`
	Username     string `placeholder:"NAME" help:"The publisher's user on the broker, in place of the config file's."`
	PasswordFile string `placeholder:"FILE" type:"path" help:"The file that holds its password."`
}

type fleetPublishCmd struct {
	publisherFlags
	loginFlags
	Model   string        `placeholder:"MODEL" help:"A model file to publish, in place of the gallery's."`
	Wait    time.Duration `default:"5s" help:"How long to wait for the doors' acknowledgements."`
	Watch   bool          `help:"Keep running, and publish every change."`
	Refresh time.Duration `default:"1h" help:"With --watch, how often to renew the access list."`
}

func (c *fleetPublishCmd) Run(ctx context.Context) error {
	options := fleet.PublishOptions{Model: c.Model, Wait: c.Wait, Watch: c.Watch, Refresh: c.Refresh}
	return c.publisher().Publish(ctx, fleet.Login(c.loginFlags), options)
}

type fleetStatusCmd struct {
	publisherFlags
	loginFlags
	JSON bool `help:"Print JSON."`
}

func (c *fleetStatusCmd) Run(ctx context.Context) error {
	return c.publisher().Status(ctx, fleet.Login(c.loginFlags), c.JSON)
}

type fleetForgetCmd struct {
	publisherFlags
	Door string `arg:"" help:"The door's id."`
}

type (
	keysCreateCmd  struct{ publisherFlags }
	keysRotateCmd  struct{ publisherFlags }
	keysRetireCmd  struct{ publisherFlags }
	keysInstallCmd struct {
		Config string `placeholder:"FILE" help:"The door's config file."`
		Key    string `arg:"" help:"A copy of the publisher's door.key, or /dev/stdin."`
	}
)

func (c *fleetForgetCmd) Run(ctx context.Context) error { return c.publisher().Forget(ctx, c.Door) }
func (c *keysCreateCmd) Run(ctx context.Context) error  { return c.publisher().CreateKeys(ctx) }
func (c *keysRotateCmd) Run(ctx context.Context) error  { return c.publisher().RotateKeys(ctx) }
func (c *keysRetireCmd) Run(ctx context.Context) error  { return c.publisher().RetireKeys(ctx) }
func (c *keysInstallCmd) Run() error                    { return fleet.InstallKey(c.Config, c.Key, os.Stdout) }
