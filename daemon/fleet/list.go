package fleet

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"facegate/daemon/fleet/fleetpb"
	"facegate/internal/people/access"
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

func rulesOf(model *models.Model) map[tag]access.Rules {
	people := make(map[tag]access.Rules, len(model.People))
	for _, person := range model.People {
		people[tagOf(person.ID)] = person.Rules
	}
	return people
}

func (l accessList) encode() []byte {
	header := &fleetpb.AccessList{Sequence: l.sequence, Issued: l.issued.Unix()}
	header.Fingerprint = []byte(l.model.fingerprint)
	for _, part := range l.model.parts {
		header.Parts = append(header.Parts, part[:])
	}
	var people [][]byte
	for person, rules := range l.people {
		people = append(people, append(person[:], rules.Encode()...))
	}
	slices.SortFunc(people, bytes.Compare)
	// Format 1 has the people last. Encoding numbers and bytes cannot fail.
	message, _ := proto.Marshal(header)
	message, _ = proto.MarshalOptions{}.MarshalAppend(message, &fleetpb.AccessList{People: people})
	return message
}

func decodeList(data []byte) (accessList, error) {
	var message fleetpb.AccessList
	if proto.Unmarshal(data, &message) != nil || message.Sequence < 1 || len(message.Parts) > maxParts {
		return accessList{}, errDamaged
	}
	list := accessList{
		sequence: message.Sequence, issued: time.Unix(message.Issued, 0), people: map[tag]access.Rules{},
		model: manifest{fingerprint: string(message.Fingerprint)},
	}
	for _, part := range message.Parts {
		if len(part) != sha256.Size {
			return accessList{}, errDamaged
		}
		list.model.parts = append(list.model.parts, digest(part))
	}
	for _, person := range message.People {
		if len(person) < len(tag{}) {
			return accessList{}, errDamaged
		}
		list.people[tag(person)] = access.Decode(person[len(tag{}):])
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
