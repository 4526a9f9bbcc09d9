package models

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"facegate/internal/privatefile"
)

// A model file is a header and a body. The header's numbers are big-endian.
const (
	magic      = "facegate model\n\x00"
	version    = 1
	headerSize = len(magic) + 4 + 8 + 4 // version, length of the body, its CRC-32C

	// MaxSize bounds a model file, at about 30,000 people with five photos each.
	MaxSize = 1 << 30
)

// The ways in which a file can fail to be a usable model.
var (
	ErrNotModel = errors.New("not a facegate model")
	ErrDamaged  = errors.New("the model is damaged")
	ErrNewer    = errors.New("the model was written by a newer facegate")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Load reads a model file. Its templates may be stale: see Check.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	model, err := read(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// Decode reverses Encode.
func Decode(data []byte) (*Model, error) { return read(bytes.NewReader(data), int64(len(data))) }

// read checks the header first, so that a wrong file is refused without being read.
func read(file io.Reader, size int64) (*Model, error) {
	header, err := io.ReadAll(io.LimitReader(file, int64(headerSize)))
	if err != nil {
		return nil, err
	}
	checksum, err := parseHeader(header, size)
	if err != nil {
		return nil, err
	}
	var sum checksumWriter
	model, malformed := readBody(io.TeeReader(file, &sum))
	switch _, err := io.Copy(&sum, file); {
	case err != nil:
		return nil, err
	case sum.checksum != checksum:
		return nil, fmt.Errorf("%w: its checksum does not match; train it again", ErrDamaged)
	case malformed != nil:
		return nil, fmt.Errorf("%w: %w", ErrDamaged, malformed)
	}
	return model, nil
}

func parseHeader(header []byte, fileSize int64) (checksum uint32, err error) {
	if n := min(len(header), len(magic)); string(header[:n]) != magic[:n] {
		return 0, ErrNotModel
	}
	if len(header) < headerSize {
		return 0, fmt.Errorf("%w: it is cut off after %d bytes; train it again", ErrDamaged, len(header))
	}
	numbers := header[len(magic):]
	format := binary.BigEndian.Uint32(numbers)
	declared := binary.BigEndian.Uint64(numbers[4:])
	switch present := uint64(fileSize) - uint64(headerSize); {
	case format > version:
		return 0, fmt.Errorf("%w (format %d; this one reads up to %d): upgrade, or train it again",
			ErrNewer, format, version)
	case format == 0 || declared < present || declared > MaxSize:
		return 0, fmt.Errorf("%w: its header does not fit its size; train it again", ErrDamaged)
	case declared > present:
		return 0, fmt.Errorf("%w: it is cut off, %d bytes short; copy or train it again",
			ErrDamaged, declared-present)
	}
	return binary.BigEndian.Uint32(numbers[12:]), nil
}

// Save writes the model atomically, readable only by its owner.
func (m *Model) Save(path string) error {
	header, size := m.header()
	if size > MaxSize {
		return fmt.Errorf("the model would be %d MB, over the limit of %d MB", size>>20, MaxSize>>20)
	}
	return privatefile.Stream(path, func(w io.Writer) error {
		if _, err := w.Write(header); err != nil {
			return err
		}
		return m.writeBody(w)
	})
}

// Encode returns the content of the model's file.
func (m *Model) Encode() []byte {
	header, size := m.header()
	file := bytes.NewBuffer(append(make([]byte, 0, int64(headerSize)+size), header...))
	_ = m.writeBody(file) // a buffer cannot fail
	return file.Bytes()
}

// header measures the body in a pass of its own, so that saving never holds a second copy of it.
func (m *Model) header() (header []byte, bodySize int64) {
	var body checksumWriter
	_ = m.writeBody(&body)
	header = binary.BigEndian.AppendUint32([]byte(magic), version)
	header = binary.BigEndian.AppendUint64(header, uint64(body.size))
	return binary.BigEndian.AppendUint32(header, body.checksum), body.size
}

type checksumWriter struct {
	size     int64
	checksum uint32
}

func (w *checksumWriter) Write(data []byte) (int, error) {
	w.size += int64(len(data))
	w.checksum = crc32.Update(w.checksum, castagnoli, data)
	return len(data), nil
}
