package main

import (
	"context"
	"errors"
	"os"
	"slices"

	command "facegate/internal/command/people"
	"facegate/internal/people"
)

type peopleCmd struct {
	Add      peopleAddCmd      `cmd:"" help:"Enrol somebody from photos, a video or the door's camera."`
	List     peopleListCmd     `cmd:"" help:"List everybody."`
	Rename   peopleRenameCmd   `cmd:"" help:"Change somebody's name. Their id stays."`
	Rules    peopleRulesCmd    `cmd:"" help:"Change somebody's dates, hours, doors or groups. An empty value lifts that limit."`
	Disable  peopleDisableCmd  `cmd:"" help:"Refuse somebody, but keep their photos."`
	Enable   peopleEnableCmd   `cmd:"" help:"Undo disable."`
	Remove   peopleRemoveCmd   `cmd:"" help:"Erase somebody's photos, templates and snapshots."`
	Confirm  peopleConfirmCmd  `cmd:"" help:"Use photos in somebody's folder that are held back."`
	PIN      peoplePINCmd      `cmd:"" name:"pin" help:"Set somebody's PIN, from the terminal or standard input."`
	Why      peopleWhyCmd      `cmd:"" help:"Say whether somebody may pass a door at a time, and why."`
	Import   peopleImportCmd   `cmd:"" help:"Add and change people to match a staff list."`
	Export   peopleExportCmd   `cmd:"" help:"Write everybody as a staff list."`
	Groups   peopleGroupsCmd   `cmd:"" help:"List, set and remove the groups that give doors and hours to many."`
	Holidays peopleHolidaysCmd `cmd:"" help:"List, add and remove the site's holidays."`
}

type peoplePlace struct {
	Config  string `type:"path" placeholder:"FILE" help:"The door's config (default: /etc/facegate/facegate.yaml)."`
	Gallery string `type:"path" placeholder:"DIR" help:"Another gallery than the door's. Needs --model."`
	Model   string `type:"path" placeholder:"FILE" help:"Another model than the door's."`
	Models  string `type:"path" placeholder:"DIR" help:"Folder of the third-party models."`
	Confirm bool   `help:"Go ahead with a photo, name, door or year that would be questioned."`
}

func (p peoplePlace) with(ctx context.Context, do func(*command.Client) error) error {
	place := command.Place{Config: p.Config, Gallery: p.Gallery, Model: p.Model, Models: p.Models}
	client, err := command.Open(ctx, place, p.Confirm, os.Stdout)
	if err != nil {
		return err
	}
	defer client.Flush()
	return do(client)
}

type onePerson struct {
	peoplePlace
	Person string `arg:"" help:"A name or an id."`
}

func (p onePerson) change(ctx context.Context, change people.Change) error {
	return p.with(ctx, func(client *command.Client) error { return client.Change(ctx, p.Person, change) })
}

type ruleFlags struct {
	From   *string  `placeholder:"DATE" help:"First day or moment: 2027-03-01, or '2027-03-01 18:00'."`
	Until  *string  `placeholder:"DATE" help:"Last day or moment."`
	Hours  []string `sep:"none" placeholder:"SPAN" help:"Weekly hours, such as 'mon-fri 08:00-18:00'. Repeat it for more."`
	Doors  []string `sep:"none" placeholder:"ID" name:"door" help:"A door that they may pass. Repeat it for more."`
	Groups []string `sep:"none" placeholder:"NAME" name:"group" help:"A group that they are in. Repeat it for more."`
}

func (f ruleFlags) change() people.RulesChange {
	list := func(values []string) *[]string {
		if values == nil {
			return nil
		}
		return new(slices.DeleteFunc(values, func(value string) bool { return value == "" }))
	}
	return people.RulesChange{ValidFrom: f.From, ValidUntil: f.Until, Hours: list(f.Hours), Doors: list(f.Doors),
		Groups: list(f.Groups)}
}

type peopleAddCmd struct {
	peoplePlace
	ruleFlags
	Name       string   `arg:"" help:"The name that events will carry."`
	Files      []string `arg:"" optional:"" help:"Photos, videos, or folders of them."`
	Camera     bool     `help:"Take pictures with the door's camera. These match best."`
	CameraName string   `placeholder:"NAME" help:"Take them with this camera instead of the first."`
	More       bool     `help:"Add photos to somebody who is enrolled already."`
	ID         string   `help:"Their id, such as a staff number. With it, they may share a name with another."`
}

func (c *peopleAddCmd) Run(ctx context.Context) error {
	addition := command.Addition{
		Name:       c.Name,
		Paths:      c.Files,
		FromCamera: c.Camera || c.CameraName != "",
		Camera:     c.CameraName,
		More:       c.More,
		ID:         c.ID,
	}
	c.change().Apply(&addition.Rules)
	return c.with(ctx, func(client *command.Client) error { return client.Add(ctx, addition) })
}

type peopleListCmd struct {
	peoplePlace
	JSON bool `help:"Print a JSON line for each person."`
}

func (c *peopleListCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.List(ctx, c.JSON) })
}

type peopleRenameCmd struct {
	onePerson
	Name string `arg:"" help:"The new name."`
}

func (c *peopleRenameCmd) Run(ctx context.Context) error {
	return c.change(ctx, people.Change{Name: &c.Name})
}

type peopleRulesCmd struct {
	onePerson
	Rules ruleFlags `embed:""`
}

func (c *peopleRulesCmd) Run(ctx context.Context) error {
	rules := c.Rules.change()
	if rules == (people.RulesChange{}) {
		return errors.New("give --from, --until, --hours, --door or --group")
	}
	return c.change(ctx, people.Change{Rules: &rules})
}

type peopleDisableCmd struct{ onePerson }

func (c *peopleDisableCmd) Run(ctx context.Context) error {
	return c.change(ctx, people.Change{Rules: &people.RulesChange{Disabled: new(true)}})
}

type peopleEnableCmd struct{ onePerson }

func (c *peopleEnableCmd) Run(ctx context.Context) error {
	return c.change(ctx, people.Change{Rules: &people.RulesChange{Disabled: new(false)}})
}

type peopleConfirmCmd struct {
	onePerson
	Files []string `arg:"" help:"The photos' file names."`
}

func (c *peopleConfirmCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.Confirm(ctx, c.Person, c.Files) })
}

type peoplePINCmd struct {
	onePerson
	Remove bool `help:"Take their PIN away."`
}

func (c *peoplePINCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.SetPIN(ctx, c.Person, c.Remove) })
}

type peopleRemoveCmd struct {
	onePerson
	EraseName bool `help:"Take their name out of the audit log too."`
}

func (c *peopleRemoveCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.Remove(ctx, c.Person, c.EraseName) })
}
