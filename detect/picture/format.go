package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"regexp"
	"strconv"

	"gocv.io/x/gocv"

	"facegate/detect/picture/internal/heif"
)

// A format is a kind of file, known by its contents because file names can be wrong.
type format struct {
	name      string
	extension string
	offset    int
	magics    []string
	// parse is nil for a format that is known but not read.
	parse func([]byte) (header, error)
	// join makes a file of a header's essential parts and EXIF data, which may be nil.
	// It is nil for a format that is not stored.
	join func(parts [][]byte, exif []byte) []byte
}

// A header is what is known of a file before its pixels are decoded.
type header struct {
	size          image.Point
	orientation   orientation
	bytesPerPixel float64  // of memory, while it is decoded
	essential     [][]byte // the parts of the file that define its pixels
	// compressedMetadata is set where the decoder would unpack the other parts, to any size.
	compressedMetadata bool
}

var formats = []format{
	{name: "JPEG", extension: ".jpg", magics: []string{"\xff\xd8\xff"}, parse: parseJPEG, join: joinJPEG},
	{name: "PNG", extension: ".png", magics: []string{"\x89PNG"}, parse: parsePNG, join: joinPNG},
	{name: "WebP", extension: ".webp", offset: 8, magics: []string{"WEBP"}, parse: parseWebP, join: joinWebP},
	{name: "BMP", extension: ".bmp", magics: []string{"BM"}, parse: parseBMP, join: joinPlain},
	{name: "PGM", extension: ".pgm", magics: []string{"P2", "P5"}, parse: parseNetpbm, join: joinPlain},
	{name: "PPM", extension: ".ppm", magics: []string{"P3", "P6"}, parse: parseNetpbm, join: joinPlain},
	{
		name: "HEIC", extension: ".heic", offset: 4, magics: []string{"ftyphei", "ftyphev", "ftypmif1", "ftypmsf1"},
		parse: parseHEIC,
	},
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
			switch {
			case !bytes.HasPrefix(data[min(kind.offset, len(data)):], []byte(magic)):
			case kind.parse == nil:
				return kind, fmt.Errorf("%s pictures cannot be read: export it as JPEG", kind.name)
			default:
				return kind, nil
			}
		}
	}
	return format{}, errors.New("not a JPEG, PNG, WebP, HEIC, BMP, PGM or PPM picture")
}

// failure explains an error of parsing or decoding.
func (f format) failure(cause error) error {
	if errors.Is(cause, heif.ErrUnavailable) {
		return fmt.Errorf("HEIC pictures cannot be read, as %w: export it as JPEG "+
			"(an iPhone takes JPEG after Settings > Camera > Formats > Most Compatible)", cause)
	}
	return fmt.Errorf("damaged or cut-off %s picture: %w", f.name, cause)
}

// maxParts bounds the list of a file's parts. The largest PNG has 8,192 chunks of the usual size.
const maxParts = 1 << 17

var (
	errNoHeader     = errors.New("its header is incomplete")
	errTooManyParts = fmt.Errorf("it has more than %d parts", maxParts)
)

func parseHEIC(data []byte) (header, error) {
	size, err := heif.Size(data)
	return header{size: size, bytesPerPixel: 6.5}, err
}

func decodeHEIC(data []byte, size image.Point) (gocv.Mat, error) {
	img := gocv.NewMatWithSize(size.Y, size.X, gocv.MatTypeCV8UC3)
	pixels, err := img.DataPtrUint8()
	if err == nil {
		err = heif.Decode(data, size, pixels)
	}
	if err != nil {
		img.Close()
		return gocv.Mat{}, err
	}
	for i := 0; i < len(pixels); i += 3 {
		pixels[i], pixels[i+2] = pixels[i+2], pixels[i]
	}
	return img, nil
}

// parseBMP stands in for x/image/bmp, which refuses the compressed and 16-bit kinds that OpenCV reads.
func parseBMP(data []byte) (header, error) {
	const os2HeaderSize = 12
	if len(data) < 26 {
		return header{}, errNoHeader
	}
	order := binary.LittleEndian
	height := int(int32(order.Uint32(data[22:]))) // negative when the top row comes first
	size := image.Pt(int(order.Uint32(data[18:])), max(height, -height))
	if order.Uint32(data[14:]) == os2HeaderSize {
		size = image.Pt(int(order.Uint16(data[18:])), int(order.Uint16(data[20:])))
	}
	return header{size: size, bytesPerPixel: 3, essential: [][]byte{data}}, nil
}

const netpbmNumber = `(?:\s|#[^\r\n]*[\r\n])+(\d+)`

var netpbmHeader = regexp.MustCompile(`^(P\d)` + netpbmNumber + netpbmNumber + netpbmNumber + `\s`)

func parseNetpbm(data []byte) (header, error) {
	fields := netpbmHeader.FindSubmatch(data[:min(len(data), 4096)])
	if fields == nil {
		return header{}, errNoHeader
	}
	width, errWidth := strconv.Atoi(string(fields[2]))
	height, errHeight := strconv.Atoi(string(fields[3]))
	uncommented := fmt.Appendf(nil, "%s\n%d %d\n%s\n", fields[1], width, height, fields[4])
	h := header{
		size: image.Pt(width, height), bytesPerPixel: 3, essential: [][]byte{uncommented, data[len(fields[0]):]},
	}
	return h, errors.Join(errWidth, errHeight)
}
