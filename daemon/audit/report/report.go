// Package report writes the audit log out as a table, JSON or CSV, with people's
// names inert in terminals and spreadsheets.
package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/terminal"
)

// JSON writes a line for each event and alert, as its topic carried it.
func JSON(to io.Writer, dir string, filter audit.Filter) error {
	out := bufio.NewWriter(to)
	err := audit.EachPayload(dir, filter, func(payload []byte) error {
		_, _ = out.WriteString(terminal.Escape(string(payload))) // an error comes back from the next write too
		return out.WriteByte('\n')
	})
	return cmp.Or(err, out.Flush())
}

// Table writes a row for each record, with times in the given zone, and returns how many.
func Table(to io.Writer, dir string, filter audit.Filter, zone *time.Location) (rows int, err error) {
	out := bufio.NewWriter(to)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	// The name comes last, where wide characters cannot push a column aside.
	fmt.Fprintln(table, "TIME\tCAMERA\tTYPE\tRESULT\tSCORE\tPERSON")
	err = audit.Each(dir, filter, func(r audit.Record) error {
		rows++
		at := r.Time().In(zone).Format(time.DateTime)
		if a := r.Alert; a != nil {
			_, err := fmt.Fprintf(table, "%s\t%s\t%s\t%d refused in %ds\t-\t-\n",
				at, terminal.Escape(a.Camera), audit.TypeAlert, a.Visits, a.Seconds)
			return err
		}
		e, name := r.Event, "-"
		if e.Person != nil {
			name = e.Person.Name
		}
		_, err := fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.1f\t%s\n",
			at, terminal.Escape(e.Camera), e.Type, cmp.Or(e.Reason, "granted"), e.Score, terminal.Escape(name))
		return err
	})
	if err != nil {
		return 0, err
	}
	return rows, cmp.Or(table.Flush(), out.Flush())
}

var columns = strings.Fields("seq time door camera type name granted reason score frames liveness person_id visit id")

// CSV writes a header and a row for each record.
func CSV(to io.Writer, dir string, filter audit.Filter) error {
	buffer := bufio.NewWriter(to)
	_, _ = buffer.WriteRune('\ufeff') // without it Excel garbles every name that is not ASCII
	out := csv.NewWriter(buffer)
	_ = out.Write(columns) // errors come back from Error
	if err := audit.Each(dir, filter, func(r audit.Record) error { return out.Write(row(r)) }); err != nil {
		return err
	}
	out.Flush()
	return cmp.Or(out.Error(), buffer.Flush())
}

func row(r audit.Record) []string {
	seq, at := strconv.FormatUint(r.Seq, 10), event.FormatTime(r.Time())
	if a := r.Alert; a != nil {
		door, camera := forSpreadsheet(a.Door), forSpreadsheet(a.Camera)
		return []string{seq, at, door, camera, audit.TypeAlert, "", "", a.Type, "", "", "", "", "", a.ID}
	}
	e := r.Event
	person := cmp.Or(e.Person, &event.Person{})
	return []string{
		seq, at, forSpreadsheet(e.Door), forSpreadsheet(e.Camera), string(e.Type), forSpreadsheet(person.Name),
		strconv.FormatBool(e.Granted), e.Reason, strconv.FormatFloat(e.Score, 'f', -1, 64), strconv.Itoa(e.Frames),
		e.Liveness, forSpreadsheet(person.ID), e.Visit, e.ID,
	}
}
