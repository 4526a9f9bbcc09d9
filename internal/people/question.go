package people

import (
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

// KnownDoors lists this door, those of its fleet, and any other in somebody's rules.
func (s *Service) KnownDoors() []string {
	doors := s.siteDoors()
	for _, person := range s.model().People {
		doors = append(doors, person.Rules.Doors...)
	}
	slices.Sort(doors)
	return slices.Compact(doors)
}

// siteDoors are the doors that are known to exist.
func (s *Service) siteDoors() []string {
	return append(fleet.KnownDoors(s.publisherDir()), s.config.Door)
}

func (s *Service) publisherDir() string { return filepath.Join(s.config.DataDir, "publisher") }

// questions lists what looks like a slip in a person's new name and rules, and did not before.
func (s *Service) questions(before models.Person, name string, rules access.Rules) []string {
	doors := s.siteDoors()
	old := doubtsAbout(before.Rules, doors)
	questions := slices.DeleteFunc(doubtsAbout(rules, doors), func(q string) bool { return slices.Contains(old, q) })
	if name != before.Name {
		questions = append(questions, s.similarNames(before.ID, name)...)
	}
	return questions
}

func doubtsAbout(rules access.Rules, doors []string) (doubts []string) {
	for _, door := range rules.Doors {
		if !slices.Contains(doors, door) {
			doubts = append(doubts, fmt.Sprintf("no known door is called %q (known: %s)", door,
				strings.Join(doors, ", ")))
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
		if other.ID != id && other.Name != strings.TrimSpace(name) && key(other.Name) == own {
			doubts = append(doubts, fmt.Sprintf("%q is enrolled already, and differs only in case or spaces",
				other.Name))
		}
	}
	return doubts
}
