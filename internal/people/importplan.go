package people

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"facegate/internal/enrol"
	"facegate/internal/people/access"
	"facegate/internal/people/stafflist"
	"facegate/models"
)

// A plan is what a row changes. Without Details it changes nothing.
type plan struct {
	ImportChange
	person   models.Person // as they are now
	rename   bool
	rules    access.Change // only what differs, so that a change made meanwhile is kept
	photos   []PhotoFile   // those that they lack
	replaced []string
}

func (p *plan) hasPhotos() bool { return len(p.photos) > 0 }

func (p *plan) apply(name *string, rules *access.Rules) error {
	if p.rename {
		*name = p.Name
	}
	p.rules.Apply(rules)
	return nil
}

// onlyDisable is for a row with an error, which must never widen access but may still end it.
func (p *plan) onlyDisable() {
	disable := !p.New && p.rules.Disabled != nil && *p.rules.Disabled
	*p = plan{ImportChange: ImportChange{Line: p.Line, ID: p.ID, Name: p.person.Name}, person: p.person}
	if disable {
		p.rules.Disabled = new(true)
		p.Details = []string{"disabled: no → yes"}
	}
}

// planImport returns the plans that change something, those without photos first.
func (s *Service) planImport(list stafflist.List, options ImportOptions, report *ImportReport) (plans []*plan) {
	roster := newRoster(s.model().People, list)
	doors := s.siteDoors()
	listed := map[string]bool{}
	warned := map[string]bool{}
	for _, row := range list.Rows {
		person, err := roster.find(row)
		listed[person.ID] = true
		p, rules := s.planRow(row, person)
		for _, problem := range []error{err, s.planPhotos(p, row, options.Photos), p.check(row, rules)} {
			if problem != nil && row.ID != "" {
				row.Errors = append(row.Errors, problem.Error())
			}
		}
		for _, text := range row.Errors {
			report.fail(row.Line, "%s", text)
		}
		if len(row.Errors) > 0 {
			p.onlyDisable()
		} else {
			for _, doubt := range s.doubtsAbout(rules, doors) {
				if !warned[doubt] {
					report.warn(row.Line, "%s", doubt)
				}
				warned[doubt] = true
			}
			unlimited := len(rules.Groups)+len(rules.Doors)+len(rules.Hours) == 0 && !rules.Disabled
			if unlimited && len(s.site().Groups) > 0 && (p.New || p.rules.Groups != nil) {
				report.warn(row.Line, "%s is in no group, and so may pass every door at any hour", p.Name)
			}
			if p.New && !p.hasPhotos() {
				report.warn(row.Line, "%s has no photo, and is not recognised until one is added", p.Name)
			}
		}
		if len(p.Details) > 0 {
			plans = append(plans, p)
		} else if len(row.Errors) == 0 {
			report.Unchanged++
		}
	}
	for _, person := range s.model().People {
		if options.DisableUnlisted && !listed[person.ID] && (!person.Rules.Disabled || person.Problem != "") {
			change := ImportChange{ID: person.ID, Name: person.Name,
				Details: []string{"disabled, as they are not listed"}}
			plans = append(plans, &plan{ImportChange: change, person: person,
				rules: access.Change{Disabled: new(true)}})
		}
	}
	slices.SortStableFunc(plans, func(a, b *plan) int { return min(len(a.photos), 1) - min(len(b.photos), 1) })
	return plans
}

// planRow also returns the rules that the person would have. One who is new has no id yet.
func (s *Service) planRow(row stafflist.Row, person models.Person) (*plan, access.Rules) {
	p := &plan{person: person}
	p.Line = row.Line
	p.New = person.ID == ""
	p.ID = cmp.Or(person.ID, row.ID)
	p.Name = cmp.Or(row.Name, person.Name)
	p.rename = p.Name != person.Name
	if p.New {
		p.person.ID = p.ID
		p.person.Name = p.Name
		p.Details = []string{"added"}
	} else if p.rename {
		p.Details = []string{fmt.Sprintf("name: %s → %s", person.Name, p.Name)}
	}
	old := person.Rules
	if person.Problem != "" && row.Rules.Disabled != nil && *row.Rules.Disabled {
		old.Disabled = false // they are disabled only until their folder is corrected
	}
	rules := old.Clone()
	row.Rules.Apply(&rules)
	rules.Groups = slices.Clone(rules.Groups)
	for i, name := range rules.Groups {
		if group, found := s.site().Group(name); found && !slices.Contains(old.Groups, name) {
			rules.Groups[i] = group.Name
		}
	}
	p.rules = access.Change{
		Groups:     changed(p, "groups", old.Groups, rules.Groups),
		ValidFrom:  changed(p, "valid_from", old.ValidFrom, rules.ValidFrom),
		ValidUntil: changed(p, "valid_until", old.ValidUntil, rules.ValidUntil),
		Hours:      changed(p, "hours", old.Hours, rules.Hours),
		Doors:      changed(p, "doors", old.Doors, rules.Doors),
		Disabled:   changed(p, "disabled", old.Disabled, rules.Disabled),
	}
	return p, rules
}

// changed returns the new value, and notes it in the plan's details, unless it is the old one.
func changed[T bool | string | []string](p *plan, column string, before, after T) *T {
	text := func(value any) string {
		switch value := value.(type) {
		case bool:
			return map[bool]string{true: "yes", false: "no"}[value]
		case []string:
			return strings.Join(value, "; ")
		}
		return fmt.Sprint(value)
	}
	switch {
	case text(before) == text(after):
		return nil
	case p.New:
		p.Details = append(p.Details, column+": "+text(after))
	default:
		const none = "no limit"
		p.Details = append(p.Details, fmt.Sprintf("%s: %s → %s", column, cmp.Or(text(before), none),
			cmp.Or(text(after), none)))
	}
	return &after
}

func (p *plan) check(row stafflist.Row, rules access.Rules) error {
	c := p.rules
	isEmpty := func(list *[]string) bool { return list != nil && len(*list) == 0 }
	isBlank := func(date *string) bool { return date != nil && *date == "" }
	lifts := isEmpty(c.Groups) || isEmpty(c.Hours) || isEmpty(c.Doors) || isBlank(c.ValidFrom) ||
		isBlank(c.ValidUntil) || c.Disabled != nil && !*c.Disabled
	switch {
	case p.Name == "":
		return errors.New("name: a new person needs one")
	case row.Cut && lifts:
		return errors.New("it has fewer cells than there are headings, and would lift a limit: write every cell")
	case p.person.Problem != "" && len(p.Details) > 0:
		return errors.New("their folder must be corrected first: " + p.person.Problem)
	}
	for i := 1; c.Hours != nil && i < len(*c.Hours); i++ {
		if first, second := (*c.Hours)[i-1], (*c.Hours)[i]; access.LacksDays(first, second) {
			return fmt.Errorf("hours: %q after %q is ambiguous: give it its own days, or daily", second, first)
		}
	}
	return errors.Join(rules.Validate(), rules.CheckStart())
}

// judgePhotos changes the plan by what was found in its photos.
func (p *plan) judgePhotos(batch *enrol.Batch, report *ImportReport) {
	failed := false
	for _, result := range batch.Results {
		switch photo := result.Photo; {
		case photo.Held:
			report.warn(p.Line, "photo: %s %s; it is held back until confirmed", result.Name, photo.Reason)
			p.replaced = nil
		case photo.Reason == enrol.ReasonDuplicate:
			p.Details = slices.DeleteFunc(p.Details, func(detail string) bool {
				return detail == "photo: "+result.Name
			})
			p.replaced = nil
		case photo.Reason != "":
			report.fail(p.Line, "photo: %s: %s", result.Name, photo.Reason)
			failed = true
		}
	}
	if p.replaced == nil {
		p.Details = slices.DeleteFunc(p.Details, func(detail string) bool {
			return strings.HasPrefix(detail, erasesPhoto)
		})
	}
	if failed {
		p.onlyDisable()
	} else if batch.Results != nil && len(p.Details) == 0 {
		report.Unchanged++
	}
}

// A roster finds the person whom a row means.
type roster struct {
	byID map[string]models.Person
	// byLooseID holds those whose exact id is not listed.
	byLooseID map[string][]models.Person
}

// looseID is what is left of an id after a spreadsheet has taken it for a number, or somebody has retyped it.
func looseID(id string) string { return strings.ToLower(strings.TrimLeft(id, "0")) }

func newRoster(people []models.Person, list stafflist.List) roster {
	r := roster{byID: map[string]models.Person{}, byLooseID: map[string][]models.Person{}}
	listed := map[string]bool{}
	for _, row := range list.Rows {
		listed[row.ID] = true
	}
	for _, person := range people {
		r.byID[person.ID] = person
		if !listed[person.ID] {
			r.byLooseID[looseID(person.ID)] = append(r.byLooseID[looseID(person.ID)], person)
		}
	}
	return r
}

// find returns the zero Person for somebody new.
func (r roster) find(row stafflist.Row) (models.Person, error) {
	near := r.byLooseID[looseID(row.ID)]
	if person, found := r.byID[row.ID]; found || row.ID == "" || len(near) == 0 {
		return person, nil
	}
	if len(near) == 1 && (row.Name == "" || row.Name == near[0].Name) {
		return near[0], nil
	}
	return models.Person{}, fmt.Errorf("id: %s may be somebody new, or %s (%s) with leading zeros or case changed: "+
		"write the id exactly", row.ID, near[0].ID, near[0].Name)
}
