package gallery

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"facegate/internal/people/access"
	"facegate/internal/privatefile"
	"facegate/internal/yamlfile"
)

// Each group has a file of its own beside the people's folders, so that damage to one leaves the others.
const (
	groupSuffix  = ".group.yaml"
	holidaysFile = "holidays.yaml"
)

// Every key of these files is required, so that a group's file that is cut short never allows more.
type (
	groupFile struct {
		ClosedOnHolidays *bool           `yaml:"closed_on_holidays"`
		Access           []access.Window `yaml:"access"`
	}
	holidayList struct {
		Holidays access.Holidays `yaml:"holidays"`
	}
)

// readSite reads the groups and holidays among a gallery's loose files.
func (l *Listing) readSite(dir string) {
	site := access.Site{Groups: []access.Group{}, Holidays: access.Holidays{}}
	holidays, holidaysErr := readHolidays(filepath.Join(dir, holidaysFile))
	if slices.Contains(l.Loose, holidaysFile) {
		l.HolidaysErr = holidaysErr
	} else {
		holidaysErr = fmt.Errorf("%s is missing: restore it, or add the holidays again", holidaysFile)
	}
	site.Holidays = append(site.Holidays, holidays...)
	for _, file := range l.Loose {
		name, found := strings.CutSuffix(file, groupSuffix)
		if !found {
			continue
		}
		group, err := readGroup(filepath.Join(dir, file), nameOf(name))
		if err == nil && group.ClosedOnHolidays && holidaysErr != nil {
			err = fmt.Errorf("it is closed on holidays, and those are unknown: %w", holidaysErr)
		}
		if err != nil {
			group.Problem = err.Error()
		}
		if i := slices.IndexFunc(site.Groups, func(g access.Group) bool {
			return strings.EqualFold(g.Name, group.Name)
		}); i >= 0 {
			group.Problem = "two groups' names differ only in case: delete one of their files"
			site.Groups[i].Problem = group.Problem
		}
		site.Groups = append(site.Groups, group)
	}
	l.Site = site
}

func readGroup(path, name string) (access.Group, error) {
	var file groupFile
	group := access.Group{Name: name, Access: []access.Window{}}
	if err := readWhole(path, &file); err != nil {
		return group, err
	}
	if file.ClosedOnHolidays == nil {
		return group, fmt.Errorf("%s: closed_on_holidays is missing: write true or false", path)
	}
	group.ClosedOnHolidays = *file.ClosedOnHolidays
	group.Access = append(group.Access, file.Access...)
	if err := group.Validate(); err != nil {
		return group, fmt.Errorf("%s: %w", path, err)
	}
	return group, nil
}

func readHolidays(path string) (access.Holidays, error) {
	var file holidayList
	if err := readWhole(path, &file); err != nil {
		return nil, err
	}
	if err := file.Holidays.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file.Holidays, nil
}

func readWhole(path string, into any) error {
	content, err := readPlain(path)
	if err != nil {
		return err
	}
	body, err := yamlfile.DecodeTree(content, into)
	if err == nil {
		err = checkWhole(content, body)
	}
	if err == nil && EndsOpen(content) {
		err = errors.New("it may be cut off: end its last line with a line break")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// groupPath finds a group's file even where macOS has decomposed the accents of its name.
func (e Editor) groupPath(found Listing, name string) string {
	for _, file := range found.Loose {
		if nameOf(file) == name+groupSuffix {
			return filepath.Join(e.Dir, file)
		}
	}
	return filepath.Join(e.Dir, name+groupSuffix)
}

// SetGroup creates or replaces a group of the gallery that was found.
func (e Editor) SetGroup(found Listing, group access.Group) error {
	// Only the first group that needs the holidays' file creates it. After that a missing one has been lost,
	// and an empty one in its place would open the doors on every holiday.
	needed := slices.ContainsFunc(found.Site.Groups, func(g access.Group) bool { return g.ClosedOnHolidays })
	if group.ClosedOnHolidays && !needed && !slices.Contains(found.Loose, holidaysFile) {
		if err := e.SetHolidays(nil); err != nil {
			return err
		}
	}
	file := groupFile{ClosedOnHolidays: &group.ClosedOnHolidays, Access: group.Access}
	return writeWhole(e.groupPath(found, group.Name), file)
}

// RemoveGroup deletes a group. Its members stay in it, and so get nothing from it.
func (e Editor) RemoveGroup(found Listing, name string) error {
	if err := os.Remove(e.groupPath(found, name)); err != nil {
		return err
	}
	return privatefile.SyncDir(e.Dir)
}

// SetHolidays replaces the site's holidays.
func (e Editor) SetHolidays(holidays access.Holidays) error {
	return writeWhole(filepath.Join(e.Dir, holidaysFile), holidayList{Holidays: holidays})
}
