package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"facegate/capture/internal/ffmpeg"
	"facegate/capture/internal/picture"

	"gocv.io/x/gocv"
)

// assumedFPS is the rate of a file that states none.
const assumedFPS = 25

type file struct {
	path    string
	input   *ffmpeg.Input
	decoder *ffmpeg.Decoder
	// flushed is true once the last packet has been read.
	flushed bool
	rotate  int
	clock   fileClock
	decoded *picture.Picture
	rotated gocv.Mat
}

func openFile(config Config) (*file, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if err := checkReadable(config.Source); err != nil {
		return nil, err
	}
	damaged := fmt.Errorf("%s is damaged, or not a video that FFmpeg reads", config.Source)
	// Without the prefix, FFmpeg would take a name with a colon for another protocol.
	input, err := ffmpeg.Open(context.Background(), "file:"+config.Source, "", "pattern_type;none")
	if err != nil {
		return nil, damaged
	}
	var decoder *ffmpeg.Decoder
	if input.Analyse() != nil {
		err = damaged
	} else if err = picture.CheckSize(input.Size()); err != nil {
		err = fmt.Errorf("%s: %w", config.Source, err)
	} else if decoder, err = input.NewDecoder(); err != nil {
		err = fmt.Errorf("%w: %w", damaged, err)
	}
	if err != nil {
		input.Close()
		return nil, err
	}
	fps := input.FrameRate()
	if !(fps > 0 && fps <= 1000) {
		fps = assumedFPS
	}
	return &file{
		path: config.Source, input: input, decoder: decoder, rotate: (input.Rotation() + config.Rotate) % 360,
		clock:   fileClock{step: time.Duration(float64(time.Second) / fps)},
		decoded: picture.New(), rotated: gocv.NewMat(),
	}, nil
}

func checkReadable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return fmt.Errorf("video file: %w", err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a video file", path)
	case info.Size() == 0:
		return fmt.Errorf("%s is empty", path)
	}
	opened, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("video file: %w", err)
	}
	return opened.Close()
}

func (f *file) Next(ctx context.Context, notBefore time.Duration) (Frame, error) {
	for ctx.Err() == nil {
		if !f.decoder.Next() {
			if err := f.feedDecoder(notBefore); err != nil {
				return Frame{}, err
			}
			continue
		}
		at := f.clock.advance(f.decoder.Time())
		if at < notBefore || !f.decoder.Convert(f.decoded) {
			continue
		}
		frame := Frame{Image: f.decoded.Square(), At: at, Captured: at}
		if f.rotate != 0 {
			picture.Rotate(frame.Image, &f.rotated, f.rotate)
			frame.Image = f.rotated
		}
		return frame, nil
	}
	return Frame{}, ctx.Err()
}

func (f *file) feedDecoder(notBefore time.Duration) error {
	if f.flushed && !f.clock.started {
		return fmt.Errorf("%s has no frame that can be decoded", f.path)
	} else if f.flushed {
		return io.EOF
	}
	packet, err := f.input.Read()
	if err != nil { // A file that is cut off ends here too.
		f.flushed = true
		f.decoder.Flush()
		return nil
	}
	// Where a format gives only the order of decoding, the frames are counted instead.
	packet.Timed = packet.Ordered() || packet.Timed && !f.decoder.Reorders()
	f.decoder.Decode(packet, !packet.Timed || !f.clock.between(packet.Time, notBefore))
	return nil
}

// Refresh does nothing, as a file has no delay.
func (f *file) Refresh() {}

func (f *file) Close() error {
	if f.input == nil {
		return nil
	}
	f.input.Close()
	f.input = nil
	f.decoder.Close()
	return errors.Join(f.decoded.Close(), f.rotated.Close())
}

// fileClock makes a file's timestamps start at 0 and rise. They start again in joined files.
type fileClock struct {
	step       time.Duration
	started    bool
	at, offset time.Duration
}

func (c *fileClock) advance(stamp time.Duration, stamped bool) time.Duration {
	switch {
	case !c.started:
		c.started = true
	case stamped && stamp+c.offset > c.at:
		c.at = stamp + c.offset
	default:
		c.at += c.step
	}
	if stamped {
		c.offset = c.at - stamp
	}
	return c.at
}

// between reports whether a timestamp lies after the last frame and before a later time.
func (c *fileClock) between(stamp, later time.Duration) bool {
	return c.started && stamp+c.offset > c.at && stamp+c.offset < later
}
