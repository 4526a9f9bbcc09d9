package main

import (
	"context"
	"fmt"
	"io"

	"facegate/detect/picture"
	"facegate/internal/dataset"
	"facegate/internal/face"
	"facegate/internal/privatefile"
	"facegate/internal/progress"
	"facegate/internal/training/fit"
	"facegate/models/builtin"
	"facegate/recognize"
	"facegate/recognize/region"
)

type fitCmd struct {
	Faces  string `required:"" placeholder:"DIR" help:"A folder per person. Those with one photo are the strangers."`
	Crowd  string `placeholder:"DIR" help:"Further strangers: loose pictures, each of another person."`
	Tiles  string `placeholder:"FILE" help:"A sheet of 32x32 faces that broaden the average faces."`
	Out    string `required:"" placeholder:"FILE" help:"Where to write models/builtin/fitted.gob."`
	Doors  int    `default:"980" help:"How many doors to simulate."`
	Seed   uint64 `default:"1" help:"Seeds the simulation."`
	Reset  bool   `help:"Learn the whole background anew, which makes every model stale."`
	Models string `placeholder:"DIR" help:"The folder of networks. If it has the verifier, its graphs are fitted."`
}

func (c *fitCmd) Run(ctx context.Context) error {
	params, err := builtin.Open(c.Models)
	if err != nil {
		return err
	}
	if c.Reset {
		params = &recognize.Params{Net: params.Net, Verifier: params.Verifier, Fitted: params.Fitted}
		params.Background.Maps = nil
		params.Background.RegionMeans = region.Vectors{}
	}
	people, err := c.people(ctx)
	if err != nil {
		return err
	}
	options := fit.Options{Doors: c.Doors, Seed: c.Seed}
	if c.Tiles != "" {
		sheet, err := picture.ReadGrey(c.Tiles)
		if err != nil {
			return err
		}
		options.Tiles = fit.Tiles(sheet)
	}
	bar := progress.New("Simulating doors", c.Doors)
	options.Done = func() { bar.Add(1) }
	result, err := fit.Fit(ctx, params, people, options)
	bar.Close()
	if err != nil {
		return err
	}
	err = privatefile.Stream(c.Out, func(w io.Writer) error { return builtin.WriteFitted(w, result.Fitted) })
	if err != nil {
		return err
	}
	_, err = fmt.Printf("Wrote %s.\n%s", c.Out, result.Summary)
	return err
}

func (c *fitCmd) people(ctx context.Context) (people [][]face.Crop, err error) {
	sets := make([]*dataset.Set, 1, 2)
	if sets[0], err = dataset.Open(c.Faces, ""); err != nil {
		return nil, err
	}
	if c.Crowd != "" {
		strangers, err := dataset.OpenUnlabelled(c.Crowd)
		if err != nil {
			return nil, err
		}
		sets = append(sets, strangers)
	}
	for _, set := range sets {
		if err := set.Load(ctx, false, c.Models); err != nil {
			return nil, err
		}
		people = append(people, set.Crops()...)
	}
	return people, nil
}
