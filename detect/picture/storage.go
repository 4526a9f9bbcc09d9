package picture

import (
	"bytes"
	"slices"

	"facegate/internal/opencv"
)

// ForStorage returns a picture file's contents without the metadata that could tell where it was taken: EXIF but for
// the orientation, XMP, IPTC, comments, and whatever follows the picture, such as a motion photo's video.
//
// The pixels are not coded again, unless the picture is HEIC or is to be turned clockwise by 90, 180 or 270 degrees.
// Then the result is an upright JPEG.
func ForStorage(data []byte, clockwise int) ([]byte, error) {
	const quality = 95
	kind, h, err := parse(data)
	if err != nil {
		return nil, err
	}
	if clockwise == 0 && kind.join != nil {
		return kind.join(h.essential, h.orientation.exif()), nil
	}
	img, err := Decode(data)
	if err != nil {
		return nil, err
	}
	defer img.Close()
	opencv.Rotate(img, &img, clockwise)
	return encodeJPEG(img, quality)
}

// joinPlain is for formats that have no EXIF.
func joinPlain(parts [][]byte, _ []byte) []byte { return bytes.Join(parts, nil) }

// joinWith joins parts, with an extra one before the one at an index.
func joinWith(parts [][]byte, index int, extra []byte) []byte {
	return bytes.Join(slices.Insert(parts, index, extra), nil)
}
