package web

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/audit/report"
	"facegate/internal/enrol"
	"facegate/internal/event"
)

const (
	defaultVisits = 30
	maxVisits     = 500
	csvType       = "text/csv; charset=utf-8"
)

var outcomes = map[string]audit.Filter{
	"":            {},
	"granted":     {Granted: new(true), Doubtful: new(false)},
	"undelivered": {Granted: new(true), Doubtful: new(true)},
	"refused":     {Granted: new(false)},
	"unknown":     {Type: string(event.Unknown)},
	"spoof":       {Type: string(event.Spoof)},
}

// visitFilter selects the last event of each visit, by a request's day, door, person and outcome.
func visitFilter(query url.Values) (audit.Filter, error) {
	filter, known := outcomes[query.Get("outcome")]
	if !known {
		return filter, invalid("outcome must be granted, undelivered, refused, unknown or spoof")
	}
	filter.LastOfVisit = true
	filter.Person = query.Get("person")
	filter.Door = query.Get("door")
	var err error
	filter.Since, filter.Until, err = parseDay(query.Get("day"))
	return filter, err
}

// parseDay gives zero times for an empty text.
func parseDay(text string) (start, end time.Time, err error) {
	if _, err := time.Parse(time.DateOnly, text); err != nil && text != "" {
		return start, end, invalid("the day must be a date such as 2027-01-31")
	}
	return report.ParsePeriod(text, time.Now())
}

func pageFilter(query url.Values) (audit.Filter, error) {
	filter, err := visitFilter(query)
	if err != nil {
		return filter, err
	}
	filter.Before, err = strconv.ParseUint(cmp.Or(query.Get("before"), "0"), 10, 64)
	if err != nil {
		return filter, invalid("before must be the value of next in an earlier answer")
	}
	filter.Limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultVisits)))
	if err != nil || filter.Limit < 1 || filter.Limit > maxVisits {
		return filter, invalid("limit must be from 1 to %d", maxVisits)
	}
	return filter, nil
}

// readVisits takes a log that is off, or not yet written, for an empty one.
func (s *server) readVisits(filter audit.Filter) (audit.Page, error) {
	if s.AuditDir == "" {
		return audit.Page{}, nil
	}
	page, err := audit.ReadPage(s.AuditDir, filter)
	if errors.Is(err, fs.ErrNotExist) {
		return page, nil
	}
	return page, err
}

// visit returns the last event of a visit.
func (s *server) visit(id string) (event.Event, error) {
	page, err := s.readVisits(audit.Filter{Visit: id, EventsOnly: true, Limit: 1})
	if err != nil {
		return event.Event{}, err
	}
	if id == "" || len(page.Records) == 0 {
		return event.Event{}, enrol.Refuse(enrol.ErrNotFound, "that visit is not in the history")
	}
	return *page.Records[0].Event, nil
}

func (s *server) exportVisits(_ http.ResponseWriter, r *http.Request) (any, error) {
	filter, err := visitFilter(r.URL.Query())
	if err != nil {
		return nil, err
	}
	name := "visits-" + cmp.Or(r.URL.Query().Get("day"), "all")
	return s.historyFile(name, func(to io.Writer) error { return report.CSV(to, s.AuditDir, filter) })
}

func (s *server) exportAttendance(_ http.ResponseWriter, r *http.Request) (any, error) {
	query := r.URL.Query()
	filter := audit.Filter{Person: query.Get("person"), Door: query.Get("door")}
	var fromErr, untilErr error
	filter.Since, _, fromErr = parseDay(query.Get("from"))
	_, filter.Until, untilErr = parseDay(query.Get("until"))
	if err := cmp.Or(fromErr, untilErr); err != nil {
		return nil, err
	}
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return nil, invalid("the last day is before the first")
	}
	return s.historyFile("attendance", func(to io.Writer) error {
		return report.Attendance(to, s.AuditDir, filter, time.Local)
	})
}

func (s *server) historyFile(name string, write func(io.Writer) error) (any, error) {
	if s.AuditDir == "" {
		return nil, enrol.Refuse(enrol.ErrNotFound, "the audit log is off, so no visits are recorded")
	}
	return download{name: name + ".csv", contentType: csvType, write: write}, nil
}
