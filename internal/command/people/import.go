package people

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"facegate/internal/people"
	"facegate/internal/people/stafflist"
	"facegate/internal/privatefile"
	"facegate/internal/progress"
	"facegate/internal/spreadsheet"
	"facegate/internal/terminal"
)

// Import makes the people match the staff list at path. It fails if any row has an error.
func (c *Client) Import(ctx context.Context, path string, options people.ImportOptions) error {
	list, err := readList(path)
	if err != nil {
		return err
	}
	service, err := c.local(ctx)
	if err != nil {
		return err
	}
	c.completeBriefly(ctx)
	var bar *progress.Bar
	shown := 0
	options.Confirm = c.confirmed
	options.Photos = people.PhotosIn(filepath.Dir(path))
	options.Progress = func(done, total int) {
		if bar == nil {
			bar = progress.New("Importing", total)
		}
		bar.Add(done - shown)
		shown = done
	}
	report, err := service.Import(ctx, list, options)
	bar.Close()
	c.printReport(report, options.DryRun)
	if err == nil && len(report.Errors) > 0 {
		err = fmt.Errorf("%s: the rows with errors were not applied, except to disable somebody", path)
	}
	return err
}

func readList(path string) (stafflist.List, error) {
	file, err := os.Open(path)
	if err != nil {
		return stafflist.List{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, spreadsheet.MaxBytes+1))
	if err != nil {
		return stafflist.List{}, err
	}
	list, err := stafflist.Read(data)
	if err != nil {
		return list, fmt.Errorf("%s: %w", path, err)
	}
	return list, nil
}

func (c *Client) printReport(report people.ImportReport, dryRun bool) {
	added := 0
	for _, change := range report.Changes {
		c.say("%s %s: %s", change.ID, change.Name, strings.Join(change.Details, ", "))
		if change.New {
			added++
		}
	}
	if len(report.Ignored) > 0 {
		c.say("ignored columns: %s", strings.Join(report.Ignored, ", "))
	}
	for _, note := range report.Warnings {
		c.say("warning: line %d: %s", note.Line, note.Text)
	}
	for _, note := range report.Errors {
		if note.Line > 0 {
			note.Text = fmt.Sprintf("line %d: %s", note.Line, note.Text)
		}
		c.say("error: %s", note.Text)
	}
	c.say("Added: %d. Changed: %d. Unchanged: %d. Errors: %d.",
		added, len(report.Changes)-added, report.Unchanged, len(report.Errors))
	if dryRun {
		c.say("This was a dry run: nothing was changed, and no face was looked at.")
	}
}

// say prints one line, which may hold users' text.
func (c *Client) say(format string, args ...any) {
	fmt.Fprintln(c.out, terminal.Escape(fmt.Sprintf(format, args...)))
}

// Export writes a staff list to path, as .xlsx if it is named so, or prints CSV if path is empty.
func (c *Client) Export(ctx context.Context, path string) error {
	service, err := c.local(ctx)
	if err == nil {
		err = c.complete(ctx)
	}
	if err != nil {
		return err
	}
	rows, err := service.Export(true)
	if err != nil {
		return err
	}
	write := spreadsheet.WriteCSV
	if strings.EqualFold(filepath.Ext(path), ".xlsx") {
		write = spreadsheet.WriteXLSX
	}
	if path == "" {
		return write(c.out, rows)
	}
	return privatefile.Stream(path, func(w io.Writer) error { return write(w, rows) })
}
