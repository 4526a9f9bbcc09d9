// Package wire reads and writes the Protocol Buffers fields that stored and sent formats are made
// of. Readers pass over fields they do not know, so a format can grow without a new version.
package wire

import "google.golang.org/protobuf/encoding/protowire"

// A Message is a run of encoded fields. Its methods append one and return the longer message.
type Message []byte

// Bytes appends a field of bytes or a nested message, even an empty one.
func (m Message) Bytes(field protowire.Number, value []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// Text appends a field of text unless it is empty. The text need not be UTF-8.
func (m Message) Text(field protowire.Number, value string) Message {
	if value == "" {
		return m
	}
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// Int appends a number unless it is zero.
func (m Message) Int(field protowire.Number, value int64) Message {
	if value == 0 {
		return m
	}
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// A Field is one decoded field. Bytes shares the message's memory.
type Field struct {
	Number protowire.Number
	Bytes  []byte
	Int    int64
}

// Each calls visit with every field in turn, until it or the message gives an error.
func Each(message []byte, visit func(Field) error) error {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return protowire.ParseError(length)
		}
		_, _, tagLength := protowire.ConsumeTag(message)
		field, value := Field{Number: number}, message[tagLength:length:length]
		switch kind {
		case protowire.BytesType:
			field.Bytes, _ = protowire.ConsumeBytes(value)
		case protowire.VarintType:
			unsigned, _ := protowire.ConsumeVarint(value)
			field.Int = int64(unsigned)
		default:
		}
		if err := visit(field); err != nil {
			return err
		}
		message = message[length:]
	}
	return nil
}
