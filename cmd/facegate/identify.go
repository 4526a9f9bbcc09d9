package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"facegate/internal/command/identify"
	"facegate/internal/progress"
	"facegate/recognize"
)

type identifyCmd struct {
	Model       string   `required:"" placeholder:"MODEL" help:"A model file from train."`
	JSON        bool     `help:"Print one line of JSON for each picture."`
	Cropped     bool     `help:"Each picture is a face already, framed like the gallery's: skip detection."`
	Models      string   `placeholder:"DIR" help:"The only folder in which to look for the models."`
	FalseAccept float64  `placeholder:"RATE" help:"How often a stranger may be named. Default: as at a door."`
	Explain     string   `placeholder:"OUT.png" help:"Draw how the largest face of one picture was judged."`
	Paths       []string `arg:"" name:"file-or-dir" help:"Pictures, or folders to search for them."`
}

func (c *identifyCmd) Run(ctx context.Context) error {
	files, err := identify.Pictures(c.Paths)
	if err != nil {
		return err
	}
	if err := c.checkExplain(files); err != nil {
		return err
	}
	identifier, err := identify.Open(c.Model, identify.Options{
		Cropped: c.Cropped, Models: c.Models, FalseAccept: cmp.Or(c.FalseAccept, recognize.DefaultFalseAccept),
	})
	if err != nil {
		return err
	}
	defer identifier.Close()
	write := identify.Result.WriteText
	if c.JSON {
		write = identify.Result.WriteJSON
	}
	var bar *progress.Bar
	if !term.IsTerminal(int(os.Stdout.Fd())) { // on a terminal the lines show the progress
		bar = progress.New("Identifying", len(files))
		defer bar.Close()
	}
	return identifier.Files(ctx, files, bar, func(result identify.Result) error {
		if err := write(result, os.Stdout); err != nil || c.Explain == "" || result.Error != "" {
			return err
		}
		return identifier.Explain(result, c.Explain)
	})
}

// checkExplain also keeps a photo from being overwritten when the output's name was left out.
func (c *identifyCmd) checkExplain(files []string) error {
	switch {
	case c.Explain == "":
		return nil
	case len(files) > 1:
		return fmt.Errorf("--explain takes one picture, not %d", len(files))
	case !strings.EqualFold(filepath.Ext(c.Explain), ".png") || filepath.Clean(c.Explain) == filepath.Clean(files[0]):
		return fmt.Errorf("--explain needs the name of a new .png file, not %s", c.Explain)
	}
	return nil
}
