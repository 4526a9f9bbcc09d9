package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"facegate/models/pinned"
)

type modelsCmd struct {
	Fetch modelsFetchCmd `cmd:"" help:"Download the models that are missing or damaged, checking their pinned hashes."`
	List  modelsListCmd  `cmd:"" help:"Show where each model is."`
}

type modelsFetchCmd struct {
	Models string `type:"path" placeholder:"DIR" help:"Folder to download into (default: the usual data folder)."`
	Mirror string `placeholder:"URL" env:"FACEGATE_MIRROR" help:"Address of a folder that has the files, to use instead of their makers' sites."`
}

func (c *modelsFetchCmd) Run(ctx context.Context) error {
	var failures []error
	for _, file := range pinned.All {
		file.Origin = cmp.Or(c.Mirror, file.Origin)
		path, err := pinned.Fetch(ctx, c.Models, file)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		fmt.Printf("%s\t%s\n", file.Name, path)
	}
	return errors.Join(failures...)
}

type modelsListCmd struct {
	Models string `type:"path" placeholder:"DIR" help:"Folder to look in (default: the usual data folders)."`
}

func (c *modelsListCmd) Run() error {
	for _, file := range pinned.All {
		path, err := pinned.Locate(c.Models, file)
		if errors.Is(err, fs.ErrNotExist) {
			path = "(missing)"
		} else if err != nil {
			return err
		}
		fmt.Printf("%s\t%s\n", file.Name, path)
	}
	return nil
}
