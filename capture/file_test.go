package capture

import (
	"errors"
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"facegate/capture/internal/picture"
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
	for _, name := range []string{"clip.mkv", "clip.mp4", "clip.avi", "clip.ts", "clip.h264"} {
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
			at := clock.advance(time.Duration(stamp), stamp%7 != 0)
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
	if size := picture.Size(frame.Image); size != picture.RotatedSize(image.Pt(160, 120), degrees) ||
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

func TestDeclaredPixelShapeIsUndone(t *testing.T) {
	for name, want := range map[string]image.Point{
		"4:3.mkv": image.Pt(213, 120), "4:3.ts": image.Pt(213, 120), "1:2.mp4": image.Pt(160, 240),
		"9:1.mkv": image.Pt(160, 120),
	} {
		clip := makeClip(t, name, "-vf", "setsar="+strings.Replace(name[:3], ":", "/", 1))
		if got := picture.Size(next(t, watch(t, Config{Source: clip}), 0).Image); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	still := check.Value(os.ReadFile(makeClip(t, "still.jpg", "-vf", "setsar=4/3", "-frames:v", "1")))
	source := watch(t, Config{Source: fixture.StartCamera(t, 25, still).URL, Rotate: 90, Timeout: longTimeout})
	if got := picture.Size(next(t, source, 0).Image); got != image.Pt(120, 213) {
		t.Errorf("MJPEG: got %v", got)
	}
}

func TestColoursHoldAtAnyWidthAndRange(t *testing.T) {
	for _, options := range [][]string{
		{"-s", "166x120"},
		{"-pix_fmt", "yuvj420p"},
		{"-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709"},
	} {
		frame := next(t, watch(t, Config{Source: makeClip(t, "clip.mkv", options...)}), 0)
		if !shows(frame, corner, red) || !shows(frame, picture.Size(frame.Image).Sub(image.Pt(1, 1)), blue) {
			t.Errorf("%v: got %v", options, frame.Image.GetVecbAt(4, 4))
		}
	}
}

func TestSkippingChangesNoFrame(t *testing.T) {
	clip := filepath.Join(t.TempDir(), "clip.mkv")
	fixture.FFmpeg(t, "-f", "lavfi", "-i", "testsrc=size=160x120:rate=30:duration=2", "-pix_fmt", "yuv420p", clip)
	every, some := watch(t, Config{Source: clip}), watch(t, Config{Source: clip})
	for notBefore := time.Duration(0); notBefore < 1900*time.Millisecond; notBefore += 170 * time.Millisecond {
		want := next(t, every, 0)
		for want.At < notBefore {
			want = next(t, every, 0)
		}
		if got := next(t, some, notBefore); got.At != want.At ||
			!slices.Equal(got.Image.ToBytes(), want.Image.ToBytes()) {
			t.Fatalf("the frame at %v differs from that at %v", got.At, want.At)
		}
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
		if got := whyDown(t, path); !strings.Contains(got, want) || !strings.Contains(got, path) {
			t.Errorf("%s: got %s, want %q", path, got, want)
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
