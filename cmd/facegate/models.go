package main

import (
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
	Mirror string `placeholder:"URL" env:"FACEGATE_MIRROR" help:"Download only from this folder."`
}

func (c *modelsFetchCmd) Run(ctx context.Context) error {
	fetcher := pinned.Fetcher{Dir: c.Models, Mirror: c.Mirror, Found: printModel}
	return fetcher.Fetch(ctx, pinned.All)
}

func printModel(file pinned.File, path string) { fmt.Printf("%s\t%s\n", file.Name, path) }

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
		printModel(file, path)
	}
	return nil
}
