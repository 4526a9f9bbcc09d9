package terminal

import "testing"

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"李明 <b>x</b>": "李明 <b>x</b>",
		"a\x1b[2J":    `a\u001b[2J`,
		"a\tb\n":      `a\u0009b\u000a`,
		"\x9b2J":      "\ufffd2J",
		"a\u202eb":    `a\u202eb`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
