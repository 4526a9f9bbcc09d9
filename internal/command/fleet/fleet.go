// Package fleet is the body of `facegate fleet`.
package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"facegate/daemon/broker"
	"facegate/daemon/config"
	"facegate/daemon/fleet"
	"facegate/internal/enrol"
	"facegate/internal/people/gallery"
	"facegate/models"
)

// Publisher runs the commands that work on a publisher's folder.
type Publisher struct {
	Config, Dir string // either may be empty
	Out         io.Writer
}

// Login overrides the config file's broker settings.
type Login struct{ Broker, Username, PasswordFile string }

func (p Publisher) load(flags config.Flags) (settings config.Config, dir string, err error) {
	flags.File = p.Config
	settings, err = flags.Load()
	return settings, cmp.Or(p.Dir, fleet.PublisherDir(settings.DataDir)), err
}

func (l Login) connect(ctx context.Context, login broker.Config, dir string) (*fleet.Publisher, *broker.Client, error) {
	login.Username = cmp.Or(l.Username, login.Username)
	login.PasswordFile = cmp.Or(l.PasswordFile, login.PasswordFile)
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

// PublishOptions are the flags of `fleet publish`.
type PublishOptions struct {
	Model         string
	Wait, Refresh time.Duration
	Watch         bool
}

// Publish sends the access list and the model, once or until ctx ends.
func (p Publisher) Publish(ctx context.Context, login Login, options PublishOptions) error {
	if options.Refresh < 10*time.Second {
		return errors.New("--refresh must be at least 10s")
	}
	settings, dir, err := p.load(config.Flags{Broker: login.Broker, Model: options.Model})
	if err != nil {
		return err
	}
	publisher, client, err := login.connect(ctx, settings.Broker, dir)
	if err != nil {
		return err
	}
	defer client.Close()
	publisher.Source = fleet.SourceGallery
	if options.Model != "" {
		publisher.Source, _ = filepath.Abs(options.Model) // opening it fails too then
	}
	store, err := openStore(ctx, publisher, settings)
	if err != nil {
		return err
	}
	if options.Watch {
		publisher.Serve(ctx, store, options.Refresh, nil)
		return nil
	}
	if err := awaitBroker(ctx, client); err != nil {
		return err
	}
	model, err := fleet.ModelOf(store)
	if err != nil {
		return err
	}
	if _, err := publisher.Publish(ctx, model); err != nil {
		return err
	}
	fmt.Fprintf(p.Out, "Published. People: %d. Doors stop granting once this list is older than their max_list_age; "+
		"--watch renews it.\n", len(model.People))
	status, err := publisher.Status(ctx, model, options.Wait)
	if err != nil {
		return err
	}
	return status.WriteTable(p.Out)
}

var errNobody = errors.New("there is nobody to publish")

// openStore does not let a mistaken path or an empty mount point become a new, empty gallery,
// whose list would shut every door.
func openStore(ctx context.Context, publisher *fleet.Publisher, settings config.Config) (*enrol.Store, error) {
	_, allowed, err := publisher.LastPublished(ctx)
	if err != nil {
		return nil, err
	}
	if _, noModel := os.Stat(settings.Model); noModel != nil {
		entries, noGallery := os.ReadDir(settings.Gallery)
		entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return gallery.IsClutter(entry.Name()) })
		if noGallery != nil || len(entries) == 0 && allowed > 0 {
			return nil, fmt.Errorf("%w: %w", errNobody, noModel)
		}
	}
	return enrol.OpenStore(ctx, settings.Store())
}

// dueModel returns what the next list would be made from. It is nil if that is not known.
func (p Publisher) dueModel(ctx context.Context, publisher *fleet.Publisher) (*models.Model, error) {
	source, _, err := publisher.LastPublished(ctx)
	if err != nil {
		return nil, err
	}
	var flags config.Flags
	if source != fleet.SourceGallery {
		flags.Model = source
	}
	settings, _, err := p.load(flags)
	if err != nil {
		return nil, err
	}
	store, err := openStore(ctx, publisher, settings)
	if source == "" && errors.Is(err, errNobody) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return fleet.ModelOf(store)
}

// Status prints every door's state. It fails if one may still let in a revoked person, or if that cannot be told.
func (p Publisher) Status(ctx context.Context, login Login, asJSON bool) error {
	settings, dir, err := p.load(config.Flags{Broker: login.Broker})
	if err != nil {
		return err
	}
	publisher, client, err := login.connect(ctx, settings.Broker, dir)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := awaitBroker(ctx, client); err != nil {
		return err
	}
	model, fault := p.dueModel(ctx, publisher)
	status, err := publisher.Status(ctx, model, 0)
	if err != nil {
		return err
	}
	if fault != nil {
		status.Fault = fault.Error()
	}
	if asJSON {
		return cmp.Or(json.NewEncoder(p.Out).Encode(status), status.Err())
	}
	return cmp.Or(status.WriteTable(p.Out), status.Err())
}

// Forget drops a door from the status.
func (p Publisher) Forget(ctx context.Context, door string) error {
	_, dir, err := p.load(config.Flags{})
	if err != nil {
		return err
	}
	return fleet.Forget(ctx, dir, door)
}
