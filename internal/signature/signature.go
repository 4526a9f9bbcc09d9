// Package signature signs events, so that a consumer need not trust the broker's other clients.
//
// The construction is HMAC's nested one, with every value in hexadecimal: Home Assistant's
// templates can hash text, but not bytes, so they cannot compute RFC 2104 itself.
package signature

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"facegate/internal/secret"
)

// Key is the secret that a door shares with its consumers. The empty key signs nothing.
type Key string

// Anybody who reads one signed event can try keys offline, so a key must be long.
// These characters pass through YAML and a template unchanged.
var wellFormed = regexp.MustCompile(`^[A-Za-z0-9+/=_-]{32,}$`)

// Load reads the key in a file. An empty path gives the empty key.
func Load(path string) (Key, error) {
	if path == "" {
		return "", nil
	}
	text, err := secret.Read(path)
	if err != nil {
		return "", err
	}
	text = strings.TrimSpace(text) // as the blueprint does
	if !wellFormed.MatchString(text) {
		return "", fmt.Errorf("%s must hold 32 or more random letters and digits; `openssl rand -hex 32` makes them",
			secret.Path(path))
	}
	return Key(text), nil
}

// Sign adds "signature" as the last field of a JSON object. It covers every byte before it.
func (k Key) Sign(object []byte) []byte {
	if k == "" {
		return object
	}
	signed := bytes.TrimSuffix(object, []byte("}"))
	// Each derived key fills one block of SHA-256, as HMAC's padded keys do.
	inner := hash(hash("inner"+string(k)) + string(signed))
	return fmt.Appendf(nil, `%s,"signature":"%s"}`, signed, hash(hash("outer"+string(k))+inner))
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
