// Package people is the people command. It calls the API of the running daemon, or the same API
// in its own process when there is none, and puts the answers into words.
package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"facegate/daemon/config"
	"facegate/daemon/web"
	"facegate/daemon/web/api"
	"facegate/internal/enrol"
	"facegate/internal/people/gallery"
)

// Place says whose people are meant. Its paths are absolute. The zero value is this machine's door.
type Place struct {
	Config, Gallery, Model, Models string
}

// A Client is the people of one gallery.
type Client struct {
	out     io.Writer
	config  config.Config
	client  api.Client
	running bool
}

// Open connects to the daemon, or else opens the gallery. Answers are written to out.
func Open(ctx context.Context, place Place, out io.Writer) (*Client, error) {
	door, err := open(ctx, place, out)
	return door, ExplainPermission(err)
}

// ExplainPermission adds the usual remedy to an error that comes of being the wrong user.
func ExplainPermission(err error) error {
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		return fmt.Errorf("%w; the service's files need sudo", err)
	}
	return err
}

func open(ctx context.Context, place Place, out io.Writer) (*Client, error) {
	settings, configured, err := place.load()
	if err != nil {
		return nil, err
	}
	door := &Client{out: out, config: settings}
	if configured && settings.Fleet.Enabled() {
		return nil, errors.New("this door gets its people from a fleet: change them where the gallery is, then run `facegate fleet publish`")
	}
	if configured {
		door.client, err = web.Dial(settings.DataDir)
		if door.running = err == nil; !errors.Is(err, web.ErrNoDaemon) {
			return door, err
		}
	}
	library, err := enrol.OpenStore(ctx, settings.Store())
	if err != nil {
		return nil, err
	}
	door.client = web.InProcess(web.Deps{
		Store: library, AuditDir: settings.Audit.Dir, StateDir: settings.DataDir, ModelsDir: settings.Models, Door: settings.Door,
	})
	return door, nil
}

// load also reports whether the place is the one that a daemon with these settings would use.
func (p Place) load() (settings config.Config, configured bool, err error) {
	settings, err = config.Flags{File: p.Config, Models: p.Models}.Load()
	if p.Gallery == "" && p.Model == "" {
		return settings, true, err
	}
	if err == nil && cmp.Or(p.Gallery, settings.Gallery) == settings.Gallery && cmp.Or(p.Model, settings.Model) == settings.Model {
		return settings, true, nil
	}
	if p.Model == "" {
		return settings, false, errors.New("--gallery needs --model, the file to compile it into")
	}
	if p.Config == "" { // some other gallery borrows nothing from this machine's door
		settings, err = config.Default(), nil
		settings.Models = p.Models
		settings.Door, _ = os.Hostname()
	}
	settings.Gallery, settings.Model = p.Gallery, p.Model
	return settings, false, err
}

// find takes a name or an id.
func (d *Client) find(ctx context.Context, who string) (api.Person, error) {
	everybody, err := d.client.People(ctx)
	if err != nil {
		return api.Person{}, err
	}
	name, _ := gallery.CleanName(who) // what cannot be a name matches nobody
	found := slices.DeleteFunc(everybody, func(p api.Person) bool { return p.ID != who && p.Name != name })
	switch len(found) {
	case 0:
		return api.Person{}, fmt.Errorf("nobody is enrolled as %q; `facegate people list` shows the names", who)
	case 1:
		return found[0], nil
	}
	return api.Person{}, fmt.Errorf("%q could be %s or %s: give the id", who, found[0].ID, found[1].ID)
}

// Change renames somebody or changes their rules.
func (d *Client) Change(ctx context.Context, who string, change api.Change) error {
	person, err := d.find(ctx, who)
	if err != nil {
		return err
	}
	if person, err = d.client.Change(ctx, person.ID, change); err != nil {
		return err
	}
	_, err = fmt.Fprintf(d.out, "%s: %s\n", person.Name, accessOf(person))
	return err
}

// Remove erases somebody.
func (d *Client) Remove(ctx context.Context, who string) error {
	person, err := d.find(ctx, who)
	if err != nil {
		return err
	}
	if err := d.client.Remove(ctx, person.ID); err != nil {
		return err
	}
	_, err = fmt.Fprintf(d.out, "Removed %s, and erased their photos, templates and snapshots.\n", person.Name)
	return err
}
