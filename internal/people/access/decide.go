package access

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"facegate/internal/event"
)

// A Decision is what rules say of one door at one time.
type Decision struct {
	Granted bool   `json:"granted"`
	Reason  string `json:"reason,omitempty"` // as in an event
	Why     string `json:"why"`              // in plain words
}

func refuse(reason, format string, args ...any) Decision {
	return Decision{Reason: reason, Why: fmt.Sprintf(format, args...)}
}

const whyClock = "their access depends on the time, and the door's clock is not known to be right"

// Refusal returns the Reason of Decide, which is "" if the rules allow passage.
func (r Rules) Refusal(now time.Time, clockSet bool, door string) string {
	return r.Decide(now, clockSet, door).Reason
}

// Decide lets a person pass where their own limits do not forbid it and, if they are in groups, one of those
// allows it. Dates and hours are read in now's time zone. Rules that are not valid refuse as disabled.
func (r Rules) Decide(now time.Time, clockSet bool, door string) Decision {
	when, err := r.schedule(now.Location())
	switch {
	case err != nil:
		return refuse(event.ReasonDisabled, "their rules cannot be understood: %v", err)
	case r.Disabled:
		return refuse(event.ReasonDisabled, "their access is switched off")
	case len(r.Doors) > 0 && !slices.Contains(r.Doors, door):
		return refuse(event.ReasonWrongDoor, "their own doors are %s", strings.Join(r.Doors, ", "))
	case !clockSet && (r.ValidFrom != "" || r.ValidUntil != "" || len(r.Hours) > 0):
		return refuse(event.ReasonClockUnset, whyClock)
	case r.ValidUntil != "" && !now.Before(when.until):
		return refuse(event.ReasonExpired, "their access lasted until %s", r.ValidUntil)
	case r.ValidFrom != "" && now.Before(when.from):
		return refuse(event.ReasonNotYetValid, "their access begins on %s", r.ValidFrom)
	case len(when.spans) > 0 && !when.contains(now):
		return refuse(event.ReasonOutOfHours, "their own hours are %s", strings.Join(r.Hours, " and "))
	case len(r.Groups) == 0:
		return Decision{Granted: true, Why: "they are in no group, and no limit of their own forbids it"}
	}
	return r.decideByGroups(now, clockSet, door)
}

func (r Rules) decideByGroups(now time.Time, clockSet bool, door string) Decision {
	var refusals []string
	for _, grant := range r.Grants {
		when, err := Rules{Hours: grant.Hours}.schedule(now.Location())
		hours := strings.Join(grant.Hours, " and ")
		switch {
		case err != nil || !slices.Contains(grant.Doors, door) && !slices.Contains(grant.Doors, AllDoors):
		case !clockSet && (len(grant.Closed) > 0 || !slices.Contains(when.spans, always)):
			refusals = append(refusals, whyClock)
		case grant.Closed.contains(now):
			refusals = append(refusals, fmt.Sprintf("the group %s is closed on this holiday", grant.Group))
		case !when.contains(now):
			refusals = append(refusals, fmt.Sprintf("the group %s has this door only %s", grant.Group, hours))
		default:
			return Decision{Granted: true, Why: fmt.Sprintf("the group %s has this door %s", grant.Group, hours)}
		}
	}
	switch {
	case len(refusals) == 0:
		return refuse(event.ReasonWrongDoor, "none of their groups (%s) has this door", strings.Join(r.Groups, ", "))
	case !clockSet:
		return refuse(event.ReasonClockUnset, whyClock)
	}
	return refuse(event.ReasonOutOfHours, "%s", strings.Join(refusals, "; "))
}

var always = span{days: [7]bool{true, true, true, true, true, true, true}, end: minutesPerDay}

func (s schedule) contains(now time.Time) bool {
	return slices.ContainsFunc(s.spans, func(weekly span) bool { return weekly.contains(now) })
}
