package access

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"facegate/internal/event"
)

var site = Site{
	Holidays: Holidays{"2027-03-02", "2027-03-08..2027-03-10"},
	Groups: []Group{
		{Name: "Staff", ClosedOnHolidays: true, Access: []Window{
			{Doors: []string{"front"}, Hours: []string{"mon-fri 08:00-18:00"}},
			{Doors: []string{"garage"}, Hours: []string{"daily"}},
		}},
		{Name: "Guards", Access: []Window{{Doors: []string{AllDoors}, Hours: []string{"daily"}}}},
		{Name: "Damaged", Problem: "cut off", Access: []Window{{Doors: []string{AllDoors}, Hours: []string{"daily"}}}},
	},
}

func TestAPersonPassesWhereAGroupAllowsAndNoLimitForbids(t *testing.T) {
	in := func(groups ...string) Rules { return Rules{Groups: groups} }
	for _, c := range []struct {
		rules                Rules
		door, now, want, why string
	}{
		{in("staff"), "front", "03-01 09:00", "", "Staff has this door mon-fri"},
		{in("Staff"), "front", "03-01 19:00", event.ReasonOutOfHours, "only mon-fri"},
		{in("Staff"), "garage", "03-01 19:00", "", "daily"},
		{in("Staff"), "lab", "03-01 09:00", event.ReasonWrongDoor, "none of their groups"},
		{in("Staff"), "front", "03-02 09:00", event.ReasonOutOfHours, "holiday"},
		{in("Staff"), "garage", "03-10 23:59", event.ReasonOutOfHours, "holiday"},
		{in("Staff"), "garage", "03-11 00:00", "", "daily"},
		{in("Staff", "Guards"), "front", "03-02 09:00", "", "Guards"},
		{in("Damaged", "Missing"), "front", "03-01 09:00", event.ReasonWrongDoor, "Damaged, Missing"},
		{Rules{Groups: []string{"Guards"}, Doors: []string{"lab"}}, "front", "03-01 09:00", event.ReasonWrongDoor,
			"own"},
		{Rules{Groups: []string{"Guards"}, Hours: []string{"sat"}}, "lab", "03-01 09:00", event.ReasonOutOfHours,
			"own"},
	} {
		sent := Decode(site.Resolve(c.rules).Encode())
		got := sent.Decide(at(t, "Asia/Tokyo", "2027-"+c.now+":00"), true, c.door)
		if got.Reason != c.want || got.Granted != (c.want == "") || !strings.Contains(got.Why, c.why) {
			t.Errorf("%v at %s, %s: got %+v", c.rules.Groups, c.door, c.now, got)
		}
	}
}

func TestGroupsWithAnUnsetClock(t *testing.T) {
	now := at(t, "UTC", "2027-03-01 09:00:00")
	for group, want := range map[string]string{"Guards": "", "Staff": event.ReasonClockUnset} {
		if got := site.Resolve(Rules{Groups: []string{group}}).Refusal(now, false, "garage"); got != want {
			t.Errorf("%s: got %q", group, got)
		}
	}
}

func TestADoorThatKnowsNoGroupsCannotReadAMembersRules(t *testing.T) {
	decoder := json.NewDecoder(bytes.NewReader(site.Resolve(Rules{Groups: []string{"Missing"}}).Encode()))
	decoder.DisallowUnknownFields() // as the first release does, which then disables the person
	if err := decoder.Decode(new(struct{ Hours, Doors []string })); err == nil {
		t.Error("it would take them for somebody without limits")
	}
}
