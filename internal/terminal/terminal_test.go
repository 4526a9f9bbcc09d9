package terminal

import "testing"

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"李明 <b>x</b>": "李明 <b>x</b>",
		"a\x1b[2J":    `"a\x1b[2J"`,
		"a\tb\n":      `"a\tb\n"`,
		"\x9b2J":      `"\x9b2J"`,
		"a\u202eb":    `"a\u202eb"`,
	} {
		if got := Inert(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
