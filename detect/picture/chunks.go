package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"slices"

	"golang.org/x/image/webp"
)

var errCutOff = errors.New("its end is missing")

func sizeFrom(decodeConfig func(io.Reader) (image.Config, error), data []byte) (image.Point, error) {
	config, err := decodeConfig(bytes.NewReader(data))
	return image.Pt(config.Width, config.Height), err
}

var essentialPNG = []string{"IHDR", "PLTE", "tRNS", "gAMA", "cHRM", "sRGB", "iCCP", "cICP", "sBIT", "IDAT", "IEND"}

func parsePNG(data []byte) (h header, err error) {
	const signature, framing = 8, 12
	if h.size, err = sizeFrom(png.DecodeConfig, data); err != nil {
		return h, err
	}
	h.essential = [][]byte{data[:signature]}
	h.bytesPerPixel = 3
	h.compressedMetadata = true
	for rest := data[signature:]; len(rest) >= framing; {
		length := framing + int64(binary.BigEndian.Uint32(rest))
		if length > int64(len(rest)) {
			break
		}
		chunk, name := rest[:length], string(rest[4:8])
		rest = rest[length:]
		if slices.Contains(essentialPNG, name) {
			h.essential = append(h.essential, chunk)
		}
		switch {
		case len(h.essential) > maxParts:
			return h, errTooManyParts
		case name == "eXIf":
			h.orientation = exifOrientation(chunk[8:])
		case name == "IEND":
			return h, nil
		}
	}
	return h, errCutOff
}

func joinPNG(parts [][]byte, exif []byte) []byte {
	var chunk []byte
	if exif != nil {
		chunk = append(append(binary.BigEndian.AppendUint32(nil, uint32(len(exif))), "eXIf"...), exif...)
		chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	}
	return joinWith(parts, 2, chunk)
}

const riffHeader, chunkHeader = 12, 8

var essentialWebP = []string{"VP8X", "ICCP", "ALPH", "VP8 ", "VP8L"}

func parseWebP(data []byte) (h header, err error) {
	if h.size, err = sizeFrom(webp.DecodeConfig, data); err != nil {
		return h, err
	}
	end := chunkHeader + int64(binary.LittleEndian.Uint32(data[4:]))
	if end > int64(len(data)) || end < riffHeader {
		return h, errCutOff
	}
	h.essential = [][]byte{data[:riffHeader]}
	h.bytesPerPixel = 3
	for rest := data[riffHeader:end]; len(rest) >= chunkHeader; {
		length := chunkHeader + (int64(binary.LittleEndian.Uint32(rest[4:]))+1)&^1
		chunk, name := rest[:min(length, int64(len(rest)))], string(rest[:4])
		rest = rest[len(chunk):]
		if slices.Contains(essentialWebP, name) {
			h.essential = append(h.essential, chunk)
		}
		switch {
		case len(h.essential) > maxParts:
			return h, errTooManyParts
		case name == "ANIM":
			return h, errors.New("it is an animation")
		case name == "EXIF":
			h.orientation = exifOrientation(chunk[chunkHeader:])
		case name == "VP8L" || name == "ALPH":
			h.bytesPerPixel = 8 // a plane of ARGB, and the result
		}
	}
	return h, nil
}

func joinWebP(parts [][]byte, exif []byte) []byte {
	const flags, hasXMP, hasEXIF = riffHeader + chunkHeader, 0x04, 0x08
	file := bytes.Join(parts, nil)
	if exif != nil {
		file = append(binary.LittleEndian.AppendUint32(append(file, "EXIF"...), uint32(len(exif))), exif...)
	}
	if len(file) > flags && bytes.HasPrefix(file[riffHeader:], []byte("VP8X")) {
		file[flags] &^= hasXMP | hasEXIF
		if exif != nil {
			file[flags] |= hasEXIF
		}
	}
	binary.LittleEndian.PutUint32(file[4:], uint32(len(file)-chunkHeader))
	return file
}
