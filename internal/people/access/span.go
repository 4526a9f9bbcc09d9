package access

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const minutesPerDay = 24 * 60

// A span is a stretch of wall-clock time on some days of the week. It runs over midnight if
// end is less than start.
type span struct {
	days       [7]bool // by time.Weekday
	start, end int     // minutes since midnight; end is excluded
}

func (s span) contains(now time.Time) bool {
	minute, today := now.Hour()*60+now.Minute(), now.Weekday()
	if s.start < s.end {
		return s.days[today] && s.start <= minute && minute < s.end
	}
	return s.days[today] && s.start <= minute || s.days[(today+6)%7] && minute < s.end
}

var (
	dash     = regexp.MustCompile(`\s*[-–—]\s*`)
	spanForm = regexp.MustCompile(`^([^\d]*)(?:(\d\d?):(\d\d)-(\d\d?):(\d\d))?$`)
)

func parseSpan(text string) (span, error) {
	text = dash.ReplaceAllString(strings.ToLower(strings.Join(strings.Fields(text), " ")), "-")
	parts := spanForm.FindStringSubmatch(text)
	if parts == nil || text == "" {
		return span{}, errors.New("expected days, 24-hour times or both, such as mon-fri 08:00-18:00")
	}
	days, err := parseDays(parts[1])
	if err != nil || parts[2] == "" {
		return span{days: days, end: minutesPerDay}, err
	}
	start, end := minutes(parts[2], parts[3]), minutes(parts[4], parts[5])
	switch {
	case start < 0 || end < 0 || start == minutesPerDay:
		return span{}, errors.New("times run from 00:00 to 24:00")
	case start == end:
		return span{}, errors.New("it starts when it ends; a whole day is 00:00-24:00")
	}
	return span{days: days, start: start, end: end}, nil
}

// MayBeOneSpan reports whether two spans with a comma between them could have been meant as one:
// one of them lacks the days or the times that the other has.
func MayBeOneSpan(first, second string) bool {
	return !hasTimes(first) && hasTimes(second) || LacksDays(first, second) || !hasDays(first) && !hasTimes(second)
}

// LacksDays reports whether the second span has only times, which may have been meant for the first one's days.
func LacksDays(first, second string) bool { return hasDays(first) && !hasDays(second) }

func hasTimes(span string) bool { return strings.ContainsFunc(span, unicode.IsDigit) }
func hasDays(span string) bool  { return strings.ContainsFunc(span, unicode.IsLetter) }

// minutes returns the time since midnight, or -1 if a clock never shows it.
func minutes(hour, minute string) int {
	h, _ := strconv.Atoi(hour) // spanForm admits only digits
	m, _ := strconv.Atoi(minute)
	if m > 59 || h*60+m > minutesPerDay {
		return -1
	}
	return h*60 + m
}

func parseDays(text string) (days [7]bool, err error) {
	if text == "" || strings.TrimSpace(text) == "daily" {
		text = "mon-sun"
	}
	items := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(items) == 0 {
		return days, errors.New("a day is missing")
	}
	for _, item := range items {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return days, fmt.Errorf("%q is not a day or a range of days, such as sat or mon-fri", item)
		}
		for days[last] = true; first != last; first = (first + 1) % 7 {
			days[first] = true
		}
	}
	return days, nil
}

func weekday(name string) time.Weekday {
	for day := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), name) {
			return day
		}
	}
	return -1
}
