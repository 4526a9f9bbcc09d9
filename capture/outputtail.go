package capture

import (
	"regexp"
	"slices"
	"strings"

	"facegate/internal/secret"
)

// outputTail keeps the end of a child's output.
type outputTail struct{ text []byte }

const (
	keptBytes = 8192
	keptLines = 4
	// outputReset in a child's output says that what came before explains no later failure.
	outputReset = "\f"
)

func (o *outputTail) Write(text []byte) (int, error) {
	o.text = append(o.text, text...)
	if excess := len(o.text) - keptBytes; excess > 0 {
		// Half a line could hold half a password, which masking would miss.
		_, rest, _ := strings.Cut(string(o.text[excess:]), "\n")
		o.text = append(o.text[:0], rest...)
	}
	return len(text), nil
}

// decoration is the times, addresses and source positions around the messages of
// OpenCV, libcamera and GStreamer. With it, the same failure would never read the same twice.
var decoration = regexp.MustCompile(`^(\[[^\]]*\] *)+(global \S+( \(\d+\)|:\d+) \S+ )?|` +
	`^[\d:.]+ +\d+ +0x\w+ +ERROR +\S+ \S+ |0x[0-9a-f]{6,}`)

// progress is what rpicam-vid prints when all is well: its choice of mode, and a line for each frame.
var progress = regexp.MustCompile(`^(#\d+ \(|Mode selection|Stream configuration adjusted|INFO )| - Score: `)

func (o *outputTail) String() string {
	var lines []string
	text := secret.Mask(string(o.text))
	for line := range strings.Lines(text[strings.LastIndex(text, outputReset)+1:]) {
		line = strings.TrimSpace(decoration.ReplaceAllString(line, ""))
		if line != "" && !progress.MatchString(line) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-keptLines):], "; ")
}
