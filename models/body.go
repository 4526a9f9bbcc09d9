package models

import (
	"errors"
	"fmt"
	"io"

	"facegate/internal/people/access"
	"facegate/internal/wire"
)

// Field numbers are part of the stored format: add to them, never reuse one.
const (
	modelMethod      = 1
	modelFingerprint = 2
	modelFraming     = 3
	modelSourcePath  = 4
	modelSourceInode = 5
	modelState       = 6
	modelPerson      = 7

	personID      = 1
	personName    = 2
	personFolder  = 3
	personRules   = 4
	personProblem = 5
	personPhoto   = 6
	personSkipped = 7

	photoName     = 1
	photoSize     = 2
	photoModified = 3
	photoTemplate = 4
	photoReason   = 5
)

func (m *Model) writeBody(w io.Writer) error {
	chunk := wire.Message(nil).Text(modelMethod, m.Method).Text(modelFingerprint, m.Fingerprint).
		Text(modelFraming, m.Framing).Text(modelSourcePath, m.Source.Path).Int(modelSourceInode, int64(m.Source.Inode))
	if len(m.State) > 0 {
		chunk = chunk.Bytes(modelState, m.State)
	}
	_, err := w.Write(chunk)
	var person, photo wire.Message
	for i := 0; i < len(m.People) && err == nil; i++ {
		p := &m.People[i]
		person = person[:0].Text(personID, p.ID).Text(personName, p.Name).Text(personFolder, p.Folder).
			Text(personRules, string(p.Rules.Encode())).Text(personProblem, p.Problem)
		for _, used := range p.Photos {
			photo = used.appendTo(photo[:0])
			person = person.Bytes(personPhoto, photo)
		}
		for _, skipped := range p.Skipped {
			photo = skipped.appendTo(photo[:0])
			person = person.Bytes(personSkipped, photo)
		}
		chunk = chunk[:0].Bytes(modelPerson, person)
		_, err = w.Write(chunk)
	}
	return err
}

func (p Photo) appendTo(message wire.Message) wire.Message {
	message = message.Text(photoName, p.File.Name).Int(photoSize, p.File.Size).Int(photoModified, p.File.Modified).
		Text(photoReason, p.Reason)
	if len(p.Template) > 0 {
		message = message.Bytes(photoTemplate, p.Template)
	}
	return message
}

func decodeBody(body []byte) (*Model, error) {
	var model Model
	ids := map[string]bool{}
	err := wire.Each(body, func(field wire.Field) error {
		switch field.Number {
		case modelMethod:
			model.Method = string(field.Bytes)
		case modelFingerprint:
			model.Fingerprint = string(field.Bytes)
		case modelFraming:
			model.Framing = string(field.Bytes)
		case modelSourcePath:
			model.Source.Path = string(field.Bytes)
		case modelSourceInode:
			model.Source.Inode = uint64(field.Int)
		case modelState:
			model.State = field.Bytes
		case modelPerson:
			person, err := decodePerson(field.Bytes)
			if err != nil {
				return err
			}
			if person.ID == "" || ids[person.ID] {
				return fmt.Errorf("the id %q is empty or not unique", person.ID)
			}
			ids[person.ID] = true
			model.People = append(model.People, person)
		}
		return nil
	})
	if err == nil && model.Method == "" {
		err = errors.New("it names no method")
	}
	return &model, err
}

func decodePerson(message []byte) (person Person, err error) {
	err = wire.Each(message, func(field wire.Field) (err error) {
		switch field.Number {
		case personID:
			person.ID = string(field.Bytes)
		case personName:
			person.Name = string(field.Bytes)
		case personFolder:
			person.Folder = string(field.Bytes)
		case personRules:
			person.Rules = access.Decode(field.Bytes)
		case personProblem:
			person.Problem = string(field.Bytes)
		case personPhoto:
			person.Photos, err = appendPhoto(person.Photos, field.Bytes)
		case personSkipped:
			person.Skipped, err = appendPhoto(person.Skipped, field.Bytes)
		}
		return err
	})
	return person, err
}

func appendPhoto(photos []Photo, message []byte) ([]Photo, error) {
	var photo Photo
	err := wire.Each(message, func(field wire.Field) error {
		switch field.Number {
		case photoName:
			photo.File.Name = string(field.Bytes)
		case photoSize:
			photo.File.Size = field.Int
		case photoModified:
			photo.File.Modified = field.Int
		case photoTemplate:
			photo.Template = field.Bytes
		case photoReason:
			photo.Reason = string(field.Bytes)
		}
		return nil
	})
	return append(photos, photo), err
}
