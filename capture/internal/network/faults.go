package network

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"syscall"

	"facegate/capture/internal/fault"
)

const checkNetwork = "check the camera's address, power and network"

var (
	errPlaylist = fault.New("this is an HLS or DASH playlist, whose video is always seconds old",
		"set source to the camera's RTSP, MJPEG or MP4 stream")
	errNotVideo = fault.New("the address answers with a page or text, not with pictures",
		"set source to the stream's own address, which the camera's manual gives")
	errLogin = fault.New("the camera refuses the login (401)", "check the user name in source, and password_file")
	errLate  = fault.New("frames arrive over 1 s late, and reconnecting does not cure it",
		"use the camera's smaller stream or a lower frame rate, and a cable in place of Wi-Fi")
	errSlowSnapshot = fault.New("a snapshot takes over 1 s to arrive, too long to show who is there now",
		"lower the snapshot's resolution, or set source to the camera's RTSP or MJPEG stream")
)

func ended(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// statusFault explains a refusal, whose codes are the same in HTTP and RTSP.
func statusFault(code int) error {
	cause := fmt.Sprintf("the camera answers %d %s", code, http.StatusText(code))
	switch code {
	case http.StatusUnauthorized:
		return errLogin
	case http.StatusForbidden:
		return fault.New(cause, "check the user name and password_file, and that this user may view the stream")
	case http.StatusNotFound:
		return fault.New(cause, "check the path in source against the camera's manual")
	}
	return fault.New(cause, "check source against the camera's manual, and close the camera's other viewers")
}

// explain words an error without the URL, which may hold a password, and without
// port numbers of its own, which would make each failure read differently.
func explain(err error) error {
	if known, ok := errors.AsType[fault.Fault](err); ok {
		return known
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fault.New("cannot look up the camera's name: "+lookup.Err, "check the name, or use the IP address")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		if errno == syscall.ECONNREFUSED {
			return fault.New(errno.Error(), "check the port in source, and that the stream is enabled in the camera")
		}
		return fault.New("cannot reach the camera: "+errno.Error(), checkNetwork)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	switch {
	case ended(err):
		return fault.New("the stream ended", "check the camera's power and network, and its limit on viewers")
	case os.IsTimeout(err):
		return fault.New("the camera does not answer", checkNetwork)
	}
	return fmt.Errorf("cannot read the stream: %w", err)
}
