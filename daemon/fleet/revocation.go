package fleet

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"facegate/internal/event"
	"facegate/models"
)

// allowedIn returns the encoded rules of everybody who is not disabled, by id.
func allowedIn(model *models.Model) map[string]string {
	allowed := map[string]string{}
	for _, person := range model.People {
		if !person.Rules.Disabled {
			allowed[person.ID] = string(person.Rules.Encode())
		}
	}
	return allowed
}

// revokedBy returns the ids of those who have lost all or some of the access that the last list gave them.
func (l *ledger) revokedBy(allowed map[string]string) (ids []string) {
	for id := range l.Allowed {
		rules, still := allowed[id]
		if before, known := l.Rules[id]; !still || known && narrows(before, rules) {
			ids = append(ids, id)
		}
	}
	return ids
}

// narrows reports whether a change of encoded rules may refuse what was allowed. Lifting a limit,
// adding hours or doors and putting off the end cannot; any other change is taken to.
func narrows(before, after string) bool {
	if before == after {
		return false
	}
	var old, changed map[string]any
	_ = json.Unmarshal([]byte(before), &old) // no rules are encoded as nothing
	_ = json.Unmarshal([]byte(after), &changed)
	for rule, value := range changed {
		if !reflect.DeepEqual(old[rule], value) && !extends(rule, old[rule], value) {
			return true
		}
	}
	// Groups without their grants allow nothing.
	return changed["groups"] != nil && old["grants"] != nil && changed["grants"] == nil
}

func extends(rule string, before, after any) bool {
	switch before := before.(type) {
	case []any:
		after, _ := after.([]any)
		allows := slices.Contains([]string{"hours", "doors", "groups", "grants"}, rule)
		return allows && !slices.ContainsFunc(before, func(item any) bool {
			return !slices.ContainsFunc(after, func(other any) bool { return reflect.DeepEqual(item, other) })
		})
	case string:
		after, _ := after.(string)
		return rule == "valid_until" && laterDate(before, after)
	}
	return false
}

func laterDate(before, after string) bool {
	old, badOld := time.Parse(time.DateOnly, before)
	changed, badChanged := time.Parse(time.DateOnly, after)
	return badOld == nil && badChanged == nil && changed.After(old)
}

// named gives each id its name in the model, which may be nil. Somebody who was removed has none.
func named(ids []string, model *models.Model) []event.Person {
	people := []event.Person{}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		person, _ := cmp.Or(model, &models.Model{}).Person(id)
		people = append(people, event.Person{ID: id, Name: person.Name})
	}
	slices.SortStableFunc(people, func(a, b event.Person) int { return cmp.Compare(a.Name, b.Name) })
	return people
}
