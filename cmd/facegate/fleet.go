package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/internal/enrol"
	"facegate/models"
)

type fleetCmd struct {
	Keys    fleetKeysCmd    `cmd:"" help:"Create, install and rotate the fleet's keys."`
	Publish fleetPublishCmd `cmd:"" help:"Send the access list and the model to all doors."`
	Status  fleetStatusCmd  `cmd:"" help:"Show every door's state. Fails if one still honours a revoked person."`
	Forget  fleetForgetCmd  `cmd:"" help:"Drop a door that is gone for good from the status."`
}

// publisherFlags find the publisher's settings and folder.
type publisherFlags struct {
	Config string `placeholder:"FILE" help:"The config file that names the broker, the gallery and the data folder."`
	Dir    string `placeholder:"DIR" help:"The publisher's keys and ledger. Default: publisher in the data folder."`
}

func (f publisherFlags) load(flags config.Flags) (settings config.Config, dir string, err error) {
	flags.File = f.Config
	settings, err = flags.Load()
	return settings, cmp.Or(f.Dir, filepath.Join(settings.DataDir, "publisher")), err
}

type fleetLoginFlags struct {
	publisherFlags
	Broker       string `placeholder:"URL" help:"The broker, in place of the config file's."`
	Username     string `placeholder:"NAME" help:"The publisher's user on the broker, in place of the config file's."`
	PasswordFile string `placeholder:"FILE" type:"path" help:"The file that holds its password."`
}

// connect returns a publisher whose connection ends with ctx.
func (f fleetLoginFlags) connect(ctx context.Context, settings config.Config, dir string) (*fleet.Publisher, *broker.Client, error) {
	login := settings.Broker
	login.Username, login.PasswordFile = cmp.Or(f.Username, login.Username), cmp.Or(f.PasswordFile, login.PasswordFile)
	if login.URL == "" {
		return nil, nil, errors.New("no broker is named: give --broker or --config")
	}
	client, err := broker.Connect(ctx, login, "")
	if err != nil {
		return nil, nil, err
	}
	publisher, err := fleet.NewPublisher(dir, client)
	if err != nil {
		client.Close()
	}
	return publisher, client, err
}

func awaitBroker(ctx context.Context, client *broker.Client) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return client.WaitConnected(ctx)
}

type fleetPublishCmd struct {
	fleetLoginFlags
	Model   string        `placeholder:"MODEL" help:"A model file to publish, in place of the gallery's."`
	Wait    time.Duration `default:"5s" help:"How long to wait for the doors' acknowledgements."`
	Watch   bool          `help:"Keep running, and publish every change."`
	Refresh time.Duration `default:"1h" help:"With --watch, how often to renew the access list."`
}

func (c *fleetPublishCmd) Run(ctx context.Context) error {
	if c.Refresh < 10*time.Second {
		return errors.New("--refresh must be at least 10s")
	}
	settings, dir, err := c.load(config.Flags{Broker: c.Broker, Model: c.Model})
	if err != nil {
		return err
	}
	// A mistaken path must not become an empty gallery, whose list would shut every door.
	if _, noModel := os.Stat(settings.Model); noModel != nil {
		if _, noGallery := os.Stat(settings.Gallery); noGallery != nil {
			return fmt.Errorf("there is nobody to publish: %w", noModel)
		}
	}
	publisher, client, err := c.connect(ctx, settings, dir)
	if err != nil {
		return err
	}
	defer client.Close()
	library, err := enrol.OpenStore(ctx, settings.Store())
	if err != nil {
		return err
	}
	if c.Watch {
		publisher.Serve(ctx, library, c.Refresh)
		return nil
	}
	return c.once(ctx, publisher, client, library.Model())
}

func (c *fleetPublishCmd) once(ctx context.Context, publisher *fleet.Publisher, client *broker.Client, model *models.Model) error {
	if err := awaitBroker(ctx, client); err != nil {
		return err
	}
	if _, err := publisher.Publish(ctx, model); err != nil {
		return err
	}
	fmt.Printf("Published. People: %d. Doors stop granting once this list is older than their max_list_age; --watch renews it.\n", len(model.People))
	status, err := publisher.Status(ctx, c.Wait)
	if err != nil {
		return err
	}
	return status.WriteTable(os.Stdout)
}

type fleetStatusCmd struct {
	fleetLoginFlags
	JSON bool `help:"Print JSON."`
}

func (c *fleetStatusCmd) Run(ctx context.Context) error {
	settings, dir, err := c.load(config.Flags{Broker: c.Broker})
	if err != nil {
		return err
	}
	publisher, client, err := c.connect(ctx, settings, dir)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := awaitBroker(ctx, client); err != nil {
		return err
	}
	status, err := publisher.Status(ctx, 0)
	if err != nil {
		return err
	}
	if c.JSON {
		return cmp.Or(json.NewEncoder(os.Stdout).Encode(status), status.Err())
	}
	return cmp.Or(status.WriteTable(os.Stdout), status.Err())
}

type fleetForgetCmd struct {
	publisherFlags
	Door string `arg:"" help:"The door's id."`
}

func (c *fleetForgetCmd) Run(ctx context.Context) error {
	_, dir, err := c.load(config.Flags{})
	if err != nil {
		return err
	}
	return fleet.Forget(ctx, dir, c.Door)
}
