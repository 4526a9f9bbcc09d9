// Package check shortens the error handling in tests.
package check

import (
	"io"
	"testing"
)

// T is what testing and rapid both offer.
type T interface {
	Helper()
	Fatal(args ...any)
}

// OK ends the test if there is an error.
func OK(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Value returns a call's result, and panics on its error.
func Value[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// Closing returns value, and closes it when the test ends.
func Closing[V any, P interface {
	*V
	io.Closer
}](t testing.TB, value V) V {
	t.Cleanup(func() { _ = P(&value).Close() })
	return value
}
