package main

import (
	"context"
	"errors"

	command "facegate/internal/command/people"
	"facegate/internal/people"
	"facegate/internal/people/access"
)

type peopleImportCmd struct {
	peoplePlace
	File            string `arg:"" type:"path" help:"A staff list, as CSV or .xlsx."`
	DryRun          bool   `help:"Only show the changes."`
	DisableUnlisted bool   `help:"Disable everybody who is not in the list."`
}

func (c *peopleImportCmd) Run(ctx context.Context) error {
	options := people.ImportOptions{DryRun: c.DryRun, DisableUnlisted: c.DisableUnlisted}
	return c.with(ctx, func(client *command.Client) error { return client.Import(ctx, c.File, options) })
}

type peopleExportCmd struct {
	peoplePlace
	File string `arg:"" optional:"" help:"A .csv or .xlsx file to write. Without it, CSV is printed."`
}

func (c *peopleExportCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.Export(ctx, c.File) })
}

type peopleWhyCmd struct {
	onePerson
	Door string `placeholder:"ID" help:"The door (default: this one)."`
	At   string `placeholder:"TIME" help:"The moment, such as '2027-03-01 18:00' (default: now)."`
}

func (c *peopleWhyCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.Why(ctx, c.Person, c.Door, c.At) })
}

type peopleGroupsCmd struct {
	List   groupsListCmd   `cmd:"" default:"withargs" help:"List the groups."`
	Set    groupsSetCmd    `cmd:"" help:"Create a group, or change its doors, hours or holidays."`
	Remove groupsRemoveCmd `cmd:"" help:"Delete a group. Its members get nothing from it."`
}

type groupsListCmd struct {
	peoplePlace
	JSON bool `help:"Print a JSON line for each group."`
}

func (c *groupsListCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.ListGroups(ctx, c.JSON) })
}

type groupsSetCmd struct {
	peoplePlace
	Name     string   `arg:"" help:"The group's name."`
	Doors    []string `sep:"none" placeholder:"ID" name:"door" help:"A door, or all. Repeat it for more."`
	Hours    []string `sep:"none" placeholder:"SPAN" help:"Weekly hours at those doors, or daily. Repeat it for more."`
	More     bool     `help:"Add these doors and hours to those that the group has."`
	Holidays *string  `enum:"open,closed" placeholder:"open|closed" help:"Whether it has access on the site's holidays."`
}

func (c *groupsSetCmd) Run(ctx context.Context) error {
	var change people.GroupChange
	switch windows := []access.Window{{Doors: c.Doors, Hours: c.Hours}}; {
	case len(c.Doors)+len(c.Hours) == 0 && c.Holidays == nil:
		return errors.New("give --door and --hours, or --holidays")
	case len(c.Doors)+len(c.Hours) == 0:
	case c.More:
		change.AddAccess = windows
	default:
		change.Access = &windows
	}
	if c.Holidays != nil {
		change.ClosedOnHolidays = new(*c.Holidays == "closed")
	}
	return c.with(ctx, func(client *command.Client) error { return client.ChangeGroup(ctx, c.Name, change) })
}

type groupsRemoveCmd struct {
	peoplePlace
	Name string `arg:"" help:"The group's name."`
}

func (c *groupsRemoveCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.RemoveGroup(ctx, c.Name) })
}

type peopleHolidaysCmd struct {
	peoplePlace
	Add    []string `placeholder:"DAY" help:"Days to add: 2027-12-25, or a run, 2027-12-24..2027-12-31."`
	Remove []string `placeholder:"DAY" help:"Days or runs to remove, as they are listed."`
}

func (c *peopleHolidaysCmd) Run(ctx context.Context) error {
	return c.with(ctx, func(client *command.Client) error { return client.Holidays(ctx, c.Add, c.Remove) })
}
