package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/audit/report"
	"facegate/daemon/config"
)

const eventsInATable = 50

type eventsCmd struct {
	Config string `type:"path" placeholder:"FILE" xor:"where" help:"Config file that says where the log is (default: /etc/facegate/facegate.yaml)."`
	Dir    string `type:"path" placeholder:"DIR" xor:"where" help:"The log's folder, such as a copy from another door."`

	Since   string  `placeholder:"WHEN" help:"From this date, time or age: 2027-01-31, \"2027-01-31 08:00\", 12h, 7d."`
	Until   string  `placeholder:"WHEN" help:"Up to this time, or to the end of this date."`
	Person  string  `placeholder:"NAME" help:"Only this person, by name or id."`
	Camera  string  `placeholder:"NAME" help:"Only this camera."`
	Type    *string `enum:"known,unknown,spoof,alert" placeholder:"TYPE" help:"Only known, unknown, spoof or alert."`
	Granted bool    `xor:"result" help:"Only events that were granted."`
	Refused bool    `xor:"result" help:"Only events that were not."`
	Limit   *uint   `short:"n" placeholder:"N" help:"Only the newest N; 0 is all (default: 50 in a table without --since, otherwise all)."`

	JSON     bool   `xor:"format" help:"Write a JSON line for each."`
	CSV      bool   `xor:"format" help:"Write CSV for a spreadsheet."`
	Snapshot string `xor:"format" placeholder:"ID" help:"Print the path of this event's snapshot."`
}

func (c *eventsCmd) Run() error {
	filter, err := c.filter()
	if err != nil {
		return err
	}
	if c.Dir == "" {
		settings, err := config.Load(c.Config)
		if err != nil {
			return err
		}
		c.Dir = settings.Audit.Dir
	}
	switch _, err := os.ReadDir(c.Dir); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no audit log at %s; name the daemon's config with --config, or the folder with --dir", c.Dir)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; the log is private, so use sudo", err)
	case c.JSON:
		return report.JSON(os.Stdout, c.Dir, filter)
	case c.CSV:
		return report.CSV(os.Stdout, c.Dir, filter)
	case c.Snapshot != "":
		path, err := audit.SnapshotPath(c.Dir, c.Snapshot)
		if err == nil {
			fmt.Println(path)
		}
		return err
	}
	return c.table(filter)
}

func (c *eventsCmd) table(filter audit.Filter) error {
	shortened := c.Limit == nil && c.Since == ""
	if shortened {
		filter.Limit = eventsInATable
	}
	rows, err := report.Table(os.Stdout, c.Dir, filter, time.Local)
	if shortened && rows == eventsInATable {
		fmt.Fprintf(os.Stderr, "These are the newest %d. For more, use --since or --limit.\n", rows)
	}
	return err
}

func (c *eventsCmd) filter() (filter audit.Filter, err error) {
	filter = audit.Filter{Person: c.Person, Camera: c.Camera}
	if c.Type != nil {
		filter.Type = *c.Type
	}
	if c.Granted || c.Refused {
		filter.Granted = &c.Granted
	}
	if c.Limit != nil {
		filter.Limit = int(*c.Limit)
	}
	if filter.Since, _, err = report.ParsePeriod(c.Since, time.Now()); err != nil {
		return filter, fmt.Errorf("--since: %w", err)
	}
	if _, filter.Until, err = report.ParsePeriod(c.Until, time.Now()); err != nil {
		return filter, fmt.Errorf("--until: %w", err)
	}
	if c.Until != "" && filter.Until.Before(filter.Since) {
		return filter, errors.New("--until is before --since")
	}
	return filter, nil
}
