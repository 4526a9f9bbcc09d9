package people

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/models"
)

type operatorKey struct{}

// WithOperator names who makes the changes that are made with the returned context.
func WithOperator(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, operatorKey{}, name)
}

// Audit records a change that concerns no one person. details must name none, and hold no secret.
func (s *Service) Audit(ctx context.Context, action, details string) {
	s.audit(ctx, action, nil, details)
}

func (s *Service) audit(ctx context.Context, action string, person *event.Person, details string) {
	if s.config.Audit == nil {
		return
	}
	operator, _ := ctx.Value(operatorKey{}).(string)
	s.config.Audit(event.Change{Operator: operator, Action: action, Person: person, Details: details})
}

// auditPerson records nothing if there are no details. They must hold no name, even a file's.
func (s *Service) auditPerson(ctx context.Context, action string, person models.Person, details ...string) {
	switch {
	case len(details) == 0:
	case lookAlikeForm.MatchString(person.Name): // it holds another's name, which must stay erasable
		s.Audit(ctx, action, "a reported look-alike: "+strings.Join(details, "; "))
	default:
		s.audit(ctx, action, &event.Person{ID: person.ID, Name: person.Name}, strings.Join(details, "; "))
	}
}

func (s *Service) auditID(ctx context.Context, action, id, details string) {
	person, _ := s.model().Person(id)
	s.auditPerson(ctx, action, person, details)
}

// auditChange records how a person differs from what they were. Their ID is empty if they are new.
func (s *Service) auditChange(ctx context.Context, before, after models.Person, more ...string) {
	action := "change"
	var details []string
	switch {
	case before.ID == "":
		action = "add"
		details = append(details, "added")
	case before.Name != after.Name:
		details = append(details, "renamed")
	}
	if after.Rules.Disabled != before.Rules.Disabled {
		details = append(details, "access switched "+map[bool]string{true: "off", false: "on"}[after.Rules.Disabled])
		if before.ID != "" {
			action = map[bool]string{true: "disable", false: "enable"}[after.Rules.Disabled]
		}
	}
	old := limitsOf(before.Rules)
	for i, limit := range limitsOf(after.Rules) {
		if limit.value != old[i].value {
			details = append(details,
				fmt.Sprintf("%s: %s → %s", limit.label, cmp.Or(old[i].value, "none"), cmp.Or(limit.value, "none")))
		}
	}
	s.auditPerson(ctx, action, after, append(details, more...)...)
}

type limit struct{ label, value string }

func limitsOf(rules access.Rules) []limit {
	return []limit{
		{label: "groups", value: strings.Join(rules.Groups, ", ")},
		{label: "first day", value: rules.ValidFrom},
		{label: "last day", value: rules.ValidUntil},
		{label: "own hours", value: strings.Join(rules.Hours, " and ")},
		{label: "own doors", value: strings.Join(rules.Doors, ", ")},
	}
}

func groupInWords(group access.Group) string {
	var parts []string
	for _, window := range group.Access {
		parts = append(parts, strings.Join(window.Doors, ", ")+": "+strings.Join(window.Hours, " and "))
	}
	if group.ClosedOnHolidays {
		parts = append(parts, "closed on holidays")
	}
	return cmp.Or(strings.Join(parts, "; "), "no doors")
}
