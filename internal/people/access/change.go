package access

// A Change sets the rules that are not nil. An empty value lifts that limit.
type Change struct {
	Disabled   *bool     `json:"disabled,omitempty"`
	ValidFrom  *string   `json:"valid_from,omitempty"`
	ValidUntil *string   `json:"valid_until,omitempty"`
	Hours      *[]string `json:"hours,omitempty"`
	Doors      *[]string `json:"doors,omitempty"`
	Groups     *[]string `json:"groups,omitempty"`
}

// Apply makes the change.
func (c Change) Apply(rules *Rules) {
	set(&rules.Disabled, c.Disabled)
	set(&rules.ValidFrom, c.ValidFrom)
	set(&rules.ValidUntil, c.ValidUntil)
	set(&rules.Hours, c.Hours)
	set(&rules.Doors, c.Doors)
	set(&rules.Groups, c.Groups)
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
