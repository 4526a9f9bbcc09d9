// Package pin keeps a person's PIN as a slow hash. So few PINs exist that the hash only delays somebody
// who has read it: the door's limit on guesses is what protects a PIN.
package pin

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/bcrypt"
)

// A PIN's length in digits.
const (
	MinLength = 4
	MaxLength = 12
)

// maxCost keeps a hash from a file from holding up a door for more than a few seconds.
const maxCost = 13

// Hash returns the bcrypt hash of a new PIN.
func Hash(pin string) (string, error) {
	if len(pin) < MinLength || len(pin) > MaxLength || strings.Trim(pin, "0123456789") != "" {
		return "", fmt.Errorf("a PIN is %d to %d digits", MinLength, MaxLength)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(pin), bcrypt.DefaultCost)
	return string(hash), err
}

// Matches is slow on purpose. Nothing matches an empty or damaged hash.
func Matches(hash, typed string) bool {
	return CheckHash(hash) == nil && len(typed) <= MaxLength &&
		bcrypt.CompareHashAndPassword([]byte(hash), []byte(typed)) == nil
}

// CheckHash refuses what Hash cannot have made. Its error does not quote the text, which may be a PIN.
func CheckHash(hash string) error {
	if cost, err := bcrypt.Cost([]byte(hash)); err != nil || cost > maxCost {
		return errors.New("it is not a PIN's hash: remove the line, and run `facegate people pin`")
	}
	return nil
}
