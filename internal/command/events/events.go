// Package events is the body of `facegate events`.
package events

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/audit/report"
	"facegate/daemon/config"
)

const eventsInATable = 50

// Options are the command's flags.
type Options struct {
	Config, Dir                        string
	Since, Until, Person, Door, Camera string
	Type                               *string
	Granted, Refused                   bool
	Limit                              *uint
	JSON, CSV, Attendance              bool
	Snapshot, Erase                    string
}

// Run writes the records that the options select.
func Run(o Options, stdout, stderr io.Writer) error {
	filter, err := o.filter()
	if err != nil {
		return err
	}
	if o.Dir == "" {
		settings, err := config.Load(o.Config)
		if err != nil {
			return err
		}
		o.Dir = settings.Audit.Dir
	}
	switch _, err := os.ReadDir(o.Dir); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no audit log at %s; "+
			"name the daemon's config with --config, or the folder with --dir", o.Dir)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; the log is private, so use sudo", err)
	case o.JSON:
		return report.JSON(stdout, o.Dir, filter)
	case o.CSV:
		return report.CSV(stdout, o.Dir, filter)
	case o.Attendance && (o.Refused || o.Limit != nil):
		return errors.New("--attendance is of all grants in a period, and takes neither --refused nor --limit")
	case o.Attendance:
		return report.Attendance(stdout, o.Dir, filter, time.Local)
	case o.Erase != "":
		return o.erase(filter, stdout)
	case o.Snapshot != "":
		path, err := audit.SnapshotPath(o.Dir, o.Snapshot)
		if err == nil {
			fmt.Fprintln(stdout, path)
		}
		return err
	}
	return o.table(filter, stdout, stderr)
}

func (o Options) erase(filter audit.Filter, stdout io.Writer) error {
	if filter != (audit.Filter{}) {
		return errors.New("--erase works on the whole log, and takes no filter")
	}
	records, err := audit.ErasePerson(o.Dir, o.Erase)
	if err != nil {
		return err
	} else if records == 0 {
		return fmt.Errorf("no record names %q", o.Erase)
	}
	_, err = fmt.Fprintf(stdout, "Took the name and id out of %d records. Their times and decisions stay, "+
		"and so do copies that were sent to the broker, exported or backed up.\n", records)
	return err
}

func (o Options) table(filter audit.Filter, stdout, stderr io.Writer) error {
	shortened := o.Limit == nil && o.Since == ""
	if shortened {
		filter.Limit = eventsInATable
	}
	rows, err := report.Table(stdout, o.Dir, filter, time.Local)
	if shortened && rows == eventsInATable {
		fmt.Fprintf(stderr, "These are the newest %d. For more, use --since or --limit.\n", rows)
	}
	return err
}

func (o Options) filter() (filter audit.Filter, err error) {
	filter = audit.Filter{Person: o.Person, Door: o.Door, Camera: o.Camera}
	if o.Type != nil {
		filter.Type = *o.Type
	}
	if o.Granted || o.Refused {
		filter.Granted = &o.Granted
	}
	if o.Limit != nil {
		filter.Limit = int(*o.Limit)
	}
	if filter.Since, _, err = report.ParsePeriod(o.Since, time.Now()); err != nil {
		return filter, fmt.Errorf("--since: %w", err)
	}
	if _, filter.Until, err = report.ParsePeriod(o.Until, time.Now()); err != nil {
		return filter, fmt.Errorf("--until: %w", err)
	}
	if o.Until != "" && filter.Until.Before(filter.Since) {
		return filter, errors.New("--until is before --since")
	}
	return filter, nil
}
