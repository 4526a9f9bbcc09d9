package people

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"facegate/internal/people"
)

// ListGroups prints each group with its doors and hours, or as a JSON line.
func (c *Client) ListGroups(ctx context.Context, asJSON bool) error {
	service, err := c.local(ctx)
	if err != nil {
		return err
	}
	for _, group := range service.Groups() {
		if !asJSON {
			c.printGroup(group)
		} else if err := json.NewEncoder(c.out).Encode(group); err != nil {
			return err
		}
	}
	return nil
}

// ChangeGroup changes or creates a group.
func (c *Client) ChangeGroup(ctx context.Context, name string, change people.GroupChange) error {
	service, err := c.local(ctx)
	if err != nil {
		return err
	}
	return c.confirming(func(ask, confirm bool) error {
		change.Ask = ask
		change.Confirm = confirm
		group, err := service.ChangeGroup(ctx, name, change)
		if err == nil {
			c.printGroup(group)
		}
		return err
	})
}

// RemoveGroup deletes a group.
func (c *Client) RemoveGroup(ctx context.Context, name string) error {
	service, err := c.local(ctx)
	if err == nil {
		err = service.RemoveGroup(ctx, name)
	}
	if err == nil {
		c.say("Removed %s. Its members now get nothing from it.", name)
	}
	return err
}

// Holidays adds and removes holidays, and prints them all.
func (c *Client) Holidays(ctx context.Context, add, remove []string) error {
	service, err := c.local(ctx)
	if err != nil {
		return err
	}
	if len(add)+len(remove) > 0 {
		if _, err := service.ChangeHolidays(ctx, add, remove); err != nil {
			return err
		}
	}
	for _, day := range service.Holidays() {
		c.say("%s", day)
	}
	return nil
}

// Why prints whether somebody may pass a door at a time, and why.
func (c *Client) Why(ctx context.Context, who, door, when string) error {
	service, err := c.local(ctx)
	if err == nil {
		err = c.complete(ctx)
	}
	if err != nil {
		return err
	}
	person, err := c.find(ctx, who)
	if err != nil {
		return err
	}
	decision, err := service.Why(person.ID, door, when)
	if err != nil {
		return err
	}
	if decision.Granted {
		c.say("%s may pass: %s.", person.Name, decision.Why)
	} else {
		c.say("%s is refused (%s): %s.", person.Name, decision.Reason, decision.Why)
	}
	return nil
}

func (c *Client) printGroup(group people.Group) {
	heading := fmt.Sprintf("%s (members: %d)", group.Name, group.Members)
	if group.Problem != "" {
		c.say("%s grants nothing: %s", heading, group.Problem)
		return
	}
	if group.ClosedOnHolidays {
		heading += ", closed on holidays"
	}
	c.say("%s", heading)
	for _, window := range group.Access {
		c.say("  %s: %s", strings.Join(window.Doors, ", "), strings.Join(window.Hours, " and "))
	}
	if len(group.Access) == 0 {
		c.say("  no doors")
	}
	c.warn(group.Warnings)
}
