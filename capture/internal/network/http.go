package network

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/fault"
	"facegate/capture/internal/mjpeg"
	"facegate/internal/httplogin"
)

// cameraTLS checks no certificate, since cameras sign their own. Many have only old versions and ciphers.
func cameraTLS() *tls.Config {
	config := &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS10}
	for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
	return config
}

type httpCamera struct {
	Options
	client  *http.Client
	address string
}

func newHTTPCamera(address *url.URL, options Options) *httpCamera {
	transport, anonymous := httplogin.Transport(address,
		&http.Transport{TLSClientConfig: cameraTLS(), DisableCompression: true})
	jar, _ := cookiejar.New(nil) // It never fails.
	client := &http.Client{Transport: transport, Jar: jar, CheckRedirect: checkRedirect}
	return &httpCamera{Options: options, client: client, address: anonymous}
}

func checkRedirect(request *http.Request, earlier []*http.Request) error {
	if len(earlier) > 8 {
		return errors.New("too many redirections")
	}
	request.Header.Del("Referer") // It would pass on a password in the query.
	return nil
}

// get returns an accepted response, and when the request that it answers was sent.
func (h *httpCamera) get(ctx context.Context) (response *http.Response, requested time.Duration, err error) {
	var sent atomic.Int64
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(int64(delay.Now())) }}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), http.MethodGet, h.address, nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	request.Header.Set("Accept", "*/*")
	if response, err = h.client.Do(request); err != nil {
		return nil, 0, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, 0, statusFault(response.StatusCode)
	}
	// A cache says how many seconds it has kept its answer.
	age, _ := strconv.ParseUint(response.Header.Get("Age"), 10, 20)
	return response, time.Duration(sent.Load()) - time.Duration(age)*time.Second, nil
}

// dial goes by the first bytes more than by the Content-Type, which cameras often get wrong.
// The end of ctx closes the body.
func (h *httpCamera) dial(ctx context.Context) (connection, error) {
	response, requested, err := h.get(ctx) //nolint:bodyclose // see above
	if err != nil {
		return nil, err
	}
	opening := delay.Start{Answered: delay.Now()}
	opening.RoundTrip = opening.Answered - requested
	finite := response.ContentLength >= 0
	declared := strings.ToLower(response.Header.Get("Content-Type"))
	body := bufio.NewReader(response.Body)
	var head []byte
	multipart := strings.HasPrefix(declared, "multipart/")
	if !multipart { // Its first frame may be slow to come, which must not pass for a camera that does not answer.
		head, _ = body.Peek(16)
	}
	sniffed := http.DetectContentType(head)
	multipart = multipart || bytes.HasPrefix(bytes.TrimSpace(head), []byte("--"))
	switch {
	case bytes.HasPrefix(head, []byte("#EXTM3U")) || strings.Contains(declared, "dash+xml"):
		return nil, errPlaylist
	case !finite && (multipart || sniffed == "image/jpeg" && !strings.HasPrefix(declared, "image/")):
		return h.openMJPEG(ctx, body, opening), nil
	case response.ContentLength > mjpeg.MaxBytes:
		return nil, fault.ErrRecording
	case slices.Contains([]string{"image/jpeg", "image/png", "image/bmp", "image/webp"}, sniffed), multipart:
		return h.openSnapshots(ctx, body, requested)
	case strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(declared, "video/"):
		return nil, errNotVideo
	case finite:
		return nil, fault.ErrRecording
	}
	return openVideoBody(ctx, body, slices.Clone(head), opening)
}
