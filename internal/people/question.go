package people

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"facegate/daemon/fleet"
	"facegate/internal/people/access"
	"facegate/models"
)

// KnownDoors lists this door, those of its fleet, and any other in the rules of a person or a group.
func (s *Service) KnownDoors() []string {
	doors := s.siteDoors()
	for _, person := range s.model().People {
		doors = append(doors, person.Rules.Doors...)
	}
	for _, group := range s.site().Groups {
		for _, window := range group.Access {
			doors = append(doors, window.Doors...)
		}
	}
	slices.Sort(doors)
	return slices.DeleteFunc(slices.Compact(doors), func(door string) bool { return door == access.AllDoors })
}

// siteDoors are the doors that are known to exist.
func (s *Service) siteDoors() []string {
	doors := fleet.KnownDoors(s.publisherDir())
	if s.config.Publisher {
		return doors
	}
	return append(doors, s.config.Door)
}

func (s *Service) publisherDir() string { return filepath.Join(s.config.DataDir, "publisher") }

// questions lists what looks like a slip in a person's new name and rules, and did not before.
func (s *Service) questions(before models.Person, name string, rules access.Rules) []string {
	doors := s.siteDoors()
	old := s.doubtsAbout(before.Rules, doors)
	questions := slices.DeleteFunc(s.doubtsAbout(rules, doors), func(q string) bool { return slices.Contains(old, q) })
	if name != before.Name {
		questions = append(questions, s.similarNames(before.ID, name)...)
	}
	return questions
}

func (s *Service) doubtsAbout(rules access.Rules, doors []string) (doubts []string) {
	for _, door := range rules.Doors {
		if !slices.Contains(doors, door) {
			doubts = append(doubts, fmt.Sprintf("no known door is called %q (known: %s)", door,
				cmp.Or(strings.Join(doors, ", "), "none yet")))
		}
	}
	for _, name := range rules.Groups {
		if group, found := s.site().Group(name); !found {
			doubts = append(doubts, fmt.Sprintf("there is no group %q, so it grants nothing", name))
		} else if group.Problem != "" {
			doubts = append(doubts, fmt.Sprintf("the group %q grants nothing: %s", name, group.Problem))
		}
	}
	for _, date := range []string{rules.ValidFrom, rules.ValidUntil} {
		if year := access.Year(date); year >= 0 && (year < 2000 || year > time.Now().Year()+100) {
			doubts = append(doubts, fmt.Sprintf("the year %04d is probably a slip", year))
		}
	}
	return doubts
}

func (s *Service) similarNames(id, name string) (doubts []string) {
	folder := cases.Fold()
	key := func(name string) string {
		return folder.String(norm.NFC.String(strings.Join(strings.Fields(name), "")))
	}
	own := key(name)
	for _, other := range s.model().People {
		switch {
		case other.ID == id:
		case other.Name == strings.TrimSpace(name):
			doubts = append(doubts, fmt.Sprintf("somebody else is called %q too", other.Name))
		case key(other.Name) == own:
			doubts = append(doubts, fmt.Sprintf("%q is enrolled already, and differs only in case or spaces",
				other.Name))
		}
	}
	return doubts
}
