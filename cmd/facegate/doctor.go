package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"facegate/daemon/config"
	"facegate/internal/command/doctor"
)

// doctorCmd takes the flags of run, to check what run would do with them.
type doctorCmd runCmd

func (c *doctorCmd) Run(ctx context.Context) error {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the findings replace the log
	flags := config.Flags{File: c.Config, Model: c.Model, Source: c.Source, Broker: c.Broker, Door: c.Door,
		Models: c.Models}
	if failures := doctor.Write(os.Stdout, doctor.Examine(ctx, flags)); failures > 0 {
		return fmt.Errorf("%d of the checks failed", failures)
	}
	return nil
}
