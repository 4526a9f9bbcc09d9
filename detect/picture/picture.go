// Package picture reads photos as people have them, and converts between OpenCV's pictures and Go's.
package picture

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gocv.io/x/gocv"

	"facegate/internal/opencv"
)

// A file past either limit is refused before it is decoded.
const (
	MaxBytes  = 64 << 20
	MaxPixels = 80_000_000
)

// Formats that cannot be read are listed too, so that their owners are told why.
var extensions = []string{
	".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".pgm", ".ppm",
	".heic", ".heif", ".avif", ".gif", ".tif", ".tiff",
}

// IsPicture reports whether a file's name is that of a photo. Hidden files, such as the "._" ones of macOS, are not.
func IsPicture(name string) bool {
	name = strings.ToLower(filepath.Base(name))
	return !strings.HasPrefix(name, ".") && slices.Contains(extensions, filepath.Ext(name))
}

// Read is Decode on a file. Its errors name the file.
func Read(path string) (gocv.Mat, error) { return read(path, gocv.IMReadColor) }

// Decode gives an upright, 8-bit BGR picture from a JPEG, PNG, WebP, BMP, PGM or PPM file's contents.
// The caller closes it. On an error there is nothing to close.
func Decode(data []byte) (gocv.Mat, error) { return decode(data, gocv.IMReadColor) }

// ReadGrey is Read for callers that need no colour.
func ReadGrey(path string) (*image.Gray, error) {
	// OpenCV's decoders differ in how they make grey, so a colour picture is converted as a frame would be.
	img, err := read(path, gocv.IMReadAnyColor)
	if err != nil {
		return nil, err
	}
	defer opencv.Free(&img)
	return Grey(img), nil
}

// ReadFile returns a picture file's contents, unless it is past MaxBytes. Its errors name the file.
func ReadFile(path string) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > MaxBytes:
		return nil, fmt.Errorf("%s: %w", path, errTooManyBytes)
	}
	return os.ReadFile(path)
}

var errTooManyBytes = fmt.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)

func read(path string, flags gocv.IMReadFlag) (gocv.Mat, error) {
	data, err := ReadFile(path)
	if err != nil {
		return gocv.Mat{}, err
	}
	img, err := decode(data, flags)
	if err != nil {
		return gocv.Mat{}, fmt.Errorf("%s: %w", path, err)
	}
	return img, nil
}

func decode(data []byte, flags gocv.IMReadFlag) (gocv.Mat, error) {
	if len(data) > MaxBytes {
		return gocv.Mat{}, errTooManyBytes
	}
	kind, err := formatOf(data)
	if err != nil {
		return gocv.Mat{}, err
	}
	size, err := kind.size(data)
	if err != nil {
		return gocv.Mat{}, kind.damaged(err)
	}
	if float64(size.X)*float64(size.Y) > MaxPixels {
		return gocv.Mat{}, fmt.Errorf("the picture has %dx%d pixels, more than the limit of %d megapixels",
			size.X, size.Y, MaxPixels/1_000_000)
	}
	img, err := opencv.Decode(data, flags)
	if err != nil {
		return gocv.Mat{}, kind.damaged(err)
	}
	return img, nil
}
