package capture

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"facegate/internal/secret"
)

// outputTail keeps the end of a child's output.
type outputTail struct {
	text []byte
	// stop ends the child.
	stop func(cause error)
}

// sizeChangeMessage is the only sign that a stream's frames have become larger. OpenCV 4.6
// then returns the last frame of the old size for ever, with whoever was in it.
var sizeChangeMessage = []byte("Slice parameters")

const (
	keptBytes = 8192
	keptLines = 3
	// outputReset in a child's output says that what came before explains no later failure.
	outputReset = "\f"
)

func (l *outputTail) Write(text []byte) (int, error) {
	l.text = append(l.text, text...)
	if bytes.Contains(l.text, sizeChangeMessage) {
		l.stop(errors.New("the stream changed its size"))
	}
	if excess := len(l.text) - keptBytes; excess > 0 {
		// Half a line could hold half a password, which masking would miss.
		_, rest, _ := strings.Cut(string(l.text[excess:]), "\n")
		l.text = append(l.text[:0], rest...)
	}
	return len(text), nil
}

// decoration is the times, addresses and source positions around the messages of FFmpeg,
// OpenCV, libcamera and GStreamer. With it, the same failure would never read the same twice.
var decoration = regexp.MustCompile(`^(\[[^\]]*\] *)+(global \S+( \(\d+\)|:\d+) \S+ )?|` +
	`^[\d:.]+ +\d+ +0x\w+ +ERROR +\S+ \S+ |0x[0-9a-f]{6,}`)

func (l *outputTail) String() string {
	var lines []string
	text := secret.Mask(string(l.text))
	for line := range strings.Lines(text[strings.LastIndex(text, outputReset)+1:]) {
		line = strings.TrimSpace(decoration.ReplaceAllString(line, ""))
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-keptLines):], "; ")
}
