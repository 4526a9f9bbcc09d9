// Package fault is the error that says why a camera gives no frames, and what to do about it.
package fault

import "errors"

// A Fault holds no password and no part of a URL but the host.
type Fault struct{ Cause, Remedy string }

// New returns a Fault as an error.
func New(cause, remedy string) error { return Fault{Cause: cause, Remedy: remedy} }

// ErrRecording refuses a recording in place of a camera. Played again and again, it would open the door each time.
var ErrRecording = New("this is a recording, not a camera",
	"set source to the camera's live stream; to examine a recording, give the path of its file")

func (f Fault) Error() string { return f.Cause }

// Of returns any error as a Fault, with the remedy of the one that it wraps, if any.
func Of(err error) Fault {
	wrapped, _ := errors.AsType[Fault](err)
	return Fault{Cause: err.Error(), Remedy: wrapped.Remedy}
}
