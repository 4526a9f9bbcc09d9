// Package ffmpeg binds the FFmpeg libraries, 5.1 to 7.1, that OpenCV reads video with. OpenCV's own wrapper
// holds frames back in decoder threads, misses a change of size, and hides the packets' times.
package ffmpeg

/*
#cgo pkg-config: libavformat libavcodec libavutil libswscale
#cgo CFLAGS: -Wno-deprecated-declarations
#include <libavformat/avformat.h>
#include <libavutil/display.h>

int facegate_interrupted(void *flag) { return __atomic_load_n((int32_t *)flag, __ATOMIC_RELAXED); }

static double counterclockwise(AVStream *stream) {
	const uint8_t *matrix = av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
	return matrix ? av_display_rotation_get((const int32_t *)matrix) : 0;
}
*/
import "C"

import (
	"context"
	"errors"
	"image"
	"io"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// FFmpeg's messages quote URLs, passwords included. Its error codes say enough.
func init() { C.av_log_set_level(C.AV_LOG_QUIET) }

// An Error is one of FFmpeg's own codes. Those of the system are returned as a syscall.Errno.
type Error int

// The codes that callers tell apart.
const (
	ErrUnauthorized Error = C.AVERROR_HTTP_UNAUTHORIZED
	ErrForbidden    Error = C.AVERROR_HTTP_FORBIDDEN
	ErrNotFound     Error = C.AVERROR_HTTP_NOT_FOUND
)

func (e Error) Error() string {
	var text [C.AV_ERROR_MAX_STRING_SIZE]C.char
	C.av_strerror(C.int(e), &text[0], C.size_t(len(text)))
	return C.GoString(&text[0])
}

func errorOf(code C.int) error {
	const lastErrno = 4095
	switch {
	case code >= 0:
		return nil
	case code == C.AVERROR_EOF:
		return io.EOF
	case code >= -lastErrno:
		return syscall.Errno(-code)
	}
	return Error(code)
}

// An Input splits a file or stream into the packets of one video track. It is not for concurrent use.
type Input struct {
	format *C.AVFormatContext
	// track is nil until Analyse or the first packet chooses it.
	track *C.AVStream
	// interrupt is in C memory, where FFmpeg polls it. Once detach returns, nothing else writes it.
	interrupt *atomic.Int32
	detach    func()
}

// Open opens one of FFmpeg's URLs, with options written "key;value|key;value", of which the last one counts.
// With no format named, it is told from the first 2 KB or more.
// When ctx ends, this call and later ones stop waiting for the network.
func Open(ctx context.Context, url, format, options string) (*Input, error) {
	input := &Input{format: C.avformat_alloc_context(), interrupt: (*atomic.Int32)(C.av_mallocz(4))}
	input.format.interrupt_callback.callback = (*[0]byte)(C.facegate_interrupted)
	input.format.interrupt_callback.opaque = unsafe.Pointer(input.interrupt)
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		input.interrupt.Store(1)
		close(interrupted)
	})
	input.detach = func() {
		if !stop() {
			<-interrupted
		}
	}

	var dictionary *C.AVDictionary
	defer C.av_dict_free(&dictionary)
	for option := range strings.SplitSeq(options, "|") {
		if key, value, ok := strings.Cut(option, ";"); ok {
			C.av_dict_set(&dictionary, text(key), text(value), 0)
		}
	}
	opened := input.format
	err := errorOf(C.avformat_open_input(&opened, text(url), C.av_find_input_format(text(format)), &dictionary))
	input.format = opened
	if err != nil {
		input.Close()
		return nil, err
	}
	return input, nil
}

// text returns a C string for the length of one call.
func text(value string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(value + "\x00"))) }

// Close releases the input, and ends an RTSP session.
func (i *Input) Close() {
	i.detach()
	i.interrupt.Store(0)
	format := i.format
	C.avformat_close_input(&format)
	C.av_free(unsafe.Pointer(i.interrupt))
}

func (i *Input) streams() []*C.AVStream { return unsafe.Slice(i.format.streams, i.format.nb_streams) }

func isVideo(stream *C.AVStream) bool {
	return stream.codecpar.codec_type == C.AVMEDIA_TYPE_VIDEO && stream.disposition&C.AV_DISPOSITION_ATTACHED_PIC == 0
}

// Analyse reads ahead to learn the size and rate of the first video track, which would delay a live stream.
func (i *Input) Analyse() error {
	if err := errorOf(C.avformat_find_stream_info(i.format, nil)); err != nil {
		return err
	}
	index := slices.IndexFunc(i.streams(), isVideo)
	if index < 0 {
		return errors.New("no video track")
	}
	i.track = i.streams()[index]
	return nil
}

// Size is that of the track's frames. Like FrameRate and Rotation, it needs Analyse.
func (i *Input) Size() image.Point {
	return image.Pt(int(i.track.codecpar.width), int(i.track.codecpar.height))
}

// FrameRate is 0 if it is unknown.
func (i *Input) FrameRate() float64 { return ratio(C.av_guess_frame_rate(i.format, i.track, nil)) }

// Rotation is how far the file asks its frames to be turned clockwise: 0, 90, 180 or 270 degrees.
func (i *Input) Rotation() int {
	return 90 * (int(math.Round(-float64(C.counterclockwise(i.track))/90)) & 3)
}

func ratio(r C.AVRational) float64 {
	if r.den == 0 {
		return 0
	}
	return float64(r.num) / float64(r.den)
}

func (i *Input) formatIs(names ...string) bool {
	name, _, _ := strings.Cut(C.GoString(i.format.iformat.name), ",")
	return slices.Contains(names, name)
}

// HasLength reports whether the header states how long the video is, which a live stream cannot know.
func (i *Input) HasLength() bool {
	// An AVI writer that cannot seek puts this in place of the count.
	const unknownCount = 1 << 30
	counted := func(s *C.AVStream) bool { return isVideo(s) && s.nb_frames > 0 && s.nb_frames < unknownCount }
	// A fragmented MP4 has the duration of the fragments read so far.
	return slices.ContainsFunc(i.streams(), counted) || i.format.duration > 0 && !i.formatIs("mov", "avi")
}

// HeldFrames is how many frames must follow one before the format shows that it is complete.
func (i *Input) HeldFrames() int {
	switch {
	case i.formatIs("mov", "matroska", "flv", "avi"):
		return 0
	case i.formatIs("mpegts"):
		return 2
	}
	return 1
}

// A Packet is one coded frame. It must be decoded or freed.
type Packet struct {
	raw *C.AVPacket
	// Time is the frame's timestamp, if Timed. Decode passes it on to the frame, so a caller may replace it.
	Time  time.Duration
	Timed bool
	// Key is true if the frame can be decoded alone.
	Key bool
}

// Read returns the next packet, or io.EOF.
func (i *Input) Read() (Packet, error) {
	raw := C.av_packet_alloc()
	for {
		if err := errorOf(C.av_read_frame(i.format, raw)); err != nil && !errors.Is(err, syscall.EAGAIN) {
			Packet{raw: raw}.Free()
			return Packet{}, err
		}
		if raw.size > 0 {
			stream := i.streams()[raw.stream_index]
			if i.track == nil && isVideo(stream) {
				i.track = stream
			}
			if stream == i.track {
				return i.describe(raw), nil
			}
		}
		C.av_packet_unref(raw)
	}
}

const noTime = math.MinInt64 // AV_NOPTS_VALUE

func (i *Input) describe(raw *C.AVPacket) Packet {
	packet := Packet{raw: raw, Key: raw.flags&C.AV_PKT_FLAG_KEY != 0}
	stamp := raw.pts
	if stamp == noTime {
		stamp = raw.dts
	}
	// For a bare stream FFmpeg makes timestamps up.
	if stamp != noTime && i.format.iformat.flags&C.AVFMT_NOTIMESTAMPS == 0 {
		microseconds := C.av_rescale_q(stamp, i.track.time_base, C.AVRational{num: 1, den: 1e6})
		packet.Time = time.Duration(microseconds) * time.Microsecond
		packet.Timed = true
	}
	return packet
}

// Ordered reports whether Time is when the frame is shown. Some formats only tell when it is decoded.
func (p Packet) Ordered() bool { return p.Timed && p.raw.pts != noTime }

// Free discards the packet. The zero Packet may be freed too.
func (p Packet) Free() { C.av_packet_free(&p.raw) }
