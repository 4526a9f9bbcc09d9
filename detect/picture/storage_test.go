package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"os"
	"slices"
	"strings"
	"testing"

	"gocv.io/x/gocv"

	"facegate/detect/picture/internal/heif"
	"facegate/internal/opencv"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

const place = "51.5007N 0.1246W"

// exifWithPlace is little-endian, with the orientation as its second entry.
func exifWithPlace(o int) []byte {
	return fmt.Appendf(nil, "II*\x00\x08\x00\x00\x00\x02\x00"+"\x0e\x01\x02\x00\x10\x00\x00\x00\x26\x00\x00\x00"+
		"\x12\x01\x03\x00\x01\x00\x00\x00%c\x00\x00\x00"+"\x00\x00\x00\x00%s", o, place)
}

func jpegSegment(marker byte, body string) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(2+len(body))), body...)
}

func pngChunk(name, body string) []byte {
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), name+body...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

func riffChunk(name, body string) []byte {
	chunk := append(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(body))), body...)
	return append(chunk, make([]byte, len(body)%2)...)
}

// tagged holds img in each format that has EXIF, with an orientation and with a place wherever one can be written.
func tagged(img gocv.Mat, o int) map[string][]byte {
	exif, xmp := string(exifWithPlace(o)), "http://ns.adobe.com/xap/1.0/\x00"+place
	files := map[string][]byte{}
	for name, progressive := range map[string]int{"JPEG": 0, "progressive JPEG": 1} {
		jpeg := encode(img, ".jpg", gocv.IMWriteJpegProgressive, progressive, gocv.IMWriteJpegRstInterval, 1)
		end := len(jpeg) - 2
		files[name] = slices.Concat(jpeg[:2], jpegSegment(0xe1, xmp), jpegSegment(0xe1, exifPrefix+exif),
			jpegSegment(0xed, "Photoshop 3.0\x00"+place), jpegSegment(0xe2, "MPF\x00"+place), jpeg[2:end],
			jpegSegment(0xfe, place), jpeg[end:], []byte("ftypmp42"+place))
	}
	png := encode(img, ".png")
	end := len(png) - 12
	files["PNG"] = slices.Concat(png[:33], pngChunk("iTXt", xmp), png[33:end],
		pngChunk("eXIf", exif), png[end:], []byte(place))
	extended := fmt.Sprintf("\x0c\x00\x00\x00%c\x00\x00%c\x00\x00", img.Cols()-1, img.Rows()-1)
	files["WebP"] = riffChunk("RIFF", "WEBP"+string(slices.Concat(riffChunk("VP8X", extended),
		encode(img, ".webp", gocv.IMWriteWebpQuality, 95)[12:], riffChunk("EXIF", exif), riffChunk("XMP ", xmp))))
	return files
}

func TestEveryOrientationIsAppliedAndOutlivesThePlace(t *testing.T) {
	stored, _ := samples(t)
	for o := 1; o <= 8; o++ {
		// OpenCV applies the tag of a plain JPEG, which gives an independent answer.
		plain := encode(stored, ".jpg")
		plain = slices.Concat(plain[:2], jpegSegment(0xe1, exifPrefix+string(exifWithPlace(o))), plain[2:])
		want := check.Closing(t, check.Value(opencv.Decode(plain, gocv.IMReadColor)))
		for name, data := range tagged(stored, o) {
			name = fmt.Sprint(name, ", orientation ", o)
			requireAlike(t, name, data, want, 3)
			clean := check.Value(ForStorage(data, 0))
			if bytes.Contains(clean, []byte(place)) || Extension(clean) != Extension(data) {
				t.Errorf("%s: stored as %s, or with its place", name, Extension(clean))
			}
			requireAlike(t, name+", stored", clean, check.Closing(t, check.Value(Decode(data))), 0)
			if !bytes.Equal(clean, check.Value(ForStorage(clean, 0))) {
				t.Errorf("%s changes when stored again", name)
			}
		}
	}
}

func TestStorageDropsCommentsAndTurnsWhenAsked(t *testing.T) {
	if got := check.Value(ForStorage([]byte("P5 # "+place+"\n2 1 255\n#\n"), 0)); string(got) != "P5\n2 1\n255\n#\n" {
		t.Errorf("got %q", got)
	}
	img, files := samples(t)
	gocv.Rotate(img, &img, gocv.Rotate90CounterClockwise)
	for name, data := range files {
		requireAlike(t, name, check.Value(ForStorage(data, 270)), img, 4)
	}
}

// ramps.heic is ramps(), coded by libheif.
func TestHEICIsReadAndStoredAsJPEG(t *testing.T) {
	data := check.Value(os.ReadFile("testdata/ramps.heic"))
	if _, err := heif.Size(data); errors.Is(err, heif.ErrUnavailable) {
		fixture.Missing(t, "libheif", err)
	}
	want, _ := samples(t)
	requireAlike(t, "HEIC", data, want, 4)
	stored := check.Value(ForStorage(data, 0))
	requireAlike(t, "stored", stored, want, 4)
	if Extension(stored) != ".jpg" {
		t.Errorf("stored as %s", Extension(stored))
	}
	for _, length := range []int{30, len(data) / 2, len(data) - 20} {
		if _, err := Decode(data[:length]); err == nil || !strings.Contains(err.Error(), "cut-off HEIC") {
			t.Errorf("cut to %d bytes: got %v", length, err)
		}
	}
}

func TestBombsAreRefusedBeforeDecoding(t *testing.T) {
	_, files := samples(t)
	claiming := func(side uint16) []byte {
		data := slices.Clone(files["progressive JPEG"])
		size := data[bytes.Index(data, []byte("\xff\xc2"))+5:]
		binary.BigEndian.PutUint16(size, side)
		binary.BigEndian.PutUint16(size[2:], side)
		return data
	}
	progressive := files["progressive JPEG"]
	lastScan := progressive[bytes.LastIndex(progressive, []byte("\xff\xda")) : len(progressive)-2]
	flat := check.Closing(t, gocv.Zeros(2500, 2500, gocv.MatTypeCV8U))
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"tiny JPEG":   {data: claiming(5000), want: "too few for a photo"},
		"padded JPEG": {data: append(claiming(8900), make([]byte, 1<<20)...), want: "limit of 55 megapixels"},
		"many scans": {
			data: slices.Concat(progressive[:len(progressive)-2], bytes.Repeat(lastScan, 500), []byte("\xff\xd9")),
			want: "more than 40 scans",
		},
		"flat PNG":  {data: asPNG(image.NewGray(Bounds(flat))), want: "too few for a photo"},
		"flat WebP": {data: encode(flat, ".webp", gocv.IMWriteWebpQuality, 101), want: "too few for a photo"},
		"bare PPM":  {data: []byte("P6 8000 8000 255\n"), want: "too few for a photo"},
	} {
		if _, _, err := parse(c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestCompressedPNGTextDoesNotReachTheDecoder(t *testing.T) {
	want, files := samples(t)
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	check.Value(writer.Write(make([]byte, 1<<20)))
	check.OK(t, writer.Close())
	png := files["PNG"]
	bomb := slices.Concat(png[:33], bytes.Repeat(pngChunk("zTXt", "k\x00\x00"+packed.String()), 100), png[33:])
	requireAlike(t, "PNG", bomb, want, 0)
	if _, h, _ := parse(bomb); !h.compressedMetadata || !bytes.Equal(bytes.Join(h.essential, nil), png) {
		t.Error("the text is kept")
	}
}
