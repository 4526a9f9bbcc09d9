package capture

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"facegate/capture/internal/video"
)

// readerName is the whole command line of a reader: this same program, started again to read one camera.
const readerName = "facegate-reader"

// A reader's descriptors after the standard three.
const (
	sharedDescriptor = 3 + iota
	reportDescriptor
)

// readerJob reaches the reader on stdin, since anybody can see a command line.
type readerJob struct {
	Config  Config
	Address string
}

// A reader branches off here, so that any program that links this package can
// start one, and it spends no memory on setting up the rest of that program.
func init() {
	if len(os.Args) == 1 && os.Args[0] == readerName {
		fmt.Fprintln(os.Stderr, serveReader())
		os.Exit(1)
	}
}

func serveReader() error {
	var job readerJob
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		return err
	}
	shared, err := mapSharedFrame(os.NewFile(sharedDescriptor, "frame"))
	if err != nil {
		return err
	}
	video.UnbufferStdout()
	stream, err := openStream(job.Config, job.Address)
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, outputReset)
	reports := os.NewFile(reportDescriptor, "reports")
	return drain(stream, shared, job.Config, func(arrived report) error {
		return binary.Write(reports, binary.NativeEndian, arrived)
	})
}

// readerDefaults yield to the same variables in the daemon's environment.
var readerDefaults = []string{
	// UDP loses packets, and guessing the frame rate delays the first frame by seconds.
	"OPENCV_FFMPEG_CAPTURE_OPTIONS=rtsp_transport;tcp|allowed_media_types;video|fpsprobesize;0",
	// A refused login is only a warning to FFmpeg.
	"OPENCV_FFMPEG_LOGLEVEL=24",
	"GST_DEBUG=1",
	"GST_DEBUG_NO_COLOR=1",
	"OPENCV_IO_MAX_IMAGE_PIXELS=" + strconv.Itoa(maxPixels),
	"GOMAXPROCS=1",
}

// runReader reads the camera in a reader process, until that fails or ctx ends.
func (c *camera) runReader(ctx context.Context, send func(report) error) error {
	job, err := json.Marshal(readerJob{Config: c.config, Address: c.address})
	if err != nil {
		return err
	}
	// Unlike the program's path, this is still the same release after an upgrade.
	command := exec.Command("/proc/self/exe")
	command.Args = []string{readerName}
	command.Env = slices.Concat(readerDefaults, os.Environ())
	command.Stdin = bytes.NewReader(job)
	attach := func(pipe *os.File) { command.ExtraFiles = []*os.File{c.shared.file, pipe} }
	return runChild(ctx, command, attach, func(reports io.Reader) error {
		for {
			var arrived report
			if err := binary.Read(reports, binary.NativeEndian, &arrived); err != nil {
				return err
			}
			if err := send(arrived); err != nil {
				return err
			}
		}
	})
}
