package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
)

// JPEG markers.
const (
	progressiveBit  = 0x02 // of a start-of-frame marker
	huffmanTable    = 0xc4
	arithmeticTable = 0xcc
	endOfImage      = 0xd9
	startOfScan     = 0xda
	app0            = 0xe0
	comment         = 0xfe
)

// maxScans bounds decoding time, as each scan is a pass over the whole picture. Encoders write at most about 20.
const maxScans = 40

// parseJPEG also checks that the pixels are all there, as OpenCV silently fills in what is missing.
func parseJPEG(data []byte) (header, error) {
	h := header{essential: [][]byte{data[:2]}, bytesPerPixel: 3}
	var frame []byte
	scans := 0
	for rest := data[nextMarker(data, 2):]; len(rest) >= 2; {
		marker := rest[1]
		if marker == endOfImage && scans > 0 {
			h.essential = append(h.essential, rest[:2])
			if scans > 1 || frame[1]&progressiveBit != 0 {
				h.bytesPerPixel += 2 * samplesPerPixel(frame) // libjpeg holds every coefficient
			}
			return h, nil
		}
		if len(rest) < 4 {
			break
		}
		length := min(2+max(2, int(binary.BigEndian.Uint16(rest[2:]))), len(rest))
		segment, next := rest[:length], nextMarker(rest, length)
		switch {
		case marker == startOfScan && frame == nil:
			return h, errNoHeader
		case marker == startOfScan && scans == maxScans:
			return h, fmt.Errorf("it has more than %d scans", maxScans)
		case marker == startOfScan:
			scans++
			segment = rest[:next]
		case marker>>4 == 0xc && marker != huffmanTable && marker != arithmeticTable && frame == nil && length > 10:
			frame = segment
			h.size = image.Pt(int(binary.BigEndian.Uint16(frame[7:])), int(binary.BigEndian.Uint16(frame[5:])))
		case marker == app0+1 && h.orientation == 0 && bytes.HasPrefix(segment[4:], []byte(exifPrefix)):
			h.orientation = exifOrientation(segment[4:])
		}
		if len(h.essential) == maxParts {
			return h, errTooManyParts
		}
		if affectsPixels(segment) {
			h.essential = append(h.essential, segment)
		}
		rest = rest[next:]
	}
	return h, errCutOff
}

// nextMarker is the offset of the first marker from start on, past coded data, restart markers and padding.
func nextMarker(data []byte, start int) int {
	for at := start; ; at++ {
		found := bytes.IndexByte(data[at:], 0xff)
		at += found
		if found < 0 || at+1 == len(data) {
			return len(data)
		}
		if marker := data[at+1]; marker > 0x01 && marker != 0xff && (marker < 0xd0 || marker > 0xd8) {
			return at
		}
	}
}

// affectsPixels is false of comments and of application segments, but for those that define the colours.
func affectsPixels(segment []byte) bool {
	named := func(name string) bool { return bytes.HasPrefix(segment[4:], []byte(name)) }
	switch marker := segment[1]; marker {
	case app0:
		return named("JFIF\x00")
	case app0 + 2:
		return named("ICC_PROFILE\x00")
	case app0 + 14:
		return named("Adobe")
	default:
		return marker>>4 != app0>>4 && marker != comment
	}
}

// samplesPerPixel is 1.5 for 4:2:0 and 3 for 4:4:4.
func samplesPerPixel(frame []byte) float64 {
	sum, across, down := 0, 1, 1
	for at := 11; at < len(frame); at += 3 {
		h, v := int(frame[at]>>4), int(frame[at]&0xf)
		sum += h * v
		across, down = max(across, h), max(down, v)
	}
	return float64(sum) / float64(across*down)
}

func joinJPEG(parts [][]byte, exif []byte) []byte {
	if exif == nil {
		return bytes.Join(parts, nil)
	}
	segment := binary.BigEndian.AppendUint16([]byte{0xff, app0 + 1}, uint16(2+len(exifPrefix)+len(exif)))
	segment = append(append(segment, exifPrefix...), exif...)
	if parts[1][1] == app0 { // JFIF comes first
		return joinWith(parts, 2, segment)
	}
	return joinWith(parts, 1, segment)
}
