package gallery

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxNameLength = 100 // characters
	maxStemBytes  = 200 // file systems allow 255 for the whole name
)

// CleanName returns a display name trimmed, composed and with plain spaces, or says why it cannot be one.
func CleanName(name string) (string, error) {
	name = norm.NFC.String(strings.ReplaceAll(strings.TrimSpace(name), "\u00a0", " "))
	switch {
	case name == "":
		return "", errors.New("the name is empty")
	case utf8.RuneCountInString(name) > maxNameLength:
		return "", fmt.Errorf("the name is longer than %d characters", maxNameLength)
	case strings.ContainsRune(name, utf8.RuneError) || strings.ContainsFunc(name, unicode.IsControl):
		return "", fmt.Errorf("the name %q holds a control character or is not UTF-8", name)
	}
	return name, nil
}

// nameOf is the display name that a folder stands for. macOS stores accents decomposed.
func nameOf(folder string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return utf8.RuneError
		}
		return r
	}, folder))
}

// safeStem turns any text into one visible path element that Windows and macOS can hold too.
func safeStem(text string) string {
	stem := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == utf8.RuneError || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, text)
	stem = strings.ToValidUTF8(stem[:min(len(stem), maxStemBytes)], "")
	stem = strings.Trim(stem, ". ")
	if stem == "" || IsClutter(stem) || strings.HasSuffix(stem, ".yaml") {
		return stem + "_"
	}
	return stem
}

// freeName returns stem+extension, numbered if dir already holds that name.
func freeName(dir, stem, extension string) (string, error) {
	name := stem + extension
	for n := 2; ; n++ {
		if _, err := os.Lstat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			return name, nil
		} else if err != nil {
			return "", err
		}
		name = fmt.Sprintf("%s (%d)%s", stem, n, extension)
	}
}
