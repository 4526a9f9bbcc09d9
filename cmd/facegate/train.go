package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"facegate/internal/enrol"
)

type trainCmd struct {
	Gallery string `required:"" placeholder:"DIR" help:"One folder of photos per person, named after them."`
	Out     string `required:"" placeholder:"MODEL" help:"The model file to write."`
	Method  string `default:"lsgm" placeholder:"NAME" help:"One of ${methods}. Only lsgm, the default, can run a door."`
	Cropped bool   `help:"Each picture is a face already: skip detection."`
	Models  string `placeholder:"DIR" help:"The only folder in which to look for the models."`
}

func (c *trainCmd) Run(ctx context.Context) error {
	if _, err := os.Stat(filepath.Dir(c.Out)); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	model, notes, err := enrol.Train(ctx, c.Gallery,
		enrol.Options{Method: c.Method, Cropped: c.Cropped, Models: c.Models})
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, note)
	}
	if err != nil {
		return err
	}
	if err := model.Save(c.Out); err != nil {
		return err
	}
	_, err = fmt.Printf("Wrote %s. People: %d. Photos: %d.\n", c.Out, len(model.People), model.PhotoCount())
	return err
}
