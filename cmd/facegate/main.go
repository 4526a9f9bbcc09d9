// Facegate recognises faces at a door and publishes its decisions over MQTT.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"facegate/internal/enrol"
	"facegate/internal/secret"
)

type commands struct {
	Run       runCmd       `cmd:"" group:"At the door" help:"Watch the cameras, and print and publish an event for each visit."`
	People    peopleCmd    `cmd:"" group:"At the door" help:"Add, list, change and remove the people whom the door knows."`
	Password  passwordCmd  `cmd:"" group:"At the door" help:"Set the owner's or an operator's password for the page, from the terminal or standard input."`
	Operators operatorsCmd `cmd:"" group:"At the door" help:"List, add, change and remove those who can log in to the page."`
	Events    eventsCmd    `cmd:"" group:"At the door" help:"Show or export the audit log."`
	Doctor    doctorCmd    `cmd:"" group:"At the door" help:"Check cameras, models, broker and permissions, and say how to mend each."`
	Lock      lockCmd      `cmd:"" group:"At the door" help:"Make sure that the door's own lock is shut."`
	Backup    backupCmd    `cmd:"" group:"At the door" help:"Write the door or publisher, with its people, keys and log, to one private file."`
	Restore   restoreCmd   `cmd:"" group:"At the door" help:"Put a backup on this machine."`
	Models    modelsCmd    `cmd:"" group:"At the door" help:"Download or list the third-party models."`

	Train    trainCmd    `cmd:"" group:"With photos" help:"Compile a gallery of photos into a model."`
	Identify identifyCmd `cmd:"" group:"With photos" help:"Name the faces in pictures."`
	Eval     evalCmd     `cmd:"" group:"With photos" help:"Measure recognition on a gallery or a data set."`

	Fleet fleetCmd `cmd:"" group:"For many doors" help:"Keep many doors in step through the MQTT broker."`

	Bench   benchCmd   `cmd:"" group:"About facegate" help:"Time each stage on this device."`
	Fit     fitCmd     `cmd:"" group:"About facegate" help:"Fit the built-in graph and threshold again from a folder of faces. For developers."`
	Version versionCmd `cmd:"" group:"About facegate" help:"Print the release, and what it was built with."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends a command that is slow to stop.
	context.AfterFunc(ctx, stop)

	stderr := secret.Writer(os.Stderr)
	log.SetOutput(stderr)
	parsed := kong.Parse(&commands{},
		kong.Name("facegate"),
		kong.Description("Recognises faces at a door and publishes its decisions over MQTT."),
		kong.Writers(os.Stdout, stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{"methods": strings.Join(enrol.Methods(), ", ")},
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	parsed.FatalIfErrorf(parsed.Run())
}
