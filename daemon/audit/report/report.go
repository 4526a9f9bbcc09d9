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
		s := summarize(r)
		if r.Delivery.Doubtful() {
			s.result += ", " + r.Delivery.String()
		}
		_, err := fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", r.Time().In(zone).Format(time.DateTime),
			cell(s.camera), cell(s.kind), cell(s.result), cell(s.score), cell(s.name))
		return err
	})
	if err != nil {
		return 0, err
	}
	return rows, cmp.Or(table.Flush(), out.Flush())
}

func cell(text string) string { return cmp.Or(terminal.Escape(text), "-") }

// A summary is a record of any kind as a row of the table.
type summary struct{ camera, kind, result, score, name string }

func summarize(r audit.Record) summary {
	if u := r.Unlock; u != nil {
		if !u.Opened {
			return summary{kind: event.TypeUnlock, result: u.Cause + " failed: " + u.Error}
		}
		return summary{kind: event.TypeUnlock, result: "opened by " + u.Cause}
	}
	if a := r.Alert; a != nil {
		s := summary{camera: a.Camera, kind: audit.TypeAlert, result: a.Type}
		switch a.Type {
		case event.RepeatedRefusals:
			s.result = fmt.Sprintf("%d refused in %ds", a.Visits, a.Seconds)
		case event.HeldOpen:
			s.result = fmt.Sprintf("held open for %ds", a.Seconds)
		}
		return s
	}
	e := r.Event
	s := summary{camera: e.Camera, kind: string(e.Type), result: cmp.Or(e.Reason, "granted")}
	s.score = strconv.FormatFloat(e.Score, 'f', 1, 64)
	if e.Person != nil {
		s.name = cmp.Or(e.Person.Name, "(erased)")
	}
	return s
}

var columns = strings.Fields(
	"seq time door camera type name granted reason score frames liveness person_id visit id delivery opened")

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
		return []string{seq, at, door, camera, audit.TypeAlert, "", "", a.Type, "", "", "", "", "", a.ID, "", ""}
	}
	if u := r.Unlock; u != nil {
		door, opened := forSpreadsheet(u.Door), strconv.FormatBool(u.Opened)
		return []string{seq, at, door, "", event.TypeUnlock, "", "", u.Cause, "", "", "", "", u.Visit, u.ID, "", opened}
	}
	opened := ""
	if r.Lock != nil {
		opened = strconv.FormatBool(r.Lock.Opened)
	}
	e := r.Event
	person := cmp.Or(e.Person, &event.Person{})
	return []string{
		seq, at, forSpreadsheet(e.Door), forSpreadsheet(e.Camera), string(e.Type), forSpreadsheet(person.Name),
		strconv.FormatBool(e.Granted), e.Reason, strconv.FormatFloat(e.Score, 'f', -1, 64), strconv.Itoa(e.Frames),
		e.Liveness, forSpreadsheet(person.ID), e.Visit, e.ID, r.Delivery.String(), opened,
	}
}
