package capture

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"facegate/internal/secret"
)

type kind int

const (
	recording kind = iota
	device
	stream
	rpicam
	pipeline
)

const passwordPlaceholder = "{password}"

var (
	deviceNumber  = regexp.MustCompile(`^[0-9]+$`)
	urlScheme     = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	rpicamCommand = regexp.MustCompile(`^rpicam(-vid)?(\s|$)`)
	pipelineLink  = regexp.MustCompile(`\s!\s`)
	mistypedURL   = regexp.MustCompile(`(?i)[@=?]|^\W*(rtsps?|https?)\b[:;/]|^[\w.-]+:\d+/|^\d+(\.\d+){3}/`)
	schemes       = []string{"rtsp", "rtsps", "http", "https"}
)

// IsFile reports whether the source names a recording, not a camera.
func IsFile(source string) bool { return kindOf(source) == recording }

func kindOf(source string) kind {
	switch {
	case deviceNumber.MatchString(source):
		return device
	case urlScheme.MatchString(source):
		return stream
	case rpicamCommand.MatchString(source):
		return rpicam
	case isRegularFile(source):
		return recording
	case strings.HasPrefix(source, "/dev/"):
		return device
	case pipelineLink.MatchString(source):
		return pipeline
	}
	return recording
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (c Config) validateAddress() error {
	kind := kindOf(c.Source)
	placeholder := strings.Contains(c.Source, passwordPlaceholder)
	// The message for a missing file would quote the password.
	if _, err := os.Stat(c.Source); err != nil && kind == recording && mistypedURL.MatchString(c.Source) {
		return errors.New("source: no such file; a camera's address starts with rtsp:// or http://")
	}
	if kind != stream && kind != pipeline {
		if c.PasswordFile != "" {
			return errors.New("password_file: only a URL or a GStreamer pipeline takes a password")
		}
		return nil
	}
	if placeholder && c.PasswordFile == "" {
		return errors.New("password_file: missing, though source has " + passwordPlaceholder)
	}
	var user *url.Userinfo
	if kind == stream {
		parsed, err := parseURL(strings.ReplaceAll(c.Source, passwordPlaceholder, "x"))
		if err != nil {
			return err
		}
		user = parsed.User
	}
	if c.PasswordFile == "" || placeholder {
		return nil
	}
	if user.Username() == "" {
		return errors.New("password_file: source needs a user name, as in rtsp://user@host/path, or {password}")
	}
	if _, inline := user.Password(); inline {
		return errors.New("password_file: source has a password too; keep one")
	}
	return nil
}

// parseURL words its own errors, because those of net/url quote the password.
func parseURL(source string) (*url.URL, error) {
	parsed, err := url.Parse(source)
	switch {
	// With a / or ? in a password that starts with digits, the user's name would be taken for the host.
	case err != nil || parsed.Hostname() == "" || parsed.Fragment != "",
		parsed.User == nil && parsed.Port() != "" && strings.Contains(source, "@"):
		return nil, errors.New("source: not a valid URL; a password with characters such as # / ? % or a space " +
			"belongs in password_file, and an @ after the host is written %40")
	case !slices.Contains(schemes, parsed.Scheme):
		return nil, fmt.Errorf("source: %s:// is not one of %s", parsed.Scheme, strings.Join(schemes, ", "))
	}
	return parsed, nil
}

// address returns what the reader is to open, password included.
func (c Config) address() (string, error) {
	var password string
	if c.PasswordFile != "" {
		var err error
		if password, err = secret.Read(c.PasswordFile); err != nil {
			return "", fmt.Errorf("password_file: %w", err)
		}
	}
	switch kindOf(c.Source) {
	case stream:
		return urlWithPassword(c.Source, password)
	case pipeline:
		return completePipeline(c.Source, password), nil
	}
	if deviceNumber.MatchString(c.Source) {
		return "/dev/video" + c.Source, nil
	}
	return c.Source, nil
}

func urlWithPassword(source, password string) (string, error) {
	// %20 is a space in every part of a URL; + is one only in the query.
	escaped := strings.ReplaceAll(url.QueryEscape(password), "+", "%20")
	secret.Hide(escaped)
	parsed, err := parseURL(strings.ReplaceAll(source, passwordPlaceholder, escaped))
	if err != nil {
		return "", err
	}
	if password != "" && !strings.Contains(source, passwordPlaceholder) {
		parsed.User = url.UserPassword(parsed.User.Username(), password)
	}
	return parsed.String(), nil
}

var pipelineEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func completePipeline(source, password string) string {
	if !strings.Contains(source, "appsink") {
		source += " ! videoconvert ! video/x-raw,format=BGR ! appsink drop=true max-buffers=1 sync=false"
	}
	quoted := `"` + pipelineEscapes.Replace(password) + `"`
	return strings.NewReplacer(`"`+passwordPlaceholder+`"`, quoted, passwordPlaceholder, quoted).Replace(source)
}
