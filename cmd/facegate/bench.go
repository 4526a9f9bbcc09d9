package main

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"facegate/internal/command/bench"
)

type benchCmd struct {
	Models  string        `placeholder:"DIR" help:"The only folder in which to look for models."`
	Gallery string        `placeholder:"DIR" help:"A folder per person to enrol, in place of drawn faces."`
	Probes  string        `placeholder:"DIR" help:"Pictures to recognise, in place of drawn faces."`
	People  []int         `default:"50,1000" help:"Gallery sizes to time, filled up with synthetic people."`
	Each    time.Duration `default:"500ms" help:"The CPU time to spend on each stage."`
	JSON    bool          `help:"Print JSON."`
}

func (c *benchCmd) Run(ctx context.Context) error {
	timings, err := bench.Run(ctx, bench.Options{
		Models: c.Models, Gallery: c.Gallery, Probes: c.Probes, People: c.People, Each: c.Each,
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(timings)
	}
	return bench.WriteTable(os.Stdout, timings)
}
