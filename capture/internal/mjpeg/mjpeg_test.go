package mjpeg

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func TestAnyFramingGivesTheSamePictures(t *testing.T) {
	plain := fixture.PlainFrame(t, 32, 32, color.White)
	size := len(plain) + 2
	withThumbnail := slices.Concat(plain[:2], []byte{prefix, 0xE1, byte(size >> 8), byte(size)}, plain, plain[2:])
	separators := []string{
		"", "\r\n", "\x00\x00\x00", "\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n",
		"--other\nContent-Length: 3\n\n", "Content-Type: image/jpeg\r\n\r\n", string(plain[:len(plain)-5]),
	}
	rapid.Check(t, func(t *rapid.T) {
		var body bytes.Buffer
		pictures := rapid.SliceOf(rapid.SampledFrom([][]byte{plain, withThumbnail})).Draw(t, "pictures")
		for _, picture := range pictures {
			body.WriteString(rapid.SampledFrom(separators).Draw(t, "separator"))
			body.Write(picture)
		}
		reader := NewReader(iotest.OneByteReader(&body))
		for i, want := range pictures {
			if got := check.Value(reader.Next()); !bytes.Equal(got.Data, want) || got.Timed {
				t.Fatalf("picture %d differs", i)
			}
		}
		if _, err := reader.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
	})
}

func TestPictureIsNotHeldForTheNextBoundary(t *testing.T) {
	part := fmt.Sprintf("--a\r\nx-timestamp: 12.250000\r\n\r\n%s", fixture.PlainFrame(t, 32, 32, color.White))
	frame, err := NewReader(io.MultiReader(strings.NewReader(part), iotest.ErrReader(iotest.ErrTimeout))).Next()
	if err != nil || !frame.Timed || frame.Time != 12250*time.Millisecond {
		t.Errorf("got %v, %v", frame.Time, err)
	}
}

func TestEndlessPictureIsRefused(t *testing.T) {
	_, err := NewReader(bytes.NewReader(append([]byte{prefix, startOfImage}, make([]byte, 2*MaxBytes)...))).Next()
	if err == nil || !strings.Contains(err.Error(), "32 MB") {
		t.Errorf("got %v", err)
	}
}
