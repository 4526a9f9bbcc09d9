package people

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"facegate/internal/people"
	"facegate/internal/terminal"
)

// List prints everybody as a table, or as a JSON line each.
func (c *Client) List(ctx context.Context, asJSON bool) error {
	if err := c.complete(ctx); err != nil {
		return err
	}
	everybody, err := c.service.List(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		encoder := json.NewEncoder(c.out)
		encoder.SetEscapeHTML(false)
		for _, person := range everybody {
			if err := encoder.Encode(person); err != nil {
				return err
			}
		}
		return nil
	}
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tPHOTOS\tACCESS\tID")
	for _, person := range everybody {
		photos := fmt.Sprint(len(person.Photos))
		if len(person.Skipped) > 0 {
			photos += fmt.Sprintf(" (%d skipped)", len(person.Skipped))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", terminal.Escape(person.Name), photos, accessOf(person), person.ID)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, person := range everybody {
		for _, warning := range person.Warnings {
			c.warn([]string{person.Name + ": " + warning})
		}
		for _, photo := range person.Skipped {
			if photo.Held {
				c.warn([]string{fmt.Sprintf("%s: %s %s; it is held back until `facegate people confirm`",
					person.Name, photo.File, photo.Reason)})
			}
		}
	}
	return nil
}

func accessOf(person people.Person) string {
	if person.Problem != "" {
		return "disabled: " + terminal.Escape(person.Problem)
	}
	var limits []string
	add := func(label, value string) {
		if value != "" {
			limits = append(limits, label+value)
		}
	}
	if person.Rules.Disabled {
		limits = append(limits, "disabled")
	}
	add("in ", strings.Join(person.Rules.Groups, ", "))
	add("from ", person.Rules.ValidFrom)
	add("until ", person.Rules.ValidUntil)
	add("", strings.Join(person.Rules.Hours, " and "))
	add("at ", strings.Join(person.Rules.Doors, ", "))
	return cmp.Or(strings.Join(limits, "; "), "always")
}
