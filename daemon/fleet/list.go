package fleet

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"slices"
	"time"

	"facegate/internal/people/access"
	"facegate/internal/wire"
	"facegate/models"
)

// A tag stands for a person's id in the access list, in under half the bytes.
type tag [16]byte

func tagOf(id string) tag {
	sum := sha256.Sum256([]byte(id))
	return tag(sum[:len(tag{})])
}

// An accessList says who may pass, and with which model they are to be recognised.
// Its format does not depend on the model's, so that doors of every release can apply it.
type accessList struct {
	sequence int64
	issued   time.Time
	people   map[tag]access.Rules
	model    manifest
}

// A manifest names one model.
type manifest struct {
	fingerprint string
	parts       []digest
}

type digest = [sha256.Size]byte

func (m manifest) equal(other manifest) bool {
	return m.fingerprint == other.fingerprint && slices.Equal(m.parts, other.parts)
}

// Field numbers are part of the format: add to them, never reuse one.
const (
	listSequence    = 1
	listIssued      = 2
	listPerson      = 3 // a tag, then the person's rules
	listFingerprint = 4
	listPart        = 5
)

func rulesOf(model *models.Model) map[tag]access.Rules {
	people := make(map[tag]access.Rules, len(model.People))
	for _, person := range model.People {
		people[tagOf(person.ID)] = person.Rules
	}
	return people
}

func (l accessList) encode() []byte {
	message := wire.Message(nil).Int(listSequence, l.sequence).Int(listIssued, l.issued.Unix()).
		Text(listFingerprint, l.model.fingerprint)
	for _, part := range l.model.parts {
		message = message.Bytes(listPart, part[:])
	}
	for _, person := range slices.SortedFunc(maps.Keys(l.people), func(a, b tag) int { return bytes.Compare(a[:], b[:]) }) {
		message = message.Bytes(listPerson, append(person[:], l.people[person].Encode()...))
	}
	return message
}

func decodeList(message []byte) (accessList, error) {
	list := accessList{issued: time.Unix(0, 0), people: map[tag]access.Rules{}}
	err := wire.Each(message, func(field wire.Field) error {
		switch field.Number {
		case listSequence:
			list.sequence = field.Int
		case listIssued:
			list.issued = time.Unix(field.Int, 0)
		case listFingerprint:
			list.model.fingerprint = string(field.Bytes)
		case listPart:
			if len(field.Bytes) != sha256.Size || len(list.model.parts) == maxParts {
				return errDamaged
			}
			list.model.parts = append(list.model.parts, digest(field.Bytes))
		case listPerson:
			if len(field.Bytes) < len(tag{}) {
				return errDamaged
			}
			list.people[tag(field.Bytes)] = access.Decode(field.Bytes[len(tag{}):])
		}
		return nil
	})
	if err != nil || list.sequence < 1 {
		return accessList{}, errDamaged
	}
	return list, nil
}

func (key doorKey) openList(envelope []byte) (accessList, error) {
	message, err := key.open(kindList, envelope)
	if err != nil {
		return accessList{}, err
	}
	return decodeList(message)
}
