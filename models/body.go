package models

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"facegate/internal/people/access"
	"facegate/internal/people/gallery"
	"facegate/models/internal/modelpb"
)

// writeBody encodes one person at a time, so that it never holds a second copy of the templates.
// Protocol Buffers messages that follow each other read as one.
func (m *Model) writeBody(w io.Writer) error {
	var buffer []byte
	write := func(part *modelpb.Model) (err error) {
		buffer, err = proto.MarshalOptions{}.MarshalAppend(buffer[:0], part)
		if err == nil {
			_, err = w.Write(buffer)
		}
		return err
	}
	err := write(&modelpb.Model{
		Method:              []byte(m.Method),
		Fingerprint:         []byte(m.Fingerprint),
		Framing:             []byte(m.Framing),
		SourcePath:          []byte(m.Source.Path),
		SourceInode:         m.Source.Inode,
		SourceCreated:       m.Source.Created,
		State:               m.State,
		VerifierFingerprint: []byte(m.VerifierFingerprint),
	})
	for i := 0; i < len(m.People) && err == nil; i++ {
		err = write(&modelpb.Model{People: []*modelpb.Person{encodePerson(&m.People[i])}})
	}
	return err
}

// readBody decodes one field at a time, for the same reason.
func readBody(r io.Reader) (*Model, error) {
	var body modelpb.Model
	fields := bufio.NewScanner(r)
	fields.Buffer(make([]byte, 1<<16), MaxSize)
	fields.Split(scanField)
	for fields.Scan() {
		if err := (proto.UnmarshalOptions{Merge: true}).Unmarshal(fields.Bytes(), &body); err != nil {
			return nil, err
		}
	}
	if err := fields.Err(); err != nil {
		return nil, err
	}
	return decodeModel(&body)
}

func scanField(data []byte, atEOF bool) (advance int, field []byte, err error) {
	_, _, length := protowire.ConsumeField(data)
	switch {
	case length >= 0:
		return length, data[:length], nil
	case atEOF && len(data) > 0:
		return 0, nil, protowire.ParseError(length)
	}
	return 0, nil, nil
}

func decodeModel(body *modelpb.Model) (*Model, error) {
	if len(body.Method) == 0 {
		return nil, errors.New("it names no method")
	}
	model := &Model{
		Method:              string(body.Method),
		Fingerprint:         string(body.Fingerprint),
		VerifierFingerprint: string(body.VerifierFingerprint),
		Framing:             string(body.Framing),
		Source: Source{Path: string(body.SourcePath), Inode: body.SourceInode,
			Created: body.SourceCreated},
		State: body.State,
	}
	ids := map[string]bool{}
	for _, stored := range body.People {
		person := decodePerson(stored)
		if person.ID == "" || ids[person.ID] {
			return nil, fmt.Errorf("the id %q is empty or not unique", person.ID)
		}
		ids[person.ID] = true
		model.People = append(model.People, person)
	}
	return model, nil
}

func encodePerson(p *Person) *modelpb.Person {
	return &modelpb.Person{
		Id:       []byte(p.ID),
		Name:     []byte(p.Name),
		Folder:   []byte(p.Folder),
		Rules:    p.Rules.Encode(),
		PinHash:  []byte(p.PINHash),
		Problem:  []byte(p.Problem),
		Photos:   encodePhotos(p.Photos),
		Skipped:  encodePhotos(p.Skipped),
		LastSave: p.LastSave,
	}
}

func decodePerson(p *modelpb.Person) Person {
	return Person{
		ID:       string(p.Id),
		Name:     string(p.Name),
		Folder:   string(p.Folder),
		Rules:    access.Decode(p.Rules),
		PINHash:  string(p.PinHash),
		Problem:  string(p.Problem),
		Photos:   decodePhotos(p.Photos),
		Skipped:  decodePhotos(p.Skipped),
		LastSave: p.LastSave,
	}
}

func encodePhotos(photos []Photo) (stored []*modelpb.Photo) {
	for _, p := range photos {
		stored = append(stored, &modelpb.Photo{
			Name:             []byte(p.File.Name),
			Size:             p.File.Size,
			Modified:         p.File.Modified,
			Template:         p.Template,
			VerifierTemplate: p.VerifierTemplate,
			Reason:           []byte(p.Reason),
			Held:             p.Held,
		})
	}
	return stored
}

func decodePhotos(stored []*modelpb.Photo) (photos []Photo) {
	for _, p := range stored {
		photos = append(photos, Photo{
			File:             gallery.File{Name: string(p.Name), Size: p.Size, Modified: p.Modified},
			Template:         p.Template,
			VerifierTemplate: p.VerifierTemplate,
			Reason:           string(p.Reason),
			Held:             p.Held,
		})
	}
	return photos
}
