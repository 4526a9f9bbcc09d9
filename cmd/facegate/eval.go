package main

import (
	"context"
	"os"

	"facegate/internal/command/eval"
	"facegate/internal/privatefile"
)

type evalCmd struct {
	Data string `arg:"" name:"folder-or-protocol" help:"A gallery, a published data set, or a CSV file with a split."`

	Method     []string `placeholder:"NAME" help:"Methods to compare, as for train, or all. Default: lsgm."`
	Experiment []string `placeholder:"NAME" help:"accuracy (default), outliers, translation, rotation, scale, shrinking, corruption, occlusion, blocks, or all."`
	Split      string   `placeholder:"HOW" help:"folds (default: each photo is a probe once), half, a number of photos to enrol, Yale's light or mild, AR's sunglasses or scarf."`
	Distort    string   `placeholder:"STEPS" help:"Spoil every probe, as in shift=-12..12,turn=5,scale=1.2x1.06,corrupt=50,patch=30,sunglasses,scarf."`
	Seed       uint64   `default:"1" help:"Picks the split and the random distortions."`
	Probes     int      `default:"200" help:"Probes for each point of a sweep or the scale grid; 0 for all."`
	Out        string   `placeholder:"DIR" help:"Also write the tables, JSON and plots to this folder."`
	JSON       bool     `help:"Print JSON in place of tables."`
	Cropped    bool     `help:"Each picture is a face already: skip detection."`
	Models     string   `placeholder:"DIR" help:"The only folder in which to look for the models."`
	Root       string   `placeholder:"DIR" help:"Where a protocol's paths start. Default: its own folder."`
}

func (c *evalCmd) Run(ctx context.Context) error {
	if c.Out != "" {
		if err := privatefile.MkdirAll(c.Out); err != nil {
			return err
		}
	}
	report, err := eval.Run(ctx, eval.Options{
		Data: c.Data, Root: c.Root, Cropped: c.Cropped, Models: c.Models, Methods: c.Method,
		Experiments: c.Experiment, Split: c.Split, Distort: c.Distort, Seed: c.Seed, SweepProbes: c.Probes,
	})
	if err != nil {
		return err
	}
	write := report.WriteText
	if c.JSON {
		write = report.WriteJSON
	}
	if err := write(os.Stdout); err != nil || c.Out == "" {
		return err
	}
	return report.Save(c.Out)
}
