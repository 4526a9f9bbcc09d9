// Package secret reads passwords from files and keeps them out of the log.
package secret

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSize = 4096

// Path resolves a relative path among the service's systemd credentials, if it has any.
func Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(os.Getenv("CREDENTIALS_DIRECTORY"), path)
}

// Read returns the one line of text in the file at Path(path), and hides it from then on.
func Read(path string) (string, error) {
	file, err := os.Open(Path(path))
	if err != nil {
		return "", err
	}
	defer file.Close()
	text := transform.NewReader(file, textunicode.BOMOverride(transform.Nop))
	content, err := io.ReadAll(io.LimitReader(text, maxSize+1))
	if err != nil {
		return "", err
	}
	lines := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\r' || r == '\n' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	switch {
	case len(content) > maxSize:
		return "", fmt.Errorf("%s is over %d bytes, too long for a secret", file.Name(), maxSize)
	case len(lines) == 0:
		return "", fmt.Errorf("%s is empty", file.Name())
	case len(lines) > 1:
		return "", fmt.Errorf("%s has several lines; it must hold the secret alone", file.Name())
	}
	value := lines[0]
	if !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
		return "", fmt.Errorf("%s is not plain UTF-8 text", file.Name())
	}
	// The space may be meant, so it stays; but it is invisible, and a refused login would not point to it.
	if value != strings.TrimSpace(value) {
		slog.Warn("the secret begins or ends with a space, which counts as part of it", "file", file.Name())
	}
	Hide(value)
	return value, nil
}
