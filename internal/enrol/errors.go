package enrol

import (
	"errors"
	"fmt"
)

// The errors of a Store that are the caller's to correct.
var (
	ErrNotFound  = errors.New("not found")
	ErrInvalid   = errors.New("invalid")
	ErrNameTaken = errors.New("somebody of that name is enrolled already")
	ErrNoFaces   = errors.New("none of the pictures can be used")
	ErrReadOnly  = errors.New("people cannot be changed here")
	// ErrProblem refuses to change somebody whose folder must be corrected by hand. They can still be removed.
	ErrProblem = errors.New("this person's folder must be corrected first")
	// ErrUnconfirmed refuses what may be a mistake, until it is confirmed.
	ErrUnconfirmed = errors.New("this needs confirming")
	// ErrStale refuses a change that was made without knowing of another one.
	ErrStale = errors.New("this person was changed elsewhere in the meantime, so nothing was saved")
)

// ErrNoPerson is the ErrNotFound of a person.
var ErrNoPerson = Refuse(ErrNotFound, "that person is not enrolled, or no longer is")

// Refuse returns an error that is kind to errors.Is, and whose text is only the message.
func Refuse(kind error, format string, args ...any) error {
	return &refusal{kind: kind, text: fmt.Sprintf(format, args...)}
}

type refusal struct {
	kind error
	text string
}

func (r *refusal) Error() string { return r.text }
func (r *refusal) Unwrap() error { return r.kind }

// NoPhoto returns the ErrNotFound of a photo.
func NoPhoto(file string) error { return Refuse(ErrNotFound, "this person has no photo %q", file) }
