// Package backup is the body of `facegate backup` and `facegate restore`.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"time"

	"facegate/internal/backup"
	"facegate/internal/secret"
	"facegate/internal/terminal"
)

// Flags are those of both commands.
type Flags struct{ File, Config, Dir, PasswordFile string }

func (f Flags) options() (options backup.Options, err error) {
	options = backup.Options{File: f.File, Config: f.Config, PublisherDir: f.Dir}
	if f.PasswordFile != "" {
		options.Password, err = secret.Read(f.PasswordFile)
	}
	return options, err
}

// Create writes a backup, and says what it holds.
func Create(ctx context.Context, flags Flags, out io.Writer) error {
	options, err := flags.options()
	if err != nil {
		return err
	}
	summary, err := backup.Create(ctx, options)
	if err != nil {
		return withAdvice(err)
	}
	fmt.Fprintf(out, "Wrote %s: %s.\n", flags.File, describe(summary))
	if options.Password == "" {
		summary.Notes = append(summary.Notes, "It holds faces, keys and passwords. --password-file encrypts it.")
	}
	return printNotes(out, summary.Notes)
}

// Restore unpacks a backup, and says what to do next.
func Restore(ctx context.Context, flags Flags, keepConfig, force bool, out io.Writer) error {
	options, err := flags.options()
	if err != nil {
		return err
	}
	summary, err := backup.Restore(ctx, backup.RestoreOptions{Options: options, KeepConfig: keepConfig, Force: force})
	if err != nil {
		return withAdvice(err)
	}
	fmt.Fprintf(out, "Restored %s.\n", describe(summary))
	return printNotes(out, append(summary.Notes,
		fmt.Sprintf("Access is as it was at %s: disable or remove again anybody who has lost it since.",
			summary.Created.Local().Format(time.DateTime)),
		"Then run `sudo systemctl daemon-reload`, start facegate, and check it with `facegate doctor`."))
}

func describe(summary backup.Summary) string {
	what := strconv.Quote(summary.Door)
	if summary.Publisher {
		what += ", with a fleet's signing key"
	}
	return fmt.Sprintf("%s; people in the gallery: %d; files: %d, %.1f MB",
		what, summary.People, summary.Files, float64(summary.Bytes)/1e6)
}

func withAdvice(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; the service's files are private, so use sudo", err)
	}
	return err
}

func printNotes(out io.Writer, notes []string) (err error) {
	for _, note := range notes {
		_, err = fmt.Fprintln(out, terminal.Escape(note))
	}
	return err
}
