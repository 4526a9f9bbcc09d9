package daemon

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"

	"facegate/internal/secret"
)

// NewLogger returns a logger that masks passwords. For the journal, which keeps the time itself,
// each line starts with its priority instead.
func NewLogger(to io.Writer, journal bool) *slog.Logger {
	to = secret.Writer(to)
	if journal {
		to = journalWriter{to}
	}
	return slog.New(slog.NewTextHandler(to, nil))
}

// syslogPriorities are those of sd-daemon(3).
var syslogPriorities = map[string]int{"DEBUG": 7, "INFO": 6, "WARN": 4, "ERROR": 3}

// A journalWriter takes the lines of a slog.TextHandler, which start with the time and the level.
type journalWriter struct{ to io.Writer }

func (w journalWriter) Write(line []byte) (int, error) {
	_, rest, _ := bytes.Cut(line, []byte(" level="))
	level, rest, _ := bytes.Cut(rest, []byte(" "))
	_, err := fmt.Fprintf(w.to, "<%d>%s", syslogPriorities[string(level)], rest)
	return len(line), err
}
