package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gocv.io/x/gocv"

	"facegate/internal/testkit/check"
)

// ramps is a smooth picture that no turn or swap of channels leaves the same.
func ramps() *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, 64, 48))
	for y := range 48 {
		for x := range 64 {
			img.SetNRGBA(x, y, color.NRGBA{uint8(4 * x), uint8(5 * y), uint8(200 - x - y), 255})
		}
	}
	return img
}

func asPNG(img image.Image) []byte {
	var file bytes.Buffer
	return check.Value(&file, png.Encode(&file, img)).Bytes()
}

func encode(img gocv.Mat, extension string, params ...int) []byte {
	buffer := check.Value(gocv.IMEncodeWithParams(gocv.FileExt(extension), img,
		append(params, gocv.IMWriteJpegQuality, 95)))
	defer buffer.Close()
	return bytes.Clone(buffer.GetBytes())
}

func samples(t testing.TB) (gocv.Mat, map[string][]byte) {
	want := check.Closing(t, check.Value(gocv.ImageToMatRGB(ramps())))
	deep, translucent := image.NewNRGBA64(ramps().Rect), ramps()
	draw.Draw(deep, deep.Rect, ramps(), image.Point{}, draw.Src)
	translucent.Pix[3] = 0
	return want, map[string][]byte{
		"JPEG":             encode(want, ".jpg"),
		"progressive JPEG": encode(want, ".jpg", gocv.IMWriteJpegProgressive, 1),
		"PNG":              asPNG(ramps()),
		"PNG with alpha":   asPNG(translucent),
		"16-bit PNG":       asPNG(deep),
		"WebP":             encode(want, ".webp", gocv.IMWriteWebpQuality, 95),
		"lossless WebP":    encode(want, ".webp", gocv.IMWriteWebpQuality, 101),
		"BMP":              encode(want, ".bmp"),
		"PPM":              encode(want, ".ppm", gocv.IMWritePxmBinary, 1),
	}
}

func requireAlike(t *testing.T, name string, data []byte, want gocv.Mat, tolerance float64) {
	t.Helper()
	got, err := Decode(data)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	defer got.Close()
	if Bounds(got) != Bounds(want) || got.Type() != gocv.MatTypeCV8UC3 {
		t.Fatalf("%s: got %v of %v, want %v of BGR", name, Bounds(got), got.Type(), Bounds(want))
	}
	var sum float64
	wanted := want.ToBytes()
	for i, v := range got.ToBytes() {
		sum += math.Abs(float64(v) - float64(wanted[i]))
	}
	if mean := sum / float64(len(wanted)); mean > tolerance {
		t.Errorf("%s: differs by %.1f grey levels on average", name, mean)
	}
}

func TestEveryFormatGivesTheSamePicture(t *testing.T) {
	want, files := samples(t)
	for name, data := range files {
		requireAlike(t, name, data, want, 3)
	}
	jpeg := files["JPEG"]
	requireAlike(t, "a video after the end, as in a motion photo", append(jpeg, "....ftypmp42"...), want, 3)
}

// ramps-cmyk.jpg is ramps(), converted by ImageMagick.
func TestCMYK(t *testing.T) {
	want, _ := samples(t)
	requireAlike(t, "CMYK", check.Value(os.ReadFile("testdata/ramps-cmyk.jpg")), want, 3)
}

func TestPGM(t *testing.T) {
	for _, file := range []string{
		"P5\n2 1\n255\n\x00\xff",
		"P5 # made by hand\n# twice\n2\t1 255\n\x00\xff",
		"P2\r\n2 1\r\n255\r\n0 255\r\n",
		"P5\n2 1\n65535\n\x00\x00\xff\xff",
	} {
		path := filepath.Join(t.TempDir(), "face.pgm")
		grey, err := ReadGrey(check.Value(path, os.WriteFile(path, []byte(file), 0o600)))
		if err != nil || !slices.Equal(grey.Pix, []byte{0, 255}) {
			t.Errorf("%q: got %v, %v", file, grey, err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	_, files := samples(t)
	hugeJPEG, hugePNG, hugeBMP := slices.Clone(files["JPEG"]), slices.Clone(files["PNG"]), slices.Clone(files["BMP"])
	copy(hugeJPEG[bytes.Index(hugeJPEG, []byte("\xff\xc0"))+5:], "\x27\x10\x27\x10")
	copy(hugePNG[16:], "\x00\x00\x27\x10\x00\x00\x27\x10")
	binary.BigEndian.PutUint32(hugePNG[29:], crc32.ChecksumIEEE(hugePNG[12:29]))
	copy(hugeBMP[18:], "\x10\x27\x00\x00\xf0\xd8\xff\xff")
	const tooLarge = "10000x10000 pixels, more than the limit of 80 megapixels"
	for _, c := range []struct{ data, want string }{
		{"", "the file is empty"},
		{"hello", "not a JPEG, PNG"},
		{"\x00\x00\x00\x18ftypheic\x00\x00\x00\x00mif1heic", "HEIC"},
		{"GIF89a", "GIF pictures cannot be read"},
		{string(hugeJPEG), tooLarge},
		{string(hugePNG), tooLarge},
		{string(hugeBMP), tooLarge},
		{"P5 10000 10000 255\n", tooLarge},
		{"P5 2000000 1 255\n", "damaged or cut-off PGM"}, // OpenCV throws on this width
		{"P5 0 0 255\n", "damaged or cut-off PGM"},
	} {
		path := filepath.Join(t.TempDir(), "photo.jpg")
		_, err := Read(check.Value(path, os.WriteFile(path, []byte(c.data), 0o600)))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.20q: got %v, want the path and %q", c.data, err, c.want)
		}
	}
}

func TestHugeAndEndlessFilesAreNotRead(t *testing.T) {
	huge, pipe := filepath.Join(t.TempDir(), "huge.jpg"), filepath.Join(t.TempDir(), "pipe.jpg")
	file := check.Value(os.Create(huge))
	check.Value(0, file.Truncate(MaxBytes+1))
	check.Value(0, file.Close())
	check.Value(0, syscall.Mkfifo(pipe, 0o600))
	for path, want := range map[string]string{huge: "limit of 64 MiB", pipe: "not a regular file"} {
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCutOffFilesAreRefused(t *testing.T) {
	_, files := samples(t)
	for name, data := range files {
		for _, length := range []int{14, len(data) / 3, len(data) * 9 / 10} {
			if _, err := Decode(data[:length]); err == nil || !strings.Contains(err.Error(), "cut-off") {
				t.Errorf("%s cut to %d of %d bytes: got %v", name, length, len(data), err)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	_, files := samples(f)
	for _, data := range files {
		rng := rand.New(rand.NewPCG(uint64(len(data)), 1))
		for range 10 {
			damaged := slices.Clone(data)
			damaged[rng.IntN(min(len(data), 1<<(4+rng.IntN(7))))] = byte(rng.Uint32())
			f.Add(damaged)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		img, err := Decode(data)
		if err != nil {
			return
		}
		defer img.Close()
		requireAlike(t, "stored", check.Value(ForStorage(data, 0)), img, 0)
		if img.Empty() || img.Type() != gocv.MatTypeCV8UC3 || img.Total() > MaxPixels {
			t.Errorf("decoded to %v of %v", Bounds(img), img.Type())
		}
	})
}

func TestIsPicture(t *testing.T) {
	for name, want := range map[string]bool{
		"a/IMG_1.JPG": true, "b.Jpeg": true, "c.HEIC": true, "d.pgm": true,
		".DS_Store": false, "Thumbs.db": false, "a/._IMG_1.JPG": false, "jpg": false,
	} {
		if IsPicture(name) != want {
			t.Errorf("IsPicture(%q) is not %v", name, want)
		}
	}
}

func TestJPEGPartStaysInsideThePicture(t *testing.T) {
	img, _ := samples(t)
	before := img.ToBytes()
	got := check.Closing(t, check.Value(Decode(check.Value(JPEGPart(img, image.Rect(-10, -10, 40, 20), 10)))))
	if Bounds(got) != image.Rect(0, 0, 10, 5) || !bytes.Equal(img.ToBytes(), before) {
		t.Errorf("got %v, want 10x5 and the picture untouched", Bounds(got))
	}
	if _, err := JPEGPart(img, image.Rect(100, 100, 120, 120), 0); err == nil {
		t.Error("encoded a part outside the picture")
	}
}
