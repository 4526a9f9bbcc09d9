package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"facegate/daemon/audit"
)

// A presence is one person's grants on one day.
type presence struct {
	date, id, name      string
	first, last         time.Time
	firstDoor, lastDoor string
	grants              int
}

// Attendance writes CSV with each person's first and last grant of each day in the given zone.
func Attendance(to io.Writer, dir string, filter audit.Filter, zone *time.Location) error {
	filter.Granted = new(true)
	byDay := map[[2]string]*presence{}
	err := audit.Each(dir, filter, func(r audit.Record) error {
		if r.Event == nil || r.Event.Person == nil || r.Event.Person.ID == "" { // the last was erased
			return nil
		}
		e, at := r.Event, r.Event.Time.In(zone)
		key := [2]string{at.Format(time.DateOnly), e.Person.ID}
		p := cmp.Or(byDay[key], &presence{date: key[0], id: key[1]})
		byDay[key] = p
		if p.grants == 0 || at.Before(p.first) {
			p.first, p.firstDoor = at, e.Door
		}
		if !at.Before(p.last) {
			p.last, p.lastDoor = at, e.Door
			p.name = e.Person.Name
		}
		p.grants++
		return nil
	})
	if err != nil {
		return err
	}
	days := slices.SortedFunc(maps.Values(byDay), func(a, b *presence) int {
		return cmp.Or(cmp.Compare(a.date, b.date), cmp.Compare(a.name, b.name), cmp.Compare(a.id, b.id))
	})
	header := strings.Fields("date name person_id first first_door last last_door grants")
	return writeCSV(to, header, func(out *csv.Writer) error {
		for _, p := range days {
			_ = out.Write([]string{ // errors come back from Error
				p.date, forSpreadsheet(p.name), forSpreadsheet(p.id), p.first.Format(time.TimeOnly),
				forSpreadsheet(p.firstDoor), p.last.Format(time.TimeOnly), forSpreadsheet(p.lastDoor),
				strconv.Itoa(p.grants),
			})
		}
		return nil
	})
}
