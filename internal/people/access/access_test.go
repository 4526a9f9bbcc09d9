package access

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	_ "time/tzdata"

	"facegate/internal/event"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

// Runs are repeatable unless the command line names another seed.
func init() { _ = flag.Set("rapid.seed", "1") }

func at(t *testing.T, zone, text string) time.Time {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	moment, err := time.ParseInLocation(time.DateTime, text, location)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func hours(spans ...string) Rules { return Rules{Hours: spans} }

func TestRefusal(t *testing.T) {
	// 2027-03-01 is a Monday. Summer time begins in Berlin on 2027-03-28.
	for _, c := range []struct {
		rules     Rules
		now, want string
	}{
		{Rules{}, "2027-03-01 03:00:00", ""},
		{Rules{Disabled: true}, "2027-03-01 12:00:00", event.ReasonDisabled},
		{Rules{Doors: []string{"back", "front"}}, "2027-03-01 12:00:00", ""},
		{Rules{Doors: []string{"back"}}, "2027-03-01 12:00:00", event.ReasonWrongDoor},
		{Rules{ValidFrom: "2027-03-02"}, "2027-03-01 23:59:59", event.ReasonNotYetValid},
		{Rules{ValidFrom: "2027-03-02"}, "2027-03-02 00:00:00", ""},
		{Rules{ValidUntil: "2027-03-28"}, "2027-03-28 23:59:59", ""},
		{Rules{ValidUntil: "2027-03-28"}, "2027-03-29 00:00:00", event.ReasonExpired},
		{Rules{ValidUntil: "2027-3-1 9:30"}, "2027-03-01 09:29:59", ""},
		{Rules{ValidUntil: "2027-03-01T09:30"}, "2027-03-01 09:30:00", event.ReasonExpired},
		{Rules{ValidUntil: "2027-03-01T09:30:00Z"}, "2027-03-01 10:29:00", ""},
		{Rules{ValidUntil: "0001-01-01T00:00:00Z"}, "2027-03-01 10:29:00", event.ReasonExpired},
		{hours("mon-fri 08:00-18:00"), "2027-03-01 08:00:00", ""},
		{hours("mon-fri 08:00-18:00"), "2027-03-01 18:00:00", event.ReasonOutOfHours},
		{hours("mon-fri 08:00-18:00"), "2027-03-29 08:00:00", ""},
		{hours("mon-fri 08:00-18:00"), "2027-03-06 12:00:00", event.ReasonOutOfHours},
		{hours("mon-fri 08:00-18:00", "Saturday, Sun"), "2027-03-06 23:59:59", ""},
		{hours("Mon – Fri  8:00 – 24:00"), "2027-03-05 23:59:00", ""},
		{hours("fri 22:00-06:00"), "2027-03-05 05:00:00", event.ReasonOutOfHours},
		{hours("fri 22:00-06:00"), "2027-03-05 22:00:00", ""},
		{hours("fri 22:00-06:00"), "2027-03-06 05:59:00", ""},
		{hours("fri 22:00-06:00"), "2027-03-06 22:00:00", event.ReasonOutOfHours},
		{hours("fri 22:00-00:00"), "2027-03-06 00:00:00", event.ReasonOutOfHours},
		{hours("fri-mon"), "2027-03-07 12:00:00", ""},
		{hours("fri-mon"), "2027-03-02 12:00:00", event.ReasonOutOfHours},
		{hours("09:00-10:00"), "2027-03-07 09:30:00", ""},
		{hours("whenever"), "2027-03-07 09:30:00", event.ReasonDisabled},
	} {
		if got := c.rules.Refusal(at(t, "Europe/Berlin", c.now), true, "front"); got != c.want {
			t.Errorf("%+v at %s: got %q, want %q", c.rules, c.now, got, c.want)
		}
	}
}

func TestADayWhoseMidnightIsSkippedDoesNotStartEarly(t *testing.T) {
	rules := Rules{ValidFrom: "2018-11-04"}
	if got := rules.Refusal(at(t, "America/Sao_Paulo", "2018-11-03 23:30:00"), true,
		""); got != event.ReasonNotYetValid {
		t.Errorf("the evening before: got %q", got)
	}
	if got := rules.Refusal(at(t, "America/Sao_Paulo", "2018-11-04 01:00:00"), true, ""); got != "" {
		t.Errorf("the day's first minute: got %q", got)
	}
}

func TestAnUnsetClockRefusesOnlyTimeLimitedPeople(t *testing.T) {
	now := at(t, "UTC", "2027-03-01 12:00:00")
	for _, rules := range []Rules{{ValidFrom: "2020-01-01"}, {ValidUntil: "2099-01-01"}, hours("daily")} {
		if got := rules.Refusal(now, false, "front"); got != event.ReasonClockUnset {
			t.Errorf("%+v: got %q", rules, got)
		}
	}
	if got := (Rules{Doors: []string{"front"}}).Refusal(now, false, "front"); got != "" {
		t.Errorf("no time limit: got %q", got)
	}
}

func TestValidateNamesTheFault(t *testing.T) {
	for want, rules := range map[string]Rules{
		`valid_from: "01/02/2027" is not a date`:  {ValidFrom: "01/02/2027"},
		`valid_until: "2027-02-30" is not a date`: {ValidUntil: "2027-02-30"},
		"would end before it begins":              {ValidFrom: "2027-03-02", ValidUntil: "2027-03-01"},
		`"mo-fr" is not a day`:                    hours("mo-fr 08:00-18:00"),
		"24-hour times":                           hours("mon 8am-6pm"),
		"expected days":                           hours(""),
		"on one line":                             hours("sat\nsun"),
		"a day is missing":                        hours(", 08:00-09:00"),
		"00:00 to 24:00":                          hours("08:00-24:01"),
		"starts when it ends":                     hours("08:00-08:00"),
		"not one door's id":                       {Doors: []string{"front, back"}},
	} {
		if err := rules.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", rules, err, want)
		}
	}
}

func TestASpanCoversExactlyTheMinutesAfterItsStart(t *testing.T) {
	const week = 7 * minutesPerDay
	sunday := at(t, "UTC", "2027-02-28 00:00:00")
	rapid.Check(t, func(t *rapid.T) {
		day, start := rapid.IntRange(0, 6).Draw(t, "day"), rapid.IntRange(0, minutesPerDay-1).Draw(t, "start")
		length := rapid.IntRange(1, minutesPerDay-1).Draw(t, "length")
		end := (start + length) % minutesPerDay
		rules := hours(fmt.Sprintf("%s %d:%02d-%d:%02d", time.Weekday(day), start/60, start%60, end/60, end%60))
		for _, later := range []int{-1, 0, length - 1, length, rapid.IntRange(0, week-1).Draw(t, "later")} {
			now := sunday.Add(time.Duration(day*minutesPerDay+start+later) * time.Minute)
			if allowed := rules.Refusal(now, true, "") == ""; allowed != (0 <= later && later < length) {
				t.Fatalf("%v at %v: allowed is %v", rules.Hours, now, allowed)
			}
		}
	})
}

func TestStoredRulesRoundTripAndUnknownOnesDisable(t *testing.T) {
	for _, rules := range []Rules{{}, {
		Disabled: true, ValidFrom: "2027-01-01", ValidUntil: "2027-02-01",
		Hours: []string{"sat"}, Doors: []string{"front"},
	}} {
		if got := Decode(rules.Encode()); !got.Equal(rules) {
			t.Errorf("got %+v, want %+v", got, rules)
		}
	}
	if got := Decode([]byte(`{"needs_escort":true}`)); !got.Disabled {
		t.Errorf("an unknown rule gave %+v", got)
	}
}

func TestTheClockIsSetOnlyByATrustedSource(t *testing.T) {
	now := at(t, "UTC", "2027-03-01 12:00:00")
	hardware := func(shows time.Time) fstest.MapFS {
		return fstest.MapFS{"sys/class/rtc/rtc0/since_epoch": {Data: fmt.Appendln(nil, shows.Unix())}}
	}
	pi5 := func(microvolts string) fstest.MapFS {
		root := hardware(now)
		root["sys/class/rtc/rtc0/battery_voltage"] = &fstest.MapFile{Data: []byte(microvolts)}
		return root
	}
	kvm := fstest.MapFS{
		"sys/devices/system/clocksource/clocksource0/available_clocksource": {Data: []byte("tsc kvm-clock\n")},
	}
	for name, c := range map[string]struct {
		now          time.Time
		root         fstest.MapFS
		kernel, want bool
	}{
		"time of the last shutdown": {now, nil, false, false},
		"timesyncd":                 {now, fstest.MapFS{"run/systemd/timesync/synchronized": {}}, false, true},
		"chrony":                    {now, nil, true, true},
		"battery-backed":            {now, hardware(now.Add(time.Second)), false, true},
		"a KVM guest":               {now, kvm, false, true},
		"no battery":                {now, hardware(time.Unix(40, 0)), false, false},
		"a Pi 5's battery":          {now, pi5("3000000\n"), false, true},
		"a Pi 5 without one":        {now, pi5("4273\n"), false, false},
		"1970 on both":              {time.Unix(40, 0), hardware(time.Unix(40, 0)), false, false},
	} {
		if got := isTrusted(c.now, c.root, func() bool { return c.kernel }); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestATimeDaemonCountsOnlyOnceAServerHasAnswered(t *testing.T) {
	for status, want := range map[unix.Timex]bool{
		{Maxerror: 16e6, Esterror: 16e6}:    false, // at boot
		{Maxerror: 16, Esterror: 16}:        false, // ntpsec has started
		{Maxerror: 1_800_016, Esterror: 16}: false, // an hour later, with no network
		{Maxerror: 23_000, Esterror: 412}:   true,
		{Maxerror: 500}:                     true,
	} {
		if got := serverAnswered(status); got != want {
			t.Errorf("maximum %d, estimate %d: got %v", status.Maxerror, status.Esterror, got)
		}
	}
}
