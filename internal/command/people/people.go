// Package people is the people command. It calls the service of the running daemon, or the same
// service in its own process when there is none, and prints the answers.
package people

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/config"
	"facegate/daemon/web"
	"facegate/daemon/web/login"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people"
	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/internal/people/pin"
)

// Place says whose people are meant. Its paths are absolute. The zero value is this machine's door.
type Place struct {
	Config, Gallery, Model, Models string
}

// service is a people.Service, in this process or in the daemon.
type service interface {
	List(ctx context.Context) ([]people.Person, error)
	Add(ctx context.Context, name string, rules access.Rules, upload people.Upload) (people.Enrolment, error)
	AddPhotos(ctx context.Context, id string, upload people.Upload) (people.Enrolment, error)
	Change(ctx context.Context, id string, change people.Change) (people.Person, error)
	ConfirmPhoto(ctx context.Context, id, file string) (people.Person, error)
	Erase(ctx context.Context, id string, eraseName bool) (people.Erasure, error)
}

// A Client reads and changes the people of one gallery.
type Client struct {
	out       io.Writer
	config    config.Config
	service   service
	store     *enrol.Store  // nil until this process needs one
	answers   *bufio.Reader // nil where there is nobody to ask
	confirmed bool
	audited   bool           // the gallery is the configured one
	changes   []event.Change // made in this process, and not yet in the audit log
}

// Open connects to the daemon, or else opens the gallery. Answers are written to out.
// With confirmed, the client goes ahead with whatever it would ask about.
func Open(ctx context.Context, place Place, confirmed bool, out io.Writer) (*Client, error) {
	client, err := open(ctx, place, out)
	if err != nil {
		return nil, ExplainPermission(err)
	}
	client.answers = userInput()
	client.confirmed = confirmed
	return client, nil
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
	if configured && settings.Fleet.Enabled() {
		return nil, errors.New("this door gets its people from a fleet: " +
			"change them where the gallery is, then run `facegate fleet publish`")
	}
	if configured {
		daemon, err := web.Dial(settings.DataDir)
		if !errors.Is(err, web.ErrNoDaemon) {
			if err != nil {
				return nil, err
			}
			socket := socketClient{transport: daemon.Transport}
			return &Client{out: out, config: settings, service: socket, audited: true}, nil
		}
	}
	client := &Client{out: out, config: settings, audited: configured}
	client.service, err = client.local(ctx)
	return client, err
}

// local returns a service in this process. A running daemon follows what that changes, as any change to its files.
func (c *Client) local(ctx context.Context) (_ *people.Service, err error) {
	if c.store == nil {
		if c.store, err = enrol.Open(ctx, c.config.Store()); err != nil {
			return nil, ExplainPermission(err)
		}
	}
	return people.New(people.Config{
		Store:     c.store,
		Door:      c.config.Door,
		DataDir:   c.config.DataDir,
		AuditDir:  c.config.Audit.Dir,
		ModelsDir: c.config.Models,
		Publisher: c.config.Fleet.Publisher,
		Audit:     func(change event.Change) { c.changes = append(c.changes, change) },
	}), nil
}

// Flush adds the changes that this process has made to the audit log.
func (c *Client) Flush() {
	if c.audited {
		Audit(c.config, c.changes...)
	}
	c.changes = nil
}

// Audit adds a command's changes to the audit log, and warns if it cannot: they are made all the same.
func Audit(settings config.Config, changes ...event.Change) {
	if err := web.Record(settings.DataDir, settings.Door, settings.Audit, changes); err != nil {
		fmt.Fprintln(os.Stderr, "warning: the change is made, but is not in the audit log:", ExplainPermission(err))
	}
}

// load also reports whether the place is the one that a daemon with these settings would use.
func (p Place) load() (settings config.Config, configured bool, err error) {
	settings, err = config.Flags{File: p.Config, Models: p.Models}.Load()
	if p.Gallery == "" && p.Model == "" {
		return settings, true, err
	}
	sameGallery := cmp.Or(p.Gallery, settings.Gallery) == settings.Gallery
	if err == nil && sameGallery && cmp.Or(p.Model, settings.Model) == settings.Model {
		return settings, true, nil
	}
	if p.Model == "" {
		return settings, false, errors.New("--gallery needs --model, the file to compile it into")
	}
	if p.Config == "" { // this machine's config does not apply to another gallery
		settings = config.Default()
		err = nil
		settings.Models = p.Models
		settings.Door, _ = os.Hostname()
	}
	settings.Gallery = p.Gallery
	settings.Model = p.Model
	return settings, false, err
}

// find takes a name or an id.
func (c *Client) find(ctx context.Context, who string) (people.Person, error) {
	everybody, err := c.service.List(ctx)
	if err != nil {
		return people.Person{}, err
	}
	name, _ := gallery.CleanName(who) // what cannot be a name matches nobody
	found := slices.DeleteFunc(everybody, func(p people.Person) bool { return p.ID != who && p.Name != name })
	switch len(found) {
	case 0:
		return people.Person{}, fmt.Errorf("nobody is enrolled as %q; `facegate people list` shows the names", who)
	case 1:
		return found[0], nil
	}
	return people.Person{}, fmt.Errorf("%q could be %s or %s: give the id", who, found[0].ID, found[1].ID)
}

// Change renames somebody or changes their rules.
func (c *Client) Change(ctx context.Context, who string, change people.Change) error {
	defer c.completeBriefly(ctx)
	person, err := c.find(ctx, who)
	if err != nil {
		return err
	}
	id := person.ID
	err = c.confirming(func(ask, confirm bool) (err error) {
		change.Ask = ask
		change.Confirm = confirm
		person, err = c.service.Change(ctx, id, change)
		return err
	})
	if err != nil {
		return err
	}
	if change.Rules == nil || change.Rules.Disabled == nil {
		c.warn(person.Warnings)
	}
	_, err = fmt.Fprintf(c.out, "%s: %s\n", person.Name, accessOf(person))
	return err
}

// SetPIN asks for somebody's new PIN, or removes it.
func (c *Client) SetPIN(ctx context.Context, who string, remove bool) error {
	person, err := c.find(ctx, who)
	if err != nil {
		return err
	}
	digits := ""
	if !remove {
		what := fmt.Sprintf("PIN (%d to %d digits)", pin.MinLength, pin.MaxLength)
		typed, err := login.AskFor(ctx, os.Stdin, os.Stderr, what)
		digits = strings.TrimSpace(typed)
		if err != nil || digits == "" {
			return cmp.Or(err, errors.New("no PIN was given; --remove takes one away"))
		}
	}
	if _, err := c.service.Change(ctx, person.ID, people.Change{PIN: &digits}); err != nil {
		return err
	}
	c.say("%s %s.", person.Name, map[bool]string{true: "has no PIN", false: "has a new PIN"}[remove])
	return nil
}

// Confirm puts to use photos in somebody's folder that are held back.
func (c *Client) Confirm(ctx context.Context, who string, files []string) error {
	if err := c.complete(ctx); err != nil {
		return err
	}
	person, err := c.find(ctx, who)
	for i := 0; i < len(files) && err == nil; i++ {
		person, err = c.service.ConfirmPhoto(ctx, person.ID, filepath.Base(files[i]))
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "%s: photos in use: %d.\n", person.Name, len(person.Photos))
	return err
}

// Remove erases somebody, and says what stays.
func (c *Client) Remove(ctx context.Context, who string, eraseName bool) error {
	defer c.completeBriefly(ctx)
	person, err := c.find(ctx, who)
	if err != nil {
		return err
	}
	erasure, err := c.service.Erase(ctx, person.ID, eraseName)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Removed %s, and erased:\n  %s\nWhat stays:\n  %s\n",
		person.Name, strings.Join(erasure.Erased, "\n  "), strings.Join(erasure.Kept, "\n  "))
	if eraseName || c.config.Audit.Dir == "" {
		return nil
	}
	c.Flush() // the record of the removal names them too
	if !c.agrees("Take their name out of the audit log too?") {
		_, err = fmt.Fprintf(c.out, "To take their name out of the audit log: facegate events --erase %s\n", person.ID)
		return err
	}
	records, err := audit.ErasePerson(c.config.Audit.Dir, person.ID)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "Records that no longer name them: %d. "+
		"Each keeps its time, door, camera, decision and score.\n", records)
	return err
}

// complete reads the gallery's new photos, where no daemon does.
func (c *Client) complete(ctx context.Context) error {
	if c.store == nil {
		return nil
	}
	return c.store.Complete(ctx)
}

// completeBriefly is for after a change that must not wait for an import. The next command or daemon does the rest.
func (c *Client) completeBriefly(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_ = c.complete(ctx)
}
