package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"regexp"
	"strconv"

	"golang.org/x/image/webp"
)

// A format is a kind of file, known by its contents because file names can be wrong.
type format struct {
	name      string
	extension string
	offset    int
	magics    []string
	size      func([]byte) (image.Point, error) // nil: known, but not read
}

var formats = []format{
	{name: "JPEG", extension: ".jpg", magics: []string{"\xff\xd8\xff"}, size: jpegSize},
	{name: "PNG", extension: ".png", magics: []string{"\x89PNG"}, size: configSize(png.DecodeConfig)},
	{name: "WebP", extension: ".webp", offset: 8, magics: []string{"WEBP"}, size: configSize(webp.DecodeConfig)},
	{name: "BMP", extension: ".bmp", magics: []string{"BM"}, size: bmpSize},
	{name: "PGM", extension: ".pgm", magics: []string{"P2", "P5"}, size: netpbmSize},
	{name: "PPM", extension: ".ppm", magics: []string{"P3", "P6"}, size: netpbmSize},
	{name: "HEIC", offset: 4, magics: []string{"ftyphei", "ftyphev", "ftypmif1", "ftypmsf1"}},
	{name: "AVIF", offset: 4, magics: []string{"ftypavi"}},
	{name: "GIF", magics: []string{"GIF8"}},
	{name: "TIFF", magics: []string{"II*\x00", "MM\x00*"}},
}

// Extension is the usual file name extension for a picture's contents, such as ".jpg", or "" if it cannot be read.
func Extension(data []byte) string {
	kind, _ := formatOf(data)
	return kind.extension
}

func formatOf(data []byte) (format, error) {
	if len(data) == 0 {
		return format{}, errors.New("the file is empty")
	}
	for _, kind := range formats {
		for _, magic := range kind.magics {
			if bytes.HasPrefix(data[min(kind.offset, len(data)):], []byte(magic)) {
				return kind, kind.refusal()
			}
		}
	}
	return format{}, errors.New("not a JPEG, PNG, WebP, BMP, PGM or PPM picture")
}

func (f format) refusal() error {
	switch {
	case f.size != nil:
		return nil
	case f.name == "HEIC":
		return errors.New("HEIC pictures cannot be read: export it as JPEG " +
			"(an iPhone takes JPEG after Settings > Camera > Formats > Most Compatible)")
	}
	return fmt.Errorf("%s pictures cannot be read: export it as JPEG", f.name)
}

func (f format) damaged(cause error) error {
	return fmt.Errorf("damaged or cut-off %s picture: %w", f.name, cause)
}

var errNoHeader = errors.New("its header is incomplete")

func configSize(decodeConfig func(io.Reader) (image.Config, error)) func([]byte) (image.Point, error) {
	return func(data []byte) (image.Point, error) {
		config, err := decodeConfig(bytes.NewReader(data))
		return image.Pt(config.Width, config.Height), err
	}
}

// jpegSize also checks that the pixels are all there, as OpenCV fills in what is missing silently.
func jpegSize(data []byte) (image.Point, error) {
	const huffmanTable, arithmeticTable, startOfScan = 0xc4, 0xcc, 0xda
	var size image.Point
	for rest := data[2:]; len(rest) >= 9; {
		marker := rest[1]
		switch {
		case rest[0] != 0xff || marker == 0xff || marker == 0: // padding, which decoders skip
			rest = rest[1:]
			continue
		case marker == 0x01 || marker >= 0xd0 && marker <= 0xd9: // markers with no length
			rest = rest[2:]
			continue
		case marker == startOfScan:
			if !bytes.Contains(rest, []byte("\xff\xd9")) {
				return size, errors.New("its end is missing")
			}
			return size, nil
		case marker>>4 == 0xc && marker != huffmanTable && marker != arithmeticTable && size == image.Point{}:
			size = image.Pt(int(binary.BigEndian.Uint16(rest[7:])), int(binary.BigEndian.Uint16(rest[5:])))
		}
		rest = rest[min(2+int(binary.BigEndian.Uint16(rest[2:])), len(rest)):]
	}
	return size, errNoHeader
}

// bmpSize stands in for x/image/bmp, which refuses the compressed and 16-bit kinds that OpenCV reads.
func bmpSize(data []byte) (image.Point, error) {
	const os2HeaderSize = 12
	if len(data) < 26 {
		return image.Point{}, errNoHeader
	}
	order := binary.LittleEndian
	if order.Uint32(data[14:]) == os2HeaderSize {
		return image.Pt(int(order.Uint16(data[18:])), int(order.Uint16(data[20:]))), nil
	}
	height := int(int32(order.Uint32(data[22:]))) // negative when the top row comes first
	return image.Pt(int(order.Uint32(data[18:])), max(height, -height)), nil
}

var netpbmHeader = regexp.MustCompile(`^P\d(?:\s|#[^\r\n]*[\r\n])+(\d+)(?:\s|#[^\r\n]*[\r\n])+(\d+)\s`)

func netpbmSize(data []byte) (image.Point, error) {
	fields := netpbmHeader.FindSubmatch(data[:min(len(data), 4096)])
	if fields == nil {
		return image.Point{}, errNoHeader
	}
	width, errWidth := strconv.Atoi(string(fields[1]))
	height, errHeight := strconv.Atoi(string(fields[2]))
	return image.Pt(width, height), errors.Join(errWidth, errHeight)
}
