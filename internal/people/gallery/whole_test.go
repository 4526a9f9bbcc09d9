package gallery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
)

func personWith(t *testing.T, content string) Person {
	t.Helper()
	return scan(t, writeFiles(t, map[string]string{"a/" + PersonFile: content}))[0]
}

func TestAHalfSavedOrAmbiguousFileDisables(t *testing.T) {
	for want, contents := range map[string][]string{
		"is empty": {"", "\n", "\ufeff", "# the cleaner\n", "---\n", "null", "{}", " \r\n"},
		"value is missing": {
			"valid_until:", "hours:\n", "doors:\n  -", "disabled:", "id:", "valid_until: ~", "valid_until: #2020",
			"valid_from:\ndoors: [a]", "hours:\n  - sat\n  - \n", "hours:\n  # - sat\nid: a",
		},
		"ambiguous": {
			"hours: [mon,thu 20:00-21:00]", "hours: [mon, tue, thu 20:00-21:00]", "hours: [mon-fri, 08:00-18:00]",
			"hours: [mon 08:00-12:00,13:00-17:00]", "hours: [08:00-12:00, mon]",
		},
		"year 0027": {"valid_from: 0027-03-01"},
		"not UTF-8": {"\x00\x00\x00\x00"},
	} {
		for _, content := range contents {
			if got := personWith(t, content); !got.Rules.Disabled || !strings.Contains(got.Problem, want) {
				t.Errorf("%q: want %q, got %q", content, want, got.Problem)
			}
		}
	}
}

func TestUnambiguousFilesKeepTheirMeaning(t *testing.T) {
	for _, content := range []string{
		"version: 1\nid: 'a'\n", "name:\ndisabled: false", `valid_until: ""`, "valid_from: 0001-01-01",
		"hours: [sat,sun]", "hours: [mon-fri 08:00-18:00, sat]", "hours: [mon 08:00-09:00, thu 20:00-21:00]",
		`hours: ["mon,thu 20:00-21:00"]`, `hours: ["mon", "thu 20:00-21:00"]`, "hours:\n- mon\n- thu 20:00-21:00",
		"hours: [08:00-12:00, 13:00-17:00]", firstLine + "id: a\r\n# end\r\ndoors: [a]",
	} {
		if got := personWith(t, content); got.Rules.Disabled {
			t.Errorf("%q: %s", content, got.Problem)
		}
	}
}

func TestEveryCutOfAWrittenFileDisables(t *testing.T) {
	editor := Editor{Dir: t.TempDir()}
	rules := access.Rules{ValidUntil: "2027-03-31 12:00", Hours: []string{"mon 08:00-09:00"}, Doors: []string{"front"}}
	check.Value(editor.Create(Person{Name: "a", Rules: rules}, nil))
	whole := strings.TrimSpace(string(scan(t, editor.Dir)[0].Content))
	for length := range len(whole) + 1 {
		check.OK(t, os.WriteFile(filepath.Join(editor.Dir, "a", PersonFile), []byte(whole[:length]), 0o600))
		if got := scan(t, editor.Dir)[0]; got.Rules.Disabled != (length < len(whole)) {
			t.Fatalf("%q gave %+v", whole[:length], got.Rules)
		}
	}
}

func TestABackupWithoutItsOriginalDisables(t *testing.T) {
	for _, name := range []string{
		"person.yaml~", ".person.yaml.swp", "#person.yaml#", "person.yaml.bak", ".person.yaml.Ab12Cd",
	} {
		people := scan(t, writeFiles(t, map[string]string{"a/" + name: "", "b/" + name: "", "b/person.yaml": "id: b"}))
		if !people[0].Rules.Disabled || !strings.Contains(people[0].Problem, name) || people[1].Rules.Disabled {
			t.Errorf("%s: got %+v", name, people)
		}
	}
}
