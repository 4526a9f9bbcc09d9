// Package keypad checks a typed PIN against the faces in view, and limits guesses.
// It decides nothing: a right PIN only answers a challenge that the visit logic has set.
package keypad

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"facegate/daemon/visit"
	"facegate/internal/event"
	"facegate/internal/people/pin"
)

// The reasons why a PIN is not accepted.
var (
	ErrNoFace  = errors.New("no face in view is waiting for a PIN")
	ErrWrong   = errors.New("the PIN is wrong")
	ErrTooMany = errors.New("there have been too many wrong PINs")
)

// A Door sets the challenges, as visit.Door does.
type Door interface {
	Challenges(now time.Duration) []visit.Challenge
	Confirm(answered visit.Challenge, now time.Duration) bool
}

// Options are what a Keypad works on. They are used from several goroutines.
type Options struct {
	Door    Door
	Guesses *Guesses
	// Hash returns the hash of a person's PIN, or "" if they have none.
	Hash  func(personID string) string
	Now   func() time.Duration // on the door's clock
	Alert func(event.Alert)
}

// A Keypad is safe for concurrent use.
type Keypad struct {
	options Options
	entry   sync.Mutex // one PIN at a time, so that guesses cannot race their count
}

// New returns a keypad.
func New(options Options) *Keypad { return &Keypad{options: options} }

// Asks reports whether a PIN would let this visit in.
func (k *Keypad) Asks(visitID string) bool {
	return slices.ContainsFunc(k.candidates(), func(c candidate) bool { return c.Visit == visitID })
}

type candidate struct {
	visit.Challenge
	hash string
}

func (k *Keypad) candidates() (candidates []candidate) {
	for _, challenge := range k.options.Door.Challenges(k.options.Now()) {
		if hash := k.options.Hash(challenge.Person); hash != "" {
			candidates = append(candidates, candidate{Challenge: challenge, hash: hash})
		}
	}
	return candidates
}

// Enter checks a PIN against each face that waits for one. It takes as long as the slow hash does.
func (k *Keypad) Enter(typed string) error {
	k.entry.Lock()
	defer k.entry.Unlock()
	outcome := ErrNoFace
	var missed []string
	for _, c := range k.candidates() {
		if slices.Contains(missed, c.hash) { // the same person, before another camera
			continue
		}
		if err := k.options.Guesses.spend(c.hash); err != nil {
			if errors.Is(outcome, ErrNoFace) {
				outcome = err
			}
			continue
		}
		if pin.Matches(c.hash, typed) {
			k.options.Guesses.settle(c.hash, missed)
			if !k.options.Door.Confirm(c.Challenge, k.options.Now()) {
				return ErrNoFace
			}
			return nil
		}
		outcome = ErrWrong
		missed = append(missed, c.hash)
	}
	for _, hash := range missed {
		count, wait := k.options.Guesses.standing(hash)
		slog.Warn("a wrong PIN was entered", "in_a_row", count, "wait", wait)
		if wait > 0 {
			k.options.Alert(event.Alert{Type: event.WrongPINs, Visits: count, Seconds: int(wait.Seconds())})
		}
	}
	return outcome
}
