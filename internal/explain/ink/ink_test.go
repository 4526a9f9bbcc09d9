package ink_test

import (
	"strings"
	"testing"

	"facegate/internal/explain/ink"
)

func TestNamesStayDistinctAndWithinTheirWidth(t *testing.T) {
	style := ink.Text(10)
	for name, want := range map[string]string{
		"Zoë": "Zoë", "Даша": "Даша", "<b>$x^2$</b>": "<b>$x^2$</b>", "李明": "[674E][660E]", "a\nb": "a[A]b",
	} {
		if got := ink.Fit(style, name, 100); got != want {
			t.Errorf("%q is drawn as %q, want %q", name, got, want)
		}
	}
	if got := ink.Fit(style, strings.Repeat("W", 100), 100); !strings.HasSuffix(got, "WW…") || style.Width(got) > 100 {
		t.Errorf("a long name is drawn as %q", got)
	}
}
