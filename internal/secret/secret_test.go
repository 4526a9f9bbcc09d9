package secret

import (
	"bytes"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func readFrom(t *testing.T, content string) (string, error) {
	t.Setenv("CREDENTIALS_DIRECTORY", t.TempDir())
	if err := os.WriteFile(filepath.Join(os.Getenv("CREDENTIALS_DIRECTORY"), "broker"), []byte(content),
		0o600); err != nil {
		t.Fatal(err)
	}
	return Read("broker")
}

func TestReadAsEditorsSave(t *testing.T) {
	for _, content := range []string{
		"é #1 ", "é #1 \n", "é #1 \r\n\r\n", "\t\né #1 \r\n  \r\n",
		"\ufeffé #1 \r\n", "\xff\xfe\xe9\x00 \x00#\x001\x00 \x00\r\x00\n\x00",
	} {
		if got, err := readFrom(t, content); got != "é #1 " || err != nil {
			t.Errorf("%q: got %q, %v", content, got, err)
		}
	}
	if got := Mask("it is é #1 !"); got != "it is ***!" {
		t.Errorf("after reading: %s", got)
	}
}

func TestReadPointsOutASpaceAtEitherEnd(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	for content, want := range map[string]bool{"s3cr3t \n": true, " s3cr3t": true, "s3cr3t word\n \n": false} {
		log.Reset()
		_, err := readFrom(t, content)
		if err != nil || strings.Contains(log.String(), "a space") != want || strings.Contains(log.String(), "s3cr3t") {
			t.Errorf("%q: logged %q, %v", content, &log, err)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	for content, want := range map[string]string{
		"\n": "is empty", "door\ns3cr3t\n": "several lines", "s3cr3t\xe9": "not plain UTF-8",
		"s\x003\x00":                   "not plain UTF-8",
		strings.Repeat("s3cr3t", 1000): "too long",
	} {
		if _, err := readFrom(t, content); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%.20q: got %v, want %s", content, err, want)
		}
	}
}

func TestMaskFindsPasswordsItWasNotTold(t *testing.T) {
	for text, want := range map[string]string{
		"open rtsp://door:p@ss/w#rd@camera:554/sub failed": "open rtsp://door:***@camera:554/sub failed",
		"mqtt://me@example.org:pw@broker":                  "mqtt://me@example.org:***@broker",
		"http://camera/cgi?u=a&p=b&c d":                    "http://camera/cgi?*** d",
		`error="Get http://camera/cgi?loginpas=a" x=1`:     `error="Get http://camera/cgi?***" x=1`,
		"rtsp://camera/user=a_password=b_channel=1":        "rtsp://camera/user=***",
		"http://a:b=c?@camera/?d=e":                        "http://a:***@camera/?***",
		"mqtt://broker:1883 password_file=/etc/x a@b":      "mqtt://broker:1883 password_file=/etc/x a@b",
		"rtsp://door@camera:554/sub":                       "rtsp://door@camera:554/sub",
	} {
		if got := Mask(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLogNeverShowsAHiddenValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := "start" + rapid.String().Draw(t, "middle") + "finish"
		Hide(value)
		var log bytes.Buffer
		slog.New(slog.NewTextHandler(Writer(&log), nil)).Info(value, "query", url.QueryEscape(value), "login",
			url.UserPassword("door", value))
		if text := log.String(); strings.Contains(text, "start") || strings.Contains(text, "finish") ||
			!strings.Contains(text, "door") {
			t.Fatal(text)
		}
	})
}
