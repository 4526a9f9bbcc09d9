package capture

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"facegate/internal/testkit/check"
)

func TestKindOf(t *testing.T) {
	for source, want := range map[string]kind{
		"0": device, "/dev/video2": device, "/dev/v4l/by-id/usb-cam-video-index0": device,
		"rtsp://door@camera/sub": stream, "HTTP://camera/a ! b": stream,
		"rpicam": rpicam, "rpicam-vid --camera 1": rpicam,
		"v4l2src ! jpegdec": pipeline, "rtspsrc location=rtsp://camera/ ! decodebin": pipeline,
		"clip.mkv": recording, "./0": recording, "rpicam.mp4": recording, "wow!.mp4": recording,
		writeFile(t, "a ! b.mkv", "x"): recording,
	} {
		if got := kindOf(source); got != want {
			t.Errorf("%s is of kind %d, want %d", source, got, want)
		}
	}
}

func TestValidateNamesTheKey(t *testing.T) {
	for want, config := range map[string]Config{
		"source: missing":                         {},
		"rotate: 45 is not":                       {Source: "0", Rotate: 45},
		"width: -1 is not":                        {Source: "0", Width: -1},
		"height: 5000 is not":                     {Source: "0", Height: 5000},
		"fps: 500 is not":                         {Source: "0", FPS: 500},
		"timeout: 5ns is under":                   {Source: "0", Timeout: 5 * time.Nanosecond},
		"source: file:// is not one of":           {Source: "file://host/clip.mkv"},
		"source: not a valid URL":                 {Source: "rtsp://door:s3cr3t#1@camera/"},
		"source: not a valid URL; a password":     {Source: "rtsp://door:12/s3cr3t@camera/"},
		"password_file: only a URL":               {Source: "0", PasswordFile: "p"},
		"password_file: source needs a user":      {Source: "rtsp://camera/", PasswordFile: "p"},
		"password_file: source has a password":    {Source: "rtsp://door:s3cr3t@camera/", PasswordFile: "p"},
		"password_file: missing":                  {Source: "http://camera/?pwd={password}"},
		"width: a ribbon camera needs a multiple": {Source: "rpicam", Width: 800},
		"height: a ribbon camera needs an even":   {Source: "rpicam", Height: 481},
		"source: facegate sets --codec itself":    {Source: "rpicam --codec=h264"},
	} {
		if err := config.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) ||
			strings.Contains(err.Error(), "s3cr3t") {
			t.Errorf("%+v: got %v, want %s", config, err, want)
		}
	}
}

func TestAnyPasswordSurvivesTheURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The frame keeps short values from being masked in other tests' messages.
		password := "<" + rapid.String().Draw(t, "password") + ">"
		for source, extract := range map[string]func(*url.URL) string{
			"rtsp://door@camera:554/sub": func(u *url.URL) string {
				value,
					_ := u.User.Password()
				return value
			},
			"rtsp://door:{password}@camera:554/sub": func(u *url.URL) string {
				value,
					_ := u.User.Password()
				return value
			},
			"http://camera:554/?pwd={password}&a=1": func(u *url.URL) string { return u.Query().Get("pwd") },
		} {
			address, err := urlWithPassword(source, password)
			check.OK(t, err)
			if parsed, err := url.Parse(address); err != nil || parsed.Host != "camera:554" ||
				extract(parsed) != password {
				t.Fatalf("%s became %s (%v)", source, address, err)
			}
		}
	})
}

func TestPipelineValuesStayOutOfMessages(t *testing.T) {
	for _, property := range []string{`user-pw=s3cr3t`, `pw = "s3cr3t ! \"x"`, `x='s3cr3t'`, `x=s3cr3t\ word`} {
		source := "rtspsrc " + property + " ! decodebin"
		value := strings.Trim(strings.TrimSpace(property[strings.Index(property, "=")+1:]), `"'`)
		cause := offline(source, fmt.Errorf("cannot set a property to %s", strings.ReplaceAll(value, `\`, ""))).Cause
		if got := Describe(source) + ": " + cause; got != "the pipeline from rtspsrc: cannot set a property to ***" {
			t.Errorf("%s: got %s", source, got)
		}
	}
}
