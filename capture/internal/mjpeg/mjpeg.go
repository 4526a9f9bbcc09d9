// Package mjpeg finds the JPEG pictures in a camera's stream, and decodes them.
package mjpeg

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"facegate/capture/internal/picture"
	"facegate/capture/internal/video"
)

// MaxBytes bounds one picture, and the bytes before it.
const MaxBytes = 32 << 20

// JPEG's markers, each of which follows a byte of 0xFF.
const (
	prefix       = 0xFF
	stuffing     = 0x00
	firstSegment = 0xC0
	firstRestart = 0xD0
	lastRestart  = 0xD7
	startOfImage = 0xD8
	endOfImage   = 0xD9
	startOfScan  = 0xDA
)

// Start is what every JPEG begins with.
var Start = []byte{prefix, startOfImage, prefix}

// A Frame is one complete JPEG.
type Frame struct {
	Data []byte
	// Time is on the camera's clock, if Timed.
	Time  time.Duration
	Timed bool
}

// A Reader goes by the pictures' own markers. Cameras misplace and misspell their multipart
// boundaries and lengths, and waiting for the next boundary would hold each frame back.
type Reader struct {
	from *bufio.Reader
	// data is the picture being read, or the bytes before it.
	data []byte
}

// NewReader reads a multipart body, or JPEGs that simply follow each other.
func NewReader(from io.Reader) *Reader { return &Reader{from: bufio.NewReaderSize(from, 64<<10)} }

// timestampHeader is what mjpg-streamer, µStreamer and the ESP32 send, in seconds.
var timestampHeader = regexp.MustCompile(`(?i)\nX-Timestamp: *(\d+\.\d+)\s`)

// Next returns a picture as soon as its last byte has arrived. One that is cut off is skipped.
func (r *Reader) Next() (frame Frame, err error) {
	r.data = r.data[:0]
	for marker := byte(0); marker != startOfImage; {
		if marker, err = r.nextMarker(); err != nil {
			return Frame{}, err
		}
	}
	const headerBytes = 512
	if match := timestampHeader.FindSubmatch(r.data[max(0, len(r.data)-headerBytes):]); match != nil {
		frame.Time, err = time.ParseDuration(string(match[1]) + "s")
		frame.Timed = err == nil
	}
	r.data = append(r.data[:0], prefix, startOfImage)
	for scanning := false; ; {
		marker, err := r.nextMarker()
		switch {
		case err != nil:
		case marker == endOfImage:
			frame.Data = slices.Clone(r.data)
			return frame, nil
		case marker == startOfImage:
			r.data = append(r.data[:0], prefix, startOfImage)
			scanning = false
		case marker == startOfScan:
			scanning = true
		case !scanning && marker >= firstSegment && (marker < firstRestart || marker > lastRestart):
			// A segment may hold any bytes, even a whole thumbnail.
			err = r.readSegment()
		}
		if err != nil {
			return Frame{}, err
		}
	}
}

// nextMarker reads up to and including a marker.
func (r *Reader) nextMarker() (byte, error) {
	for len(r.data) <= MaxBytes {
		chunk, err := r.from.ReadSlice(prefix)
		r.data = append(r.data, chunk...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return 0, err
		}
		next, err := r.from.Peek(1)
		if err != nil {
			return 0, err
		}
		if marker := next[0]; marker != stuffing && marker != prefix {
			r.data = append(r.data, marker)
			_, err = r.from.Discard(1)
			return marker, err
		}
	}
	return 0, fmt.Errorf("no whole JPEG in %d MB", MaxBytes>>20)
}

// nextPart is the end of a part's header and the start of its picture.
var nextPart = []byte("\r\n\r\n\xff\xd8")

// readSegment leaves a segment that runs into the next part unread, since its length is then damaged.
func (r *Reader) readSegment() error {
	segment, err := r.from.Peek(2)
	if err != nil {
		return err
	}
	for length := int(binary.BigEndian.Uint16(segment)); len(segment) < length; {
		segment, err = r.from.Peek(min(length, max(len(segment)+1, r.from.Buffered())))
		if err != nil || bytes.Contains(segment, nextPart) {
			return err
		}
	}
	r.data = append(r.data, segment...)
	_, err = r.from.Discard(len(segment))
	return err
}

// Decode decodes a still picture, and is false if it is damaged.
func Decode(data []byte, into *picture.Picture) bool {
	// OpenCV leaves the missing rows of a cut-off JPEG as they were in memory: an earlier frame.
	scan := bytes.LastIndex(data, []byte{prefix, startOfScan})
	if bytes.HasPrefix(data, Start) && !bytes.Contains(data[max(0, scan):], []byte{prefix, endOfImage}) {
		return false
	}
	into.Aspect = aspect(data)
	return video.DecodeImage(data, &into.Pixels)
}

// aspect reads a pixel's shape from the JFIF header: a ratio if that has no unit, otherwise two densities.
func aspect(data []byte) float64 {
	if len(data) < 18 || string(data[6:11]) != "JFIF\x00" {
		return 0
	}
	x, y := float64(binary.BigEndian.Uint16(data[14:])), float64(binary.BigEndian.Uint16(data[16:]))
	if unit := data[13]; unit == 0 {
		return x / y
	}
	return y / x
}
