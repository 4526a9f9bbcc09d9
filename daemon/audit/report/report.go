// Package report writes the audit log out as a table, JSON or CSV, with people's
// names inert in terminals and spreadsheets.
package report

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/spreadsheet"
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
	fmt.Fprintln(table, "TIME\tDOOR\tCAMERA\tTYPE\tRESULT\tSCORE\tPERSON")
	records, err := audit.Read(dir, filter)
	if err != nil {
		return 0, err
	}
	// The records of a fleet's doors are numbered as they arrived.
	if slices.ContainsFunc(records, func(r audit.Record) bool { return r.Door() != records[0].Door() }) {
		slices.SortStableFunc(records, func(a, b audit.Record) int { return a.Time().Compare(b.Time()) })
	}
	for _, r := range records {
		s := summarize(r)
		if r.Delivery.Doubtful() {
			s.result += ", " + r.Delivery.String()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", r.Time().In(zone).Format(time.DateTime),
			cell(r.Door()), cell(s.camera), cell(s.kind), cell(s.result), cell(s.score), cell(s.name))
	}
	return len(records), cmp.Or(table.Flush(), out.Flush())
}

func cell(text string) string { return cmp.Or(terminal.Escape(text), "-") }

// A summary is a record of any kind as a row of the table.
type summary struct{ camera, kind, result, score, name string }

func summarize(r audit.Record) summary {
	if c := r.Change; c != nil {
		result := strings.TrimSuffix(c.Action+" by "+c.Operator+": "+c.Details, ": ")
		return summary{kind: event.TypeChange, result: result, name: nameOf(c.Person)}
	}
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
		case event.WrongPINs:
			s.result = fmt.Sprintf("%d wrong PINs, wait %ds", a.Visits, a.Seconds)
		case event.HeldOpen:
			s.result = fmt.Sprintf("held open for %ds", a.Seconds)
		}
		return s
	}
	e := r.Event
	s := summary{camera: e.Camera, kind: string(e.Type), result: cmp.Or(e.Reason, "granted")}
	s.score = strconv.FormatFloat(e.Score, 'f', 1, 64)
	s.name = nameOf(e.Person)
	return s
}

func nameOf(person *event.Person) string {
	if person == nil {
		return ""
	}
	return cmp.Or(person.Name, "(erased)")
}

var columns = strings.Fields(
	"seq time door camera type name granted reason score frames liveness person_id visit id delivery opened " +
		"operator details")

// CSV writes a header and a row for each record.
func CSV(to io.Writer, dir string, filter audit.Filter) error {
	return writeCSV(to, columns, func(out *csv.Writer) error {
		return audit.Each(dir, filter, func(r audit.Record) error { return out.Write(row(r)) })
	})
}

func writeCSV(to io.Writer, header []string, writeRows func(*csv.Writer) error) error {
	buffer := bufio.NewWriter(to)
	_, _ = buffer.WriteRune('\ufeff') // without it Excel garbles every name that is not ASCII
	out := csv.NewWriter(buffer)
	_ = out.Write(header) // errors come back from Error
	if err := writeRows(out); err != nil {
		return err
	}
	out.Flush()
	return cmp.Or(out.Error(), buffer.Flush())
}

// row escapes every text, as a fleet's log holds what its doors have sent.
func row(r audit.Record) []string {
	var camera, kind, granted, reason, score, frames, liveness, visit, opened, operator, details string
	person := &event.Person{}
	switch {
	case r.Change != nil:
		c := r.Change
		person = cmp.Or(c.Person, person)
		kind = event.TypeChange
		reason, operator, details = c.Action, c.Operator, c.Details
	case r.Alert != nil:
		camera = r.Alert.Camera
		kind = audit.TypeAlert
		reason = r.Alert.Type
	case r.Unlock != nil:
		kind = event.TypeUnlock
		reason = r.Unlock.Cause
		visit = r.Unlock.Visit
	case r.Event != nil:
		e := r.Event
		person = cmp.Or(e.Person, person)
		camera, kind, reason, liveness, visit = e.Camera, string(e.Type), e.Reason, e.Liveness, e.Visit
		granted = strconv.FormatBool(e.Granted)
		score = strconv.FormatFloat(e.Score, 'f', -1, 64)
		frames = strconv.Itoa(e.Frames)
	}
	if lock := cmp.Or(r.Unlock, r.Lock); lock != nil {
		opened = strconv.FormatBool(lock.Opened)
	}
	text := forSpreadsheet
	return []string{
		strconv.FormatUint(r.Seq, 10), event.FormatTime(r.Time()), text(r.Door()), text(camera), text(kind),
		text(person.Name), granted, text(reason), score, frames, text(liveness), text(person.ID), text(visit),
		text(r.ID()), r.Delivery.String(), opened, text(operator), text(details),
	}
}

func forSpreadsheet(text string) string { return spreadsheet.Protect(terminal.Escape(text)) }
