package pin

import (
	"testing"

	"facegate/internal/testkit/check"
)

func TestOnlyThePINMatches(t *testing.T) {
	hash := check.Value(Hash("0042"))
	for typed, want := range map[string]bool{"0042": true, "42": false, "00420": false, "": false} {
		if Matches(hash, typed) != want || Matches("", typed) || Matches(typed, typed) {
			t.Errorf("%q: want %v", typed, want)
		}
	}
	for _, bad := range []string{"", "123", "12a4", "12 34", "1234567890123"} {
		if _, err := Hash(bad); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}
