package ffmpeg

/*
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswscale/swscale.h>

// Go may not pass an array of pointers that it made.
static int convert(struct SwsContext *scaler, const AVFrame *from, uint8_t *to, int stride) {
	return sws_scale(scaler, (const uint8_t *const *)from->data, from->linesize, 0, from->height,
		(uint8_t *[4]){to}, (int[4]){stride});
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"image"
	"time"

	"gocv.io/x/gocv"

	"facegate/capture/internal/picture"
)

// A Decoder turns packets into frames on the caller's thread, so it holds back
// only what the stream's own frame order needs. It is not for concurrent use.
type Decoder struct {
	codec *C.AVCodecContext
	// frame is the current one. The next is received apart, so that a failure leaves it whole.
	frame, next *C.AVFrame
	// independent is true if no frame depends on another.
	independent bool
	// aspect is the container's, which overrides the codec's.
	aspect float64

	scaler *C.struct_SwsContext
	layout layout
	padded gocv.Mat
}

// layout is what a scaler is made for.
type layout struct {
	width, height, format C.int
	matrix                C.enum_AVColorSpace
	levels                C.enum_AVColorRange
}

// NewDecoder returns a decoder for the track that Analyse or Read has chosen. It may outlive the Input.
func (i *Input) NewDecoder() (*Decoder, error) {
	id := i.track.codecpar.codec_id
	codec := C.avcodec_find_decoder(id)
	if codec == nil {
		return nil, fmt.Errorf("FFmpeg has no decoder for this video's codec (%s)", C.GoString(C.avcodec_get_name(id)))
	}
	d := &Decoder{
		codec: C.avcodec_alloc_context3(codec), frame: C.av_frame_alloc(), next: C.av_frame_alloc(),
		independent: C.avcodec_descriptor_get(id).props&C.AV_CODEC_PROP_INTRA_ONLY != 0,
		aspect:      ratio(i.track.sample_aspect_ratio), padded: gocv.NewMat(),
	}
	err := errorOf(C.avcodec_parameters_to_context(d.codec, i.track.codecpar))
	d.codec.thread_count = 1
	// Decoders round sizes up before they compare.
	d.codec.max_pixels = picture.MaxPixels + picture.MaxPixels/16
	if err = cmp.Or(err, errorOf(C.avcodec_open2(d.codec, codec, nil))); err != nil {
		d.Close()
		return nil, fmt.Errorf("cannot start the decoder: %w", err)
	}
	return d, nil
}

// Close releases the decoder.
func (d *Decoder) Close() {
	codec, frame, next := d.codec, d.frame, d.next
	C.avcodec_free_context(&codec)
	C.av_frame_free(&frame)
	C.av_frame_free(&next)
	C.sws_freeContext(d.scaler)
	d.padded.Close()
}

// Decode takes a packet over; call Next until it is false afterwards. A frame that is
// not wanted is decoded only if others depend on it. A damaged packet gives no frame.
func (d *Decoder) Decode(packet Packet, wanted bool) {
	defer packet.Free()
	if !wanted && d.independent {
		return
	}
	d.codec.skip_frame = C.AVDISCARD_DEFAULT
	if !wanted {
		d.codec.skip_frame = C.AVDISCARD_NONREF
	}
	packet.raw.pts = noTime
	packet.raw.dts = noTime
	if packet.Timed {
		packet.raw.pts = C.int64_t(packet.Time)
	}
	C.avcodec_send_packet(d.codec, packet.raw)
}

// Reorders reports whether frames are shown in another order than they are decoded in.
func (d *Decoder) Reorders() bool { return d.codec.has_b_frames > 0 }

// Flush makes Next give the frames that are still held, after the last packet.
func (d *Decoder) Flush() { C.avcodec_send_packet(d.codec, nil) }

// Next moves on to the next decoded frame, and is false if there is none yet.
func (d *Decoder) Next() bool {
	if C.avcodec_receive_frame(d.codec, d.next) < 0 {
		return false
	}
	d.frame, d.next = d.next, d.frame
	C.av_frame_unref(d.next)
	return true
}

// Time returns the Time of the frame's packet, if it had one.
func (d *Decoder) Time() (at time.Duration, timed bool) {
	return time.Duration(d.frame.pts), d.frame.pts != noTime
}

// Damaged reports whether part of the frame was lost, and is filled in from an earlier one.
func (d *Decoder) Damaged() bool {
	return d.frame.decode_error_flags != 0 || d.frame.flags&C.AV_FRAME_FLAG_CORRUPT != 0
}

// Convert writes the frame as BGR, at its own size, which may differ from the last one's.
func (d *Decoder) Convert(into *picture.Picture) bool {
	if !d.prepareScaler() {
		return false
	}
	into.Aspect = cmp.Or(d.aspect, ratio(d.frame.sample_aspect_ratio))
	size := image.Pt(int(d.frame.width), int(d.frame.height))
	// The scaler's vector code writes whole blocks of pixels.
	const block = 32
	if size.X%block == 0 {
		return d.convert(&into.Pixels, size)
	}
	if !d.convert(&d.padded, image.Pt(size.X+block-size.X%block, size.Y)) {
		return false
	}
	visible := d.padded.Region(image.Rectangle{Max: size})
	defer visible.Close()
	visible.CopyTo(&into.Pixels)
	return true
}

func (d *Decoder) convert(into *gocv.Mat, size image.Point) bool {
	if picture.Size(*into) != size {
		into.Close()
		*into = gocv.NewMatWithSize(size.Y, size.X, gocv.MatTypeCV8UC3)
	}
	pixels, err := into.DataPtrUint8()
	return err == nil && C.convert(d.scaler, d.frame, (*C.uint8_t)(&pixels[0]), C.int(3*size.X)) > 0
}

func (d *Decoder) prepareScaler() bool {
	f := d.frame
	wanted := layout{width: f.width, height: f.height, format: f.format, matrix: f.colorspace, levels: f.color_range}
	if wanted == d.layout {
		return d.scaler != nil
	}
	d.layout = wanted
	C.sws_freeContext(d.scaler)
	d.scaler = C.sws_getContext(f.width, f.height, C.enum_AVPixelFormat(f.format),
		f.width, f.height, C.AV_PIX_FMT_BGR24, C.SWS_BICUBIC, nil, nil, nil)
	if d.scaler == nil {
		return false
	}
	if f.color_range != C.AVCOL_RANGE_UNSPECIFIED || f.colorspace != C.AVCOL_SPC_UNSPECIFIED {
		var fullRange C.int
		if f.color_range == C.AVCOL_RANGE_JPEG {
			fullRange = 1
		}
		const unchanged = 1 << 16 // for contrast and saturation
		matrix := C.sws_getCoefficients(C.int(f.colorspace))
		C.sws_setColorspaceDetails(d.scaler, matrix, fullRange, matrix, 1, 0, unchanged, unchanged)
	}
	return true
}
