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

// A file past any of these limits is refused before it is decoded.
const (
	MaxBytes  = 64 << 20
	MaxPixels = 80_000_000
	maxMemory = 330e6 // bytes, to decode; it admits a 50 MP phone photo as progressive JPEG or HEIC
	// A phone's photo has 2 to 10 pixels for each byte, and a flat JPEG up to 340.
	maxPixelsPerByte = 500
	alwaysPlausible  = 4e6 // pixels
)

// Formats that cannot be read are listed too, so that their owners are told why.
var extensions = []string{
	".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".pgm", ".ppm", ".heic", ".heif", ".hif",
	".avif", ".gif", ".tif", ".tiff",
}

// IsPicture reports whether a file's name is that of a photo. Hidden files, such as the "._" ones of macOS, are not.
func IsPicture(name string) bool {
	name = strings.ToLower(filepath.Base(name))
	return !strings.HasPrefix(name, ".") && slices.Contains(extensions, filepath.Ext(name))
}

// Read is Decode on a file. Its errors name the file.
func Read(path string) (gocv.Mat, error) { return read(path, gocv.IMReadColor) }

// Decode gives an upright, 8-bit BGR picture from a JPEG, PNG, WebP, HEIC, BMP, PGM or PPM file's contents.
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

func decode(data []byte, flags gocv.IMReadFlag) (img gocv.Mat, err error) {
	kind, h, err := parse(data)
	if err != nil {
		return gocv.Mat{}, err
	}
	if h.compressedMetadata {
		data = kind.join(h.essential, nil)
	}
	if kind.name == "HEIC" {
		img, err = decodeHEIC(data, h.size)
	} else {
		// OpenCV finds the orientation in some formats only, and which depends on its version.
		img, err = opencv.Decode(data, flags|gocv.IMReadIgnoreOrientation)
	}
	if err != nil {
		return gocv.Mat{}, kind.failure(err)
	}
	h.orientation.apply(&img)
	return img, nil
}

// parse reads a file's header, and refuses what would be too costly to decode.
func parse(data []byte) (format, header, error) {
	if len(data) > MaxBytes {
		return format{}, header{}, errTooManyBytes
	}
	kind, err := formatOf(data)
	if err != nil {
		return kind, header{}, err
	}
	h, err := kind.parse(data)
	if err != nil {
		return kind, h, kind.failure(err)
	}
	pixels := float64(h.size.X) * float64(h.size.Y)
	switch limit := min(MaxPixels, maxMemory/h.bytesPerPixel); {
	case pixels > limit:
		err = fmt.Errorf("the picture has %dx%d pixels, more than the limit of %d megapixels for this kind of %s: "+
			"save it smaller", h.size.X, h.size.Y, int(limit/1e6), kind.name)
	case pixels > alwaysPlausible && pixels > maxPixelsPerByte*float64(len(data)):
		err = fmt.Errorf("the file claims %dx%d pixels in only %d bytes, too few for a photo",
			h.size.X, h.size.Y, len(data))
	}
	return kind, h, err
}
