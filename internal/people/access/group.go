package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// AllDoors stands for every door in a group's Window.
const AllDoors = "all"

// A Group is access that many people share.
type Group struct {
	Name             string   `json:"name"`
	Access           []Window `json:"access"`
	ClosedOnHolidays bool     `json:"closed_on_holidays"`
	Problem          string   `json:"problem,omitempty"` // why it grants nothing
}

// A Window is weekly hours at some doors. Neither list may be empty, so that a part of one never allows more.
type Window struct {
	Doors []string `yaml:"doors" json:"doors"`
	Hours []string `yaml:"hours" json:"hours"`
}

// A Grant is one Window of one of a person's groups. Rules carry these, so that they need nothing else to decide.
type Grant struct {
	Group string `json:"group"`
	Window
	Closed Holidays `json:"closed,omitempty"`
}

// Validate returns a RuleError for the first thing that cannot be understood.
func (g Group) Validate() error {
	if err := CheckGroupName(g.Name); err != nil {
		return err
	}
	for _, window := range g.Access {
		if len(window.Doors) == 0 || len(window.Hours) == 0 {
			return RuleError{Key: "access", Text: "each entry of a group needs doors (or all) and hours (or daily)"}
		}
		if err := (Rules{Doors: window.Doors, Hours: window.Hours}).Validate(); err != nil {
			return err
		}
	}
	return nil
}

// CheckGroupName refuses what could not be a file's name, or one item of a list.
func CheckGroupName(name string) error {
	if !isListItem(name) || len(name) > 100 || strings.ContainsAny(name, `/\:*?"<>|`) || name[0] == '.' {
		return RuleError{Key: "groups", Text: fmt.Sprintf("%q cannot be a group's name", name)}
	}
	return nil
}

// Holidays are days, "2027-12-25", and runs of days, "2027-12-24..2027-12-31".
type Holidays []string

// Validate names the first holiday that cannot be understood.
func (h Holidays) Validate() error {
	for _, text := range h {
		if _, _, err := parseHoliday(text); err != nil {
			return RuleError{Key: "holidays", Text: fmt.Sprintf("%q: %v", text, err)}
		}
	}
	return nil
}

// contains goes by the date in now's time zone. A holiday that cannot be understood is every day.
func (h Holidays) contains(now time.Time) bool {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	return slices.ContainsFunc(h, func(text string) bool {
		first, last, err := parseHoliday(text)
		return err != nil || !today.Before(first) && !today.After(last)
	})
}

func parseHoliday(text string) (first, last time.Time, err error) {
	from, until, isRun := strings.Cut(text, "..")
	if !isRun {
		until = from
	}
	first, fromErr := time.Parse(time.DateOnly, strings.TrimSpace(from))
	last, untilErr := time.Parse(time.DateOnly, strings.TrimSpace(until))
	switch {
	case fromErr != nil || untilErr != nil || first.Year() < 2000:
		err = errors.New("expected a day such as 2027-12-25, or a run such as 2027-12-24..2027-12-31")
	case last.Before(first):
		err = errors.New("it ends before it begins")
	}
	return first, last, err
}

// A Site is the groups and holidays of a gallery.
type Site struct {
	Groups   []Group  `json:"groups"` // sorted by name
	Holidays Holidays `json:"holidays"`
}

// Group finds a group by its name, in any case and with accents composed or not.
func (s Site) Group(name string) (Group, bool) {
	for _, group := range s.Groups {
		if strings.EqualFold(group.Name, norm.NFC.String(name)) {
			return group, true
		}
	}
	return Group{}, false
}

// Resolve returns rules with the Grants of their groups. A missing or damaged group gives none.
func (s Site) Resolve(rules Rules) Rules {
	rules.Grants = nil
	if len(rules.Groups) > 0 {
		rules.Grants = []Grant{} // encoded even if empty, so that losing the last one shows as a change to it
	}
	for _, name := range rules.Groups {
		group, _ := s.Group(name)
		for i := 0; i < len(group.Access) && group.Problem == ""; i++ {
			grant := Grant{Group: group.Name, Window: group.Access[i]}
			if group.ClosedOnHolidays && len(s.Holidays) > 0 {
				grant.Closed = s.Holidays
			}
			rules.Grants = append(rules.Grants, grant)
		}
	}
	return rules
}

func (g Grant) equal(other Grant) bool {
	return g.Group == other.Group && slices.Equal(g.Doors, other.Doors) && slices.Equal(g.Hours, other.Hours) &&
		slices.Equal(g.Closed, other.Closed)
}
