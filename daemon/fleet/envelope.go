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
	"google.golang.org/protobuf/proto"

	"facegate/daemon/fleet/fleetpb"
)

const (
	envelopeVersion  = 1
	maxEnvelopeBytes = 32 << 20
	// maxHeaderBytes bounds all but the ciphertext, so that a flood of signatures is refused before it is decoded.
	maxHeaderBytes = 4096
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
	ciphertext, err := encrypt(content, recipients...)
	if err != nil {
		return nil, err
	}
	digest := sha512.Sum512(ciphertext)
	envelope := &fleetpb.Envelope{Version: envelopeVersion, Ciphertext: ciphertext}
	for _, key := range r {
		signature, err := key.signer.Sign(nil, digest[:], k.options())
		if err != nil {
			return nil, err
		}
		envelope.Signatures = append(envelope.Signatures, signature)
	}
	if proto.Size(envelope) > maxEnvelopeBytes {
		return nil, fmt.Errorf("a message would be over the limit of %d MB", maxEnvelopeBytes>>20)
	}
	return proto.Marshal(envelope)
}

// open checks the signature before anything is decrypted or decoded.
func (key doorKey) open(k kind, envelope []byte) ([]byte, error) {
	if len(envelope) > maxEnvelopeBytes {
		return nil, fmt.Errorf("it is over the limit of %d MB", maxEnvelopeBytes>>20)
	}
	var body fleetpb.EnvelopeBody
	var header fleetpb.Envelope
	err := proto.Unmarshal(envelope, &body)
	rest := body.ProtoReflect().GetUnknown()
	switch {
	case err != nil || body.Version < 1:
		return nil, errDamaged
	case body.Version > envelopeVersion:
		return nil, fmt.Errorf("its format, %d, needs a newer facegate", body.Version)
	case len(rest) > maxHeaderBytes || proto.Unmarshal(rest, &header) != nil || len(header.Signatures) > maxKeys:
		return nil, errDamaged
	}
	digest := sha512.Sum512(body.Ciphertext)
	if !slices.ContainsFunc(header.Signatures, func(signature []byte) bool {
		return ed25519.VerifyWithOptions(key.verifier, digest[:], signature, k.options()) == nil
	}) {
		return nil, errUnsigned
	}
	return decrypt(body.Ciphertext, key.identity)
}

func encrypt(content []byte, recipients ...age.Recipient) ([]byte, error) {
	var ciphertext bytes.Buffer
	encrypter, err := age.Encrypt(&ciphertext, recipients...)
	if err != nil {
		return nil, err
	}
	_, err = encrypter.Write(content)
	err = errors.Join(err, encrypter.Close())
	return ciphertext.Bytes(), err
}

func decrypt(ciphertext []byte, identity age.Identity) ([]byte, error) {
	decrypter, err := age.Decrypt(bytes.NewReader(ciphertext), identity)
	if err != nil {
		return nil, fmt.Errorf("it cannot be decrypted: %w", err)
	}
	return io.ReadAll(decrypter)
}
