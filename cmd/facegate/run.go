package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/journal"

	"facegate/daemon"
	"facegate/daemon/config"
)

type runCmd struct {
	Config string `placeholder:"FILE" help:"The config file. Without this and --source: /etc/facegate/facegate.yaml, if it exists."`
	Model  string `placeholder:"MODEL" help:"A model that facegate train has made."`
	Source string `placeholder:"SRC" help:"A video file, a device such as /dev/video0, an RTSP or HTTP URL, rpicam, or a GStreamer pipeline."`
	Broker string `placeholder:"URL" help:"The MQTT broker, such as mqtt://localhost. A video file's events are published only with this flag."`
	Door   string `placeholder:"ID" help:"The door's id in topics and events (default: the host name)."`
	Models string `placeholder:"DIR" help:"The only folder in which to look for the models."`
}

func (c runCmd) flags() config.Flags {
	return config.Flags{
		File: c.Config, Model: c.Model, Source: c.Source, Broker: c.Broker, Door: c.Door, Models: c.Models,
	}
}

func (c *runCmd) Run(ctx context.Context) error {
	toJournal, _ := journal.StderrIsJournalStream()
	slog.SetDefault(daemon.NewLogger(os.Stderr, toJournal))
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	return daemon.Run(ctx, daemon.Options{
		Flags:     c.flags(),
		Version:   version,
		Stdout:    os.Stdout,
		WallClock: time.Now,
		Reload:    reload,
	})
}
