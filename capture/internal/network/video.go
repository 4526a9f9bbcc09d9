package network

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/fault"
	"facegate/capture/internal/ffmpeg"
	"facegate/capture/internal/picture"
)

// encoderWarmUp is how long a camera may take to start its encoder for a new viewer.
const encoderWarmUp = 1500 * time.Millisecond

// A videoConnection carries H.264 or another codec that FFmpeg decodes.
type videoConnection struct {
	opening delay.Start
	input   *ffmpeg.Input
	// decoder is made at the first packet, since some formats name their tracks no sooner.
	decoder *ffmpeg.Decoder
	// pipe is where FFmpeg reads an HTTP body from, and nil for RTSP.
	pipe *os.File
}

// openVideo takes the pipe over, if there is one.
func openVideo(ctx context.Context, url, format, options string, pipe *os.File) (*videoConnection, error) {
	input, err := ffmpeg.Open(ctx, url, format, options)
	if err != nil {
		pipe.Close()
		return nil, err
	}
	c := &videoConnection{input: input, pipe: pipe}
	if input.HasLength() {
		c.close()
		return nil, fault.ErrRecording
	}
	// A server may start with the last key frame that it has, however old.
	c.opening = delay.Start{WarmUp: encoderWarmUp, Settle: settleTime, HeldFrames: input.HeldFrames()}
	return c, nil
}

// formatOf names the usual containers by their first bytes. FFmpeg would wait
// for 2 KB to tell, and a dark scene can take seconds to fill that.
func formatOf(head []byte) string {
	switch {
	case len(head) >= 8 && string(head[4:8]) == "ftyp":
		return "mp4"
	case bytes.HasPrefix(head, []byte("\x1a\x45\xdf\xa3")):
		return "matroska"
	case bytes.HasPrefix(head, []byte("FLV")):
		return "flv"
	}
	return ""
}

// openVideoBody reads an HTTP body of fragmented MP4, MPEG-TS, Matroska or the like.
func openVideoBody(ctx context.Context, body io.Reader, head []byte, opening delay.Start) (connection, error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(to, body) // FFmpeg reports the end.
		to.Close()
	}()
	// With the whitelist, a body cannot name other files or addresses to be read.
	c, err := openVideo(ctx, fmt.Sprint("pipe:", from.Fd()), formatOf(head), "protocol_whitelist;pipe", from)
	if err != nil {
		return nil, err
	}
	c.opening.RoundTrip = opening.RoundTrip
	c.opening.Answered = opening.Answered
	return c, nil
}

func (c *videoConnection) start() delay.Start { return c.opening }

func (c *videoConnection) read() (packet, error) {
	coded, err := c.input.Read()
	if err == nil && c.decoder == nil {
		c.decoder, err = c.input.NewDecoder()
	}
	if err != nil {
		coded.Free()
		return packet{}, err
	}
	return packet{Arrival: delay.Arrival{Stamp: coded.Time, Stamped: coded.Timed, Key: coded.Key}, video: coded}, nil
}

func (c *videoConnection) decode(received packet, captured time.Duration, wanted bool) (time.Duration, bool) {
	received.video.Time = captured
	received.video.Timed = true
	c.decoder.Decode(received.video, wanted)
	decoded := false
	for c.decoder.Next() {
		decoded = true
	}
	captured, timed := c.decoder.Time()
	return captured, decoded && timed && !c.decoder.Damaged()
}

func (c *videoConnection) convert(into *picture.Picture) bool { return c.decoder.Convert(into) }

func (c *videoConnection) indexed() bool { return c.pipe != nil }

func (c *videoConnection) close() {
	c.input.Close()
	c.pipe.Close()
	if c.decoder != nil {
		c.decoder.Close()
	}
}
