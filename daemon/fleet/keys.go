package fleet

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"

	"facegate/internal/privatefile"
	"facegate/internal/secret"
)

// The key files in a publisher's folder. Only DoorKeyFile ever leaves it.
const (
	signingKeyFile = "signing.key"
	DoorKeyFile    = "door.key"
)

// SigningKeyPath is where a publisher with this data folder keeps its signing key.
func SigningKeyPath(dataDir string) string {
	return filepath.Join(PublisherDir(dataDir), signingKeyFile)
}

// A key is one word, label:Ed25519 key:age identity. The label carries the format's version.
const (
	signingLabel = "facegate-signing-key-1"
	doorLabel    = "facegate-door-key-1"
)

// maxKeys bounds how many keys are in use at once, and so the signatures that a door tries.
const maxKeys = 4

// A doorKey verifies and decrypts. It cannot publish. Its identity is of the post-quantum kind,
// because a recorded face stays somebody's face for life.
type doorKey struct {
	verifier ed25519.PublicKey
	identity *age.HybridIdentity
}

// A signingKey is the publisher's side of one doorKey.
type signingKey struct {
	signer ed25519.PrivateKey
	doorKey
}

// id names a key in reports. It gives nothing away.
func (k doorKey) id() string {
	sum := sha256.Sum256(k.verifier)
	return hex.EncodeToString(sum[:4])
}

func formatKey(label string, signature []byte, identity *age.HybridIdentity) string {
	return label + ":" + base64.RawURLEncoding.EncodeToString(signature) + ":" + identity.String()
}

// parseKey's errors quote nothing, as the text is secret.
func parseKey(label, text string) (signature []byte, identity *age.HybridIdentity, err error) {
	fields := strings.Split(strings.TrimSpace(text), ":")
	if fields[0] == signingLabel && label == doorLabel {
		return nil, nil, errors.New("this is the signing key, which must stay with the publisher: doors get door.key")
	}
	if len(fields) != 3 || fields[0] != label {
		return nil, nil, fmt.Errorf("not a key of the form %s:…", label)
	}
	signature, badSignature := base64.RawURLEncoding.DecodeString(fields[1])
	identity, badIdentity := age.ParseHybridIdentity(fields[2])
	if badSignature != nil || badIdentity != nil || len(signature) != ed25519.SeedSize {
		return nil, nil, errors.New("the key is damaged or cut off")
	}
	return signature, identity, nil
}

func readDoorKey(path string) (doorKey, error) {
	text, err := secret.Read(path)
	if err != nil {
		return doorKey{}, fmt.Errorf("fleet key: %w", err)
	}
	verifier, identity, err := parseKey(doorLabel, text)
	if err != nil {
		return doorKey{}, fmt.Errorf("fleet key %s: %w", path, err)
	}
	return doorKey{verifier: verifier, identity: identity}, nil
}

func (k doorKey) write(path string) error {
	return privatefile.Write(path, []byte(formatKey(doorLabel, k.verifier, k.identity)+"\n"))
}

func newSigningKey(signer ed25519.PrivateKey, identity *age.HybridIdentity) signingKey {
	verifier := signer.Public().(ed25519.PublicKey)
	return signingKey{signer: signer, doorKey: doorKey{verifier: verifier, identity: identity}}
}

// A keyring is a publisher's keys, oldest first. It has several only during a rotation.
type keyring []signingKey

func readKeyring(dir string) (keyring, error) {
	path := filepath.Join(dir, signingKeyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there are no fleet keys in %s (%w): `facegate fleet keys create` makes them",
			dir, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	var ring keyring
	for word := range strings.FieldsSeq(string(text)) {
		seed, identity, err := parseKey(signingLabel, word)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		ring = append(ring, newSigningKey(ed25519.NewKeyFromSeed(seed), identity))
	}
	if len(ring) == 0 || len(ring) > maxKeys {
		return nil, fmt.Errorf("%s must hold from 1 to %d keys", path, maxKeys)
	}
	return ring, nil
}

func (r keyring) newest() signingKey { return r[len(r)-1] }

func (r keyring) ids() []string {
	ids := make([]string, len(r))
	for i, key := range r {
		ids[i] = key.id()
	}
	return ids
}

func (r keyring) withNewKey() (keyring, error) {
	_, signer, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	identity, err := age.GenerateHybridIdentity()
	return append(r, newSigningKey(signer, identity)), err
}

// changeKeyring stores what change makes of the keys in dir, and returns the newest one's id.
func changeKeyring(ctx context.Context, dir string, change func(keyring, error) (keyring, error)) (string, error) {
	if _, err := os.Stat(dir); err == nil {
		unlock, err := privatefile.Lock(ctx, dir)
		if err != nil {
			return "", err
		}
		defer unlock()
	}
	ring, err := change(readKeyring(dir))
	if err != nil {
		return "", err
	}
	var text []byte
	for _, key := range ring {
		text = fmt.Appendln(text, formatKey(signingLabel, key.signer.Seed(), key.identity))
	}
	if err := privatefile.Write(filepath.Join(dir, signingKeyFile), text); err != nil {
		return "", err
	}
	return ring.newest().id(), ring.newest().write(filepath.Join(dir, DoorKeyFile))
}

// CreateKeys starts a fleet in dir, and returns its key's id. It never replaces a key.
func CreateKeys(ctx context.Context, dir string) (id string, err error) {
	if err := privatefile.MkdirAll(dir); err != nil {
		return "", err
	}
	return changeKeyring(ctx, dir, func(_ keyring, err error) (keyring, error) {
		if err == nil {
			return nil, fmt.Errorf("%s holds fleet keys already: `facegate fleet keys rotate` replaces them", dir)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		return keyring{}.withNewKey()
	})
}

// RotateKeys adds a new key, and returns its id. Until RetireKeys, the old ones work too.
func RotateKeys(ctx context.Context, dir string) (id string, err error) {
	return changeKeyring(ctx, dir, func(ring keyring, err error) (keyring, error) {
		if err != nil {
			return nil, err
		} else if len(ring) == maxKeys {
			return nil, fmt.Errorf("%d keys are in use already: retire the old ones first", maxKeys)
		}
		return ring.withNewKey()
	})
}

// RetireKeys erases all keys but the newest, and returns its id.
func RetireKeys(ctx context.Context, dir string) (id string, err error) {
	return changeKeyring(ctx, dir, func(ring keyring, err error) (keyring, error) {
		if err != nil {
			return nil, err
		}
		return keyring{ring.newest()}, nil
	})
}

// InstallKey checks the door key in one file, stores it privately in another, and returns its id.
func InstallKey(from, to string) (id string, err error) {
	if from, err = filepath.Abs(from); err != nil {
		return "", err
	}
	key, err := readDoorKey(from)
	if err != nil {
		return "", err
	}
	if err := privatefile.MkdirAll(filepath.Dir(to)); err != nil {
		return "", err
	}
	return key.id(), key.write(to)
}
