package capture

import (
	"errors"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// redCorner is two seconds of blue at 10 frames a second, with a red top left corner.
const redCorner = "color=0x1e1ec8:size=160x120:rate=10:duration=2,drawbox=w=32:h=32:color=0xc81e1e:t=fill"

func makeClip(t *testing.T, name string, options ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	fixture.FFmpeg(t, slices.Concat([]string{"-f", "lavfi", "-i", redCorner}, options, []string{path})...)
	return path
}

// times reads to the end, asking for frames at least gap apart.
func times(t *testing.T, path string, gap time.Duration) (milliseconds []int64) {
	t.Helper()
	source := watch(t, Config{Source: path})
	for notBefore := time.Duration(0); ; {
		frame, err := source.Next(t.Context(), notBefore)
		if errors.Is(err, io.EOF) {
			return milliseconds
		} else if err != nil {
			t.Fatal(err)
		}
		milliseconds = append(milliseconds, frame.At.Milliseconds())
		notBefore = frame.At + gap
	}
}

func TestFileKeepsItsOwnTime(t *testing.T) {
	var every []int64
	for i := range int64(20) {
		every = append(every, 100*i)
	}
	for _, name := range []string{"clip.mkv", "clip.mp4", "clip.avi", "clip.ts"} {
		if got := times(t, makeClip(t, name), 0); !slices.Equal(got, every) {
			t.Errorf("%s: frames at %v", name, got)
		}
	}
	if got := times(t, makeClip(t, "clip.mkv"), 450*time.Millisecond); !slices.Equal(got, []int64{0, 500, 1000, 1500}) {
		t.Errorf("skipping: frames at %v", got)
	}
	paused := makeClip(t, "clip.mkv", "-vf", `select=not(between(n\,2\,9))`, "-fps_mode", "vfr")
	if got := times(t, paused, 0); !slices.Equal(got, slices.Concat(every[:2], every[10:])) {
		t.Errorf("with a pause: frames at %v", got)
	}
}

func TestFileClockRises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clock := fileClock{step: 40}
		last := time.Duration(-1)
		for _, stamp := range rapid.SliceOf(rapid.Int64Range(-100, 1000)).Draw(t, "stamps") {
			at := clock.advance(time.Duration(stamp))
			if at <= last {
				t.Fatalf("%v after %v", at, last)
			}
			last = at
		}
	})
}

var rotatedCorners = map[int]image.Point{0: {4, 4}, 90: {115, 4}, 180: {155, 115}, 270: {4, 155}}

func checkRotated(t *testing.T, config Config, degrees int) {
	t.Helper()
	frame := next(t, watch(t, config), 0)
	if size := sizeOf(frame.Image); size != rotatedSize(image.Pt(160, 120), degrees) ||
		!shows(frame, rotatedCorners[degrees], red) {
		t.Errorf("the frame of %v is not turned by %d degrees", size, degrees)
	}
}

func TestRotate(t *testing.T) {
	clip := makeClip(t, "clip.mkv")
	for degrees := range rotatedCorners {
		checkRotated(t, Config{Source: clip, Rotate: degrees}, degrees)
	}
}

func TestPhoneVideoIsUpright(t *testing.T) {
	clip := makeClip(t, "clip.mp4")
	content, err := os.ReadFile(clip)
	check.OK(t, err)
	// The first two rows of the track's matrix, in 16.16 fixed point, as phones write them.
	const zero, one, minusOne = "\x00\x00\x00\x00", "\x00\x01\x00\x00", "\xff\xff\x00\x00"
	for degrees, matrix := range map[int]string{
		90:  zero + one + zero + minusOne + zero,
		180: minusOne + zero + zero + zero + minusOne,
		270: zero + minusOne + zero + one + zero,
	} {
		copy(content[strings.LastIndex(string(content), "tkhd")+44:], matrix)
		checkRotated(t, Config{Source: writeFile(t, "phone.mp4", string(content))}, degrees)
	}
}

func TestFileNameIsOnlyAName(t *testing.T) {
	clip := makeClip(t, "clip.mkv")
	t.Chdir(filepath.Dir(clip))
	const name = "concat:12:30 %d Zoë.MKV"
	check.OK(t, os.Rename(clip, name))
	checkRotated(t, Config{Source: name}, 0)
}

func TestRecordingIsNoCamera(t *testing.T) {
	clip := makeClip(t, "clip.mp4")
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(clip))))
	defer server.Close()
	_, err := Probe(t.Context(), Config{Source: server.URL + "/clip.mp4", Timeout: longTimeout})
	if err == nil || !strings.Contains(err.Error(), "a recording, not a camera") {
		t.Errorf("got %v", err)
	}
}

func TestBadFiles(t *testing.T) {
	whole, err := os.ReadFile(makeClip(t, "clip.mp4"))
	check.OK(t, err)
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent.mkv"):                     "no such file",
		t.TempDir():                                                  "not a video file",
		writeFile(t, "empty.mkv", ""):                                "is empty",
		writeFile(t, "text.mkv", "hello"):                            "not a video",
		writeFile(t, "cut.mp4", string(whole[:len(whole)/2])):        "is damaged",
		makeClip(t, "huge.avi", "-frames:v", "1", "-s", "4112x4096"): "over the limit",
	} {
		if _, err := Probe(t.Context(), Config{Source: path}); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func BenchmarkFile(b *testing.B) {
	clip := fixture.Data(b, "data", "clips", "person-a", "no.mkv")
	for name, gap := range map[string]time.Duration{"every frame": 0, "five a second": 200 * time.Millisecond} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				source, err := Open(b.Context(), Config{Source: clip}, nil)
				check.OK(b, err)
				for frame := (Frame{At: -gap}); err == nil; {
					frame, err = source.Next(b.Context(), frame.At+gap)
				}
				source.Close()
			}
		})
	}
}
