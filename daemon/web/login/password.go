// Package login keeps the page's operators and their passwords, limits guesses and remembers who is logged in.
package login

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"facegate/internal/privatefile"
)

// A password's length in characters.
const (
	MinLength = 10
	MaxLength = 256
)

// Version 1 is Argon2id at a cost that leaves a Pi's memory and other cores to the door.
const (
	hashVersion = 1
	hashPasses  = 2
	hashKiB     = 19 << 10
	hashSize    = 32
)

// ErrNoPassword means that nobody can log in yet.
var ErrNoPassword = errors.New("no password has been set: run `sudo facegate password` on the door's computer")

type storedPassword struct {
	Version int    `json:"version"`
	Salt    string `json:"salt"`
	Hash    []byte `json:"argon2id"`
}

func passwordFile(dir string) string { return filepath.Join(dir, "password.json") }

func newPassword(password string) (storedPassword, error) {
	switch length := utf8.RuneCountInString(canonical(password)); {
	case !utf8.ValidString(password) || strings.ContainsFunc(canonical(password), unicode.IsControl):
		return storedPassword{}, InvalidError("the password must be one line of UTF-8 text")
	case length < MinLength || length > MaxLength:
		return storedPassword{}, invalid("the password has %d characters; it needs %d to %d",
			length, MinLength, MaxLength)
	}
	salt := rand.Text()
	return storedPassword{Version: hashVersion, Salt: salt, Hash: hash(password, salt)}, nil
}

// SetPassword stores the hash of the Owner's password in dir, which ends the Owner's sessions.
func SetPassword(dir, password string) error {
	stored, err := newPassword(password)
	if err != nil {
		return err
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	if err := privatefile.MkdirAll(dir); err != nil {
		return err
	}
	return privatefile.Write(passwordFile(dir), data)
}

func readPassword(dir string) (storedPassword, error) {
	var stored storedPassword
	data, err := os.ReadFile(passwordFile(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return stored, ErrNoPassword
	} else if err != nil {
		return stored, err
	}
	if json.Unmarshal(data, &stored) != nil || stored.Version != hashVersion || len(stored.Hash) != hashSize {
		return stored, errors.New(
			"the stored password is damaged or from a newer facegate: run `sudo facegate password` again")
	}
	return stored, nil
}

func (s storedPassword) matches(password string) bool {
	return subtle.ConstantTimeCompare(hash(password, s.Salt), s.Hash) == 1
}

func hash(password, salt string) []byte {
	return argon2.IDKey([]byte(canonical(password)), []byte(salt), hashPasses, hashKiB, 1, hashSize)
}

// canonical removes differences between keyboards: how accents are encoded, and a space after the last word.
func canonical(password string) string { return norm.NFKC.String(strings.TrimSpace(password)) }
