package enrol

import (
	"context"
	"errors"
	"slices"

	"facegate/internal/people/access"
)

// Site returns the groups and holidays. The caller must not change them.
func (s *Store) Site() access.Site { return s.current.Load().site }

// ChangeGroup lets change alter a group as it is now, with other editors kept out. It creates one that is missing.
func (s *Store) ChangeGroup(ctx context.Context, name string, change func(*access.Group) error) error {
	return s.edit(ctx, func(found scan) error {
		group, exists := found.Site.Group(name)
		if !exists {
			group.Name = name
		}
		name = group.Name
		if err := change(&group); err != nil {
			return err
		}
		group.Name = name
		if err := invalid(group.Validate()); err != nil {
			return err
		}
		return s.editor().SetGroup(found.Listing, group)
	})
}

// RemoveGroup deletes a group.
func (s *Store) RemoveGroup(ctx context.Context, name string) error {
	return s.edit(ctx, func(found scan) error {
		group, exists := found.Site.Group(name)
		if !exists {
			return Refuse(ErrNotFound, "there is no group %q", name)
		}
		return s.editor().RemoveGroup(found.Listing, group.Name)
	})
}

// ChangeHolidays adds and removes holidays, and keeps the rest.
func (s *Store) ChangeHolidays(ctx context.Context, add, remove access.Holidays) error {
	if err := invalid(add.Validate()); err != nil {
		return err
	}
	return s.edit(ctx, func(found scan) error {
		if found.HolidaysErr != nil {
			return Refuse(ErrProblem, "correct or delete the holidays' file first: %v", found.HolidaysErr)
		}
		holidays := slices.Sorted(slices.Values(slices.Concat(found.Site.Holidays, add)))
		holidays = slices.Compact(holidays)
		for _, day := range remove {
			i := slices.Index(holidays, day)
			if i < 0 {
				return Refuse(ErrNotFound, "%q is not among the holidays", day)
			}
			holidays = slices.Delete(holidays, i, i+1)
		}
		return s.editor().SetHolidays(holidays)
	})
}

// invalid turns an access.RuleError into an ErrInvalid without the file's keys.
func invalid(err error) error {
	if wrong, ok := errors.AsType[access.RuleError](err); ok {
		return Refuse(ErrInvalid, "%s", wrong.Text)
	}
	return err
}

// siteWarning is for Health.
func siteWarning(site access.Site) (err error) {
	for _, group := range site.Groups {
		if group.Problem != "" {
			err = errors.Join(err, errors.New("a group grants nothing: "+group.Problem))
		}
	}
	return err
}
