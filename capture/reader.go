package capture

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"facegate/capture/internal/fault"
	"facegate/capture/internal/network"
	"facegate/capture/internal/picture"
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
		// Until init ends, this goroutine is tied to one thread, which makes each wake-up dearer.
		failed := make(chan error)
		go func() { failed <- serveReader() }()
		fmt.Fprintln(os.Stderr, <-failed)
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
	reports := json.NewEncoder(os.NewFile(reportDescriptor, "reports"))
	// A write fails only when the daemon has stopped listening, and is about to kill this process.
	send := func(arrived report) { _ = reports.Encode(arrived) }
	warn := func(err error) { send(report{Fault: new(fault.Of(err))}) }
	camera, err := openFeed(job, shared, warn)
	if err == nil {
		fmt.Fprint(os.Stderr, outputReset)
		err = drain(camera, shared, job.Config, send)
	}
	// Any other error is explained by what the libraries have printed.
	if _, explained := errors.AsType[fault.Fault](err); explained {
		warn(err)
	}
	return err
}

func openFeed(job readerJob, shared *sharedFrame, warn func(error)) (feed, error) {
	switch kindOf(job.Config.Source) {
	case device:
		return openDevice(job.Config, job.Address)
	case pipeline:
		return openPipeline(job.Address)
	}
	return network.Open(network.Options{
		URL:          job.Address,
		Interval:     time.Second / time.Duration(job.Config.FPS),
		IdleInterval: job.Config.Timeout / 5,
		Demand:       shared, History: &shared.history, Warn: warn,
	})
}

// readerDefaults yield to the same variables in the daemon's environment.
var readerDefaults = []string{
	"GST_DEBUG=1",
	"GST_DEBUG_NO_COLOR=1",
	"OPENCV_IO_MAX_IMAGE_PIXELS=" + strconv.Itoa(picture.MaxPixels),
	"GOMAXPROCS=1",
}

// runReader reads the camera in a reader process, until that fails or ctx ends.
func (c *camera) runReader(ctx context.Context, send func(report)) error {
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
		for decoder := json.NewDecoder(reports); ; {
			var arrived report
			if err := decoder.Decode(&arrived); err != nil {
				return err
			}
			send(arrived)
		}
	})
}
