package people

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"facegate/internal/enrol"
	"facegate/internal/people/access"
)

// A Group is access that people share.
type Group struct {
	access.Group
	Revision string   `json:"revision"`
	Members  int      `json:"members"`
	Warnings []string `json:"warnings,omitempty"`
}

// A GroupChange alters what it names of a group, and creates one that is missing.
type GroupChange struct {
	Access           *[]access.Window `json:"access,omitempty"`     // replaces the list
	AddAccess        []access.Window  `json:"add_access,omitempty"` // adds to it
	ClosedOnHolidays *bool            `json:"closed_on_holidays,omitempty"`
	New              bool             `json:"new,omitempty"` // refuses a group that exists
	// Revision, Ask and Confirm are as in a Change.
	Revision string `json:"revision,omitempty"`
	Ask      bool   `json:"ask,omitempty"`
	Confirm  bool   `json:"confirm,omitempty"`
}

func (s *Service) site() access.Site {
	if s.config.Store == nil {
		return access.Site{}
	}
	return s.config.Store.Site()
}

// Groups lists the groups by name.
func (s *Service) Groups() []Group {
	groups := []Group{}
	doors := s.siteDoors()
	for _, group := range s.site().Groups {
		groups = append(groups, s.describeGroup(group, doors))
	}
	return groups
}

// GroupNames lists the groups' names.
func (s *Service) GroupNames() []string {
	names := []string{}
	for _, group := range s.site().Groups {
		names = append(names, group.Name)
	}
	return names
}

// ChangeGroup changes or creates a group. A damaged one can only be given a whole new list of access.
func (s *Service) ChangeGroup(ctx context.Context, name string, change GroupChange) (Group, error) {
	if err := s.ReadOnly(); err != nil {
		return Group{}, err
	}
	doors := s.siteDoors()
	var was string
	err := s.config.Store.ChangeGroup(ctx, name, func(group *access.Group) error {
		_, exists := s.site().Group(name)
		exists = exists || group.Access != nil || group.Problem != "" // its file may be newer than the site
		before := s.describeGroup(*group, doors)
		was = map[bool]string{true: groupInWords(*group), false: "none"}[exists]
		if exists && change.New {
			return enrol.Refuse(enrol.ErrNameTaken, "there is a group %q already", group.Name)
		}
		if change.Revision != "" && change.Revision != before.Revision {
			return enrol.Refuse(enrol.ErrStale,
				"this group was changed elsewhere in the meantime, so nothing was saved")
		}
		if group.Problem != "" && (change.Access == nil || change.ClosedOnHolidays == nil) {
			return enrol.Refuse(enrol.ErrProblem, "the group is damaged, so it must be set whole: %s", group.Problem)
		}
		group.Access = slices.Concat(*cmp.Or(change.Access, &group.Access), change.AddAccess)
		group.ClosedOnHolidays = *cmp.Or(change.ClosedOnHolidays, &group.ClosedOnHolidays)
		questions := slices.DeleteFunc(s.describeGroup(*group, doors).Warnings, func(q string) bool {
			return slices.Contains(before.Warnings, q)
		})
		if change.Ask && !change.Confirm && len(questions) > 0 {
			return UnconfirmedError{Questions: questions}
		}
		return nil
	})
	group, _ := s.site().Group(name)
	if now := groupInWords(group); err == nil && now != was {
		s.Audit(ctx, "group", fmt.Sprintf("the group %s: %s → %s", group.Name, was, now))
	}
	return s.describeGroup(group, doors), err
}

// RemoveGroup deletes a group. Its members then get nothing from it.
func (s *Service) RemoveGroup(ctx context.Context, name string) error {
	if err := s.ReadOnly(); err != nil {
		return err
	}
	if err := s.config.Store.RemoveGroup(ctx, name); err != nil {
		return err
	}
	s.Audit(ctx, "group", "the group "+name+" removed")
	return nil
}

// Holidays lists the site's holidays.
func (s *Service) Holidays() []string { return append([]string{}, s.site().Holidays...) }

// ChangeHolidays adds and removes holidays, and returns them all.
func (s *Service) ChangeHolidays(ctx context.Context, add, remove []string) ([]string, error) {
	if err := s.ReadOnly(); err != nil {
		return nil, err
	}
	err := s.config.Store.ChangeHolidays(ctx, add, remove)
	if err == nil && len(add) > 0 {
		s.Audit(ctx, "holidays", "holidays added: "+strings.Join(add, ", "))
	}
	if err == nil && len(remove) > 0 {
		s.Audit(ctx, "holidays", "holidays removed: "+strings.Join(remove, ", "))
	}
	return s.Holidays(), err
}

// Why says whether a person may pass a door at a time, and why. An empty door is this one, and an empty time now.
func (s *Service) Why(id, door, when string) (access.Decision, error) {
	person, err := s.person(id)
	if err != nil {
		return access.Decision{}, err
	}
	at := time.Now()
	if when != "" {
		if at, err = access.ParseTime(when); err != nil {
			return access.Decision{}, enrol.Refuse(enrol.ErrInvalid, "%v", err)
		}
	}
	if door == "" && s.config.Publisher {
		return access.Decision{}, enrol.Refuse(enrol.ErrInvalid, "name a door: this machine is a fleet's publisher")
	}
	door = cmp.Or(door, s.config.Door)
	clockSet := when != "" || door != s.config.Door || access.ClockSet()
	decision := person.Rules.Decide(at.Local(), clockSet, door)
	if person.Problem != "" {
		decision.Why = "they are disabled until this is corrected: " + person.Problem
	}
	notes := s.doubtsAbout(access.Rules{Doors: []string{door}, Groups: person.Rules.Groups}, s.siteDoors())
	if len(person.Photos) == 0 {
		notes = append(notes, "they have no photo in use, so no door recognises them")
	}
	decision.Why = strings.Join(append([]string{decision.Why}, notes...), "; ")
	return decision, nil
}

func (s *Service) describeGroup(group access.Group, doors []string) Group {
	encoded, _ := json.Marshal(group) // strings and booleans cannot fail
	sum := sha256.Sum256(encoded)
	described := Group{Group: group, Revision: hex.EncodeToString(sum[:8])}
	for _, person := range s.model().People {
		if slices.ContainsFunc(person.Rules.Groups, func(name string) bool {
			return strings.EqualFold(name, group.Name)
		}) {
			described.Members++
		}
	}
	var used []string
	for _, window := range group.Access {
		used = append(used, window.Doors...)
	}
	slices.Sort(used)
	used = slices.DeleteFunc(slices.Compact(used), func(door string) bool { return door == access.AllDoors })
	described.Warnings = s.doubtsAbout(access.Rules{Doors: used}, doors)
	return described
}
