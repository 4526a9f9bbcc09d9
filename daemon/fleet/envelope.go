package fleet

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"slices"

	"filippo.io/age"

	"facegate/internal/wire"
)

// An envelope is an age file, with an Ed25519ph signature of it by each key in use.
const (
	envelopeVersion = 1

	fieldVersion    = 1
	fieldSignature  = 2
	fieldCiphertext = 3

	maxEnvelopeBytes = 32 << 20
)

// A kind is a signature's context, so that no message can pass for one of another kind.
type kind string

const (
	kindList kind = "facegate fleet 1: access list"
	kindPart kind = "facegate fleet 1: model part"
)

var (
	errDamaged  = errors.New("it is damaged")
	errUnsigned = errors.New("it is not signed with this door's key")
)

func (k kind) options() *ed25519.Options {
	return &ed25519.Options{Hash: crypto.SHA512, Context: string(k)}
}

func (r keyring) seal(k kind, content []byte) ([]byte, error) {
	recipients := make([]age.Recipient, len(r))
	for i, key := range r {
		recipients[i] = key.identity.Recipient()
	}
	var ciphertext bytes.Buffer
	encrypter, err := age.Encrypt(&ciphertext, recipients...)
	if err != nil {
		return nil, err
	}
	_, err = encrypter.Write(content)
	if err = errors.Join(err, encrypter.Close()); err != nil {
		return nil, err
	}
	digest := sha512.Sum512(ciphertext.Bytes())
	envelope := wire.Message(nil).Int(fieldVersion, envelopeVersion)
	for _, key := range r {
		signature, err := key.signer.Sign(nil, digest[:], k.options())
		if err != nil {
			return nil, err
		}
		envelope = envelope.Bytes(fieldSignature, signature)
	}
	if envelope = envelope.Bytes(fieldCiphertext, ciphertext.Bytes()); len(envelope) > maxEnvelopeBytes {
		return nil, fmt.Errorf("a message would be over the limit of %d MB", maxEnvelopeBytes>>20)
	}
	return envelope, nil
}

// open checks the signature before anything is decrypted or decoded.
func (key doorKey) open(k kind, envelope []byte) ([]byte, error) {
	if len(envelope) > maxEnvelopeBytes {
		return nil, fmt.Errorf("it is over the limit of %d MB", maxEnvelopeBytes>>20)
	}
	var version int64
	var signatures [][]byte
	var ciphertext []byte
	err := wire.Each(envelope, func(field wire.Field) error {
		switch field.Number {
		case fieldVersion:
			version = field.Int
		case fieldSignature:
			if signatures = append(signatures, field.Bytes); len(signatures) > maxKeys {
				return errDamaged
			}
		case fieldCiphertext:
			ciphertext = field.Bytes
		}
		return nil
	})
	switch {
	case err != nil || version < 1:
		return nil, errDamaged
	case version > envelopeVersion:
		return nil, fmt.Errorf("its format, %d, needs a newer facegate", version)
	}
	digest := sha512.Sum512(ciphertext)
	if !slices.ContainsFunc(signatures, func(signature []byte) bool {
		return ed25519.VerifyWithOptions(key.verifier, digest[:], signature, k.options()) == nil
	}) {
		return nil, errUnsigned
	}
	decrypter, err := age.Decrypt(bytes.NewReader(ciphertext), key.identity)
	if err != nil {
		return nil, fmt.Errorf("it cannot be decrypted: %w", err)
	}
	return io.ReadAll(decrypter)
}
