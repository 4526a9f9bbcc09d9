package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"gocv.io/x/gocv"

	"facegate/internal/opencv"
)

// An orientation is the value of the EXIF tag, from 1 to 8, or zero where there is none.
type orientation uint16

const exifPrefix = "Exif\x00\x00"

// exifOrientation reads the tag from EXIF data, which may be damaged.
func exifOrientation(exif []byte) orientation {
	const tag, entrySize = 0x0112, 12
	exif = bytes.TrimPrefix(exif, []byte(exifPrefix))
	if len(exif) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	start := int64(order.Uint32(exif[4:]))
	if start+2 > int64(len(exif)) {
		return 0
	}
	entries := exif[start+2:]
	for left := order.Uint16(exif[start:]); left > 0 && len(entries) >= entrySize; left-- {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == tag && value <= 8 {
			return orientation(value)
		}
		entries = entries[entrySize:]
	}
	return 0
}

// exif is EXIF data with this tag alone, or nil if the picture is stored upright.
func (o orientation) exif() []byte {
	if o <= 1 {
		return nil
	}
	return fmt.Appendf(nil, "MM\x00*\x00\x00\x00\x08\x00\x01"+
		"\x01\x12\x00\x03\x00\x00\x00\x01\x00%c\x00\x00\x00\x00\x00\x00", o)
}

// apply turns a stored picture upright.
func (o orientation) apply(img *gocv.Mat) {
	const aboutVerticalAxis = 1
	if o == 2 || o == 4 || o == 5 || o == 7 {
		gocv.Flip(*img, img, aboutVerticalAxis)
	}
	opencv.Rotate(*img, img, [...]int{3: 180, 4: 180, 5: 270, 6: 90, 7: 90, 8: 270}[o])
}
