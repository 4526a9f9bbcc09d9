package network

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/icholy/digest"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/fault"
	"facegate/capture/internal/ffmpeg"
)

// rtspRequests is how many it takes to start a stream: OPTIONS, DESCRIBE, SETUP and PLAY.
const rtspRequests = 4

// optionsVariable holds the user's own options for FFmpeg, as it does for any program that uses OpenCV.
const optionsVariable = "OPENCV_FFMPEG_CAPTURE_OPTIONS"

type rtspCamera struct {
	address *url.URL
	// udp is true once that is known to be the only transport.
	udp atomic.Bool
}

// dial prefers TCP, which loses no packets.
func (r *rtspCamera) dial(ctx context.Context) (connection, error) {
	if r.udp.Load() {
		return r.open(ctx, "udp")
	}
	opened, err := r.open(ctx, "tcp")
	// Cameras turn TCP down with various codes, or by answering with UDP.
	_, refused := errors.AsType[ffmpeg.Error](err)
	if !refused && !errors.Is(err, syscall.EPROTONOSUPPORT) {
		return opened, err
	}
	opened, err = r.open(ctx, "udp")
	if errors.Is(err, syscall.EPROTONOSUPPORT) {
		return nil, fault.New("the camera sends RTSP over neither TCP nor UDP",
			"enable unicast RTSP in the camera, or set source to its HTTP stream")
	}
	r.udp.Store(err == nil)
	return opened, err
}

func (r *rtspCamera) open(ctx context.Context, transport string) (connection, error) {
	options := "allowed_media_types;video|rtsp_transport;" + transport + "|" + os.Getenv(optionsVariable)
	requested := delay.Now()
	c, err := openVideo(ctx, r.address.String(), "", options, nil)
	switch {
	case errors.Is(err, ffmpeg.ErrUnauthorized):
		return nil, r.loginFault(ctx)
	case errors.Is(err, ffmpeg.ErrForbidden):
		return nil, statusFault(http.StatusForbidden)
	case errors.Is(err, ffmpeg.ErrNotFound):
		return nil, statusFault(http.StatusNotFound)
	case errors.Is(err, syscall.EIO): // FFmpeg's code for a name that it cannot look up
		_, lookup := net.DefaultResolver.LookupHost(ctx, r.address.Hostname())
		return nil, cmp.Or(lookup, err)
	case err != nil:
		return nil, err
	}
	c.opening.Answered = delay.Now()
	c.opening.RoundTrip = (c.opening.Answered - requested) / rtspRequests
	return c, nil
}

// loginFault tells a wrong password from a kind of login that FFmpeg lacks. It answers
// only the last digest that a camera offers, and only if that is MD5.
func (r *rtspCamera) loginFault(ctx context.Context) error {
	algorithm := "MD5"
	for _, header := range r.challenges(ctx) {
		if challenge, err := digest.ParseChallenge(header); err == nil {
			algorithm = strings.ToUpper(cmp.Or(challenge.Algorithm, "MD5"))
		}
	}
	if strings.HasPrefix(algorithm, "MD5") {
		return errLogin
	}
	return fault.New(fmt.Sprintf("the camera asks for a %.20s digest login, which FFmpeg lacks for RTSP", algorithm),
		"set the camera's RTSP digest algorithm to MD5 alone, or set source to its HTTP stream, where SHA-256 works")
}

// challenges asks for the stream with no login, and returns the kinds of login that the camera offers.
func (r *rtspCamera) challenges(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	dial, port := (&net.Dialer{}).DialContext, "554"
	if r.address.Scheme == "rtsps" {
		dial = (&tls.Dialer{Config: cameraTLS()}).DialContext
		port = "322"
	}
	socket, err := dial(ctx, "tcp", net.JoinHostPort(r.address.Hostname(), cmp.Or(r.address.Port(), port)))
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { socket.Close() })
	anonymous := *r.address
	anonymous.User = nil
	fmt.Fprintf(socket, "DESCRIBE %s RTSP/1.0\r\nCSeq: 1\r\nAccept: application/sdp\r\n\r\n", &anonymous)
	response := textproto.NewReader(bufio.NewReader(io.LimitReader(socket, 64<<10)))
	_, _ = response.ReadLine() // the status; without it there are no headers either
	header, _ := response.ReadMIMEHeader()
	return header.Values("WWW-Authenticate")
}
