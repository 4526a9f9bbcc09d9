package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParsePeriod reads a time as people type it: an age such as 90m or 7d, a local
// date with or without a time, or RFC 3339. A bare date is the whole day; all
// else starts and ends at the same instant. Empty text gives zero times.
func ParsePeriod(text string, now time.Time) (start, end time.Time, err error) {
	if text = strings.TrimSpace(text); text == "" {
		return start, end, nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), now.Add(-age), nil
	}
	if number, found := strings.CutSuffix(text, "d"); found {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			start = now.AddDate(0, 0, -int(days))
			return start, start, nil
		}
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		return day, day.AddDate(0, 0, 1), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return at, at, nil
		}
	}
	return start, end, fmt.Errorf(
		`%q is not a time; write 2027-01-31, "2027-01-31 08:00", or an age such as 90m, 12h or 7d`, text)
}
