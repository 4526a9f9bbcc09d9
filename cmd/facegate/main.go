// Facegate recognises faces at a door and publishes its decisions over MQTT.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

var commands []kong.Option

func register(name, help string, command any, tags ...string) {
	commands = append(commands, kong.DynamicCommand(name, help, "", command, tags...))
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends a command that is slow to stop.
	context.AfterFunc(ctx, stop)

	parsed := kong.Parse(&struct{}{}, append(commands,
		kong.Name("facegate"),
		kong.Description("Recognises faces at a door and publishes its decisions over MQTT."),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)...)
	parsed.FatalIfErrorf(parsed.Run())
}
