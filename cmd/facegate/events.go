package main

import (
	"os"

	"facegate/internal/command/events"
)

type eventsCmd struct {
	Config string `type:"path" placeholder:"FILE" xor:"where" help:"Config file that says where the log is."`
	Dir    string `type:"path" placeholder:"DIR" xor:"where" help:"The log's folder, such as a copy from another door."`

	Since   string  `placeholder:"WHEN" help:"From this date, time or age: 2027-01-31, \"2027-01-31 08:00\", 12h, 7d."`
	Until   string  `placeholder:"WHEN" help:"Up to this time, or to the end of this date."`
	Person  string  `placeholder:"NAME" help:"Only this person, by name or id."`
	Door    string  `placeholder:"ID" help:"Only this door, in a fleet's history."`
	Camera  string  `placeholder:"NAME" help:"Only this camera."`
	Type    *string `enum:"known,unknown,spoof,alert,unlock,change" placeholder:"TYPE" help:"Only ${enum}."`
	Granted bool    `xor:"result" help:"Only events that were granted."`
	Refused bool    `xor:"result" help:"Only events that were not."`
	Limit   *uint   `short:"n" placeholder:"N" help:"Only the newest N; 0 is all. A table without --since has 50."`

	JSON       bool   `xor:"format" help:"Write a JSON line for each."`
	CSV        bool   `xor:"format" help:"Write CSV for a spreadsheet."`
	Attendance bool   `xor:"format" help:"Write CSV with each person's first and last grant of each day."`
	Snapshot   string `xor:"format" placeholder:"ID" help:"Print the path of this event's snapshot."`
	Erase      string `xor:"format" placeholder:"NAME" help:"Take this person's name and id out of the whole log."`
}

func (c *eventsCmd) Run() error { return events.Run(events.Options(*c), os.Stdout, os.Stderr) }
