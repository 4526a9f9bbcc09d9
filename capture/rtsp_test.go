package capture

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"image/color"
	"io"
	"net"
	"net/textproto"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// rtspCamera sends one H.264 key frame over and over, over TCP, after a digest login.
type rtspCamera struct {
	url   string
	frame atomic.Pointer[[][]byte]
	// delay holds frames back, and leaves their timestamps as they were.
	delay atomic.Int64
}

const rtspInterval = 40 * time.Millisecond

func startRTSP(t *testing.T) *rtspCamera {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(t, err)
	camera := &rtspCamera{url: "rtsp://door@" + listener.Addr().String() + "/sub"}
	camera.show(t, "160x120", red)
	var running sync.WaitGroup
	running.Go(func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			running.Go(func() { camera.serve(connection) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
	return camera
}

func (c *rtspCamera) show(t *testing.T, size string, shade color.RGBA) {
	path := filepath.Join(t.TempDir(), "frame.h264")
	fixture.FFmpeg(t, "-f", "lavfi", "-i", fmt.Sprintf("color=0x%02x%02x%02x:size=%s", shade.R, shade.G, shade.B, size),
		"-frames:v", "1", "-tune", "zerolatency", path)
	stream, err := os.ReadFile(path)
	check.OK(t, err)
	var units [][]byte
	for _, unit := range bytes.Split(stream, []byte{0, 0, 1})[1:] {
		units = append(units, bytes.TrimRight(unit, "\x00"))
	}
	c.frame.Store(&units)
}

func loggedIn(method, authorisation string) bool {
	hash := func(parts ...string) string { return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":")))) }
	uri := regexp.MustCompile(`uri="([^"]*)"`).FindStringSubmatch(authorisation)
	return uri != nil && strings.Contains(authorisation,
		hash(hash("door", "camera", awkwardPassword), "once", hash(method, uri[1])))
}

func (c *rtspCamera) serve(connection net.Conn) {
	defer connection.Close()
	requests := textproto.NewReader(bufio.NewReader(connection))
	for method := ""; method != "PLAY"; {
		line, _ := requests.ReadLine()
		header, err := requests.ReadMIMEHeader()
		if err != nil {
			return
		}
		method, _, _ = strings.Cut(line, " ")
		status, extra, body := "200 OK", "Session: 1", ""
		switch {
		case !loggedIn(method, header.Get("Authorization")):
			status, extra, method = "401 Unauthorized", `WWW-Authenticate: Digest realm="camera", nonce="once"`, ""
		case method == "DESCRIBE":
			body = "v=0\r\ns=door\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
		case method == "SETUP":
			extra += "\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
		}
		fmt.Fprintf(connection, "RTSP/1.0 %s\r\nCSeq: %s\r\n%s\r\nContent-Length: %d\r\n\r\n%s", status,
			header.Get("CSeq"), extra, len(body), body)
	}
	c.play(connection)
}

func (c *rtspCamera) play(connection io.Writer) {
	start := time.Now().Add(-time.Duration(c.delay.Load()))
	var sequence uint16
	for at := time.Duration(0); ; at += rtspInterval {
		time.Sleep(time.Until(start.Add(at + time.Duration(c.delay.Load()))))
		units := *c.frame.Load()
		for i, unit := range units {
			sequence++
			payloadType := byte(96)
			if i == len(units)-1 {
				payloadType |= 0x80 // The marker ends the frame.
			}
			packet := binary.BigEndian.AppendUint16([]byte{'$', 0}, uint16(12+len(unit)))
			packet = binary.BigEndian.AppendUint16(append(packet, 0x80, payloadType), sequence)
			packet = binary.BigEndian.AppendUint32(packet, uint32(at.Milliseconds()*90))
			if _, err := connection.Write(append(append(packet, "ssrc"...), unit...)); err != nil {
				return
			}
		}
	}
}

func (c *rtspCamera) config(t *testing.T, timeout time.Duration) Config {
	return Config{Source: c.url, PasswordFile: writeFile(t, "password", awkwardPassword), Timeout: timeout}
}

func TestRTSPDoesNotFreezeWhenFramesGrow(t *testing.T) {
	camera := startRTSP(t)
	source := watch(t, camera.config(t, 2*time.Second))
	awaitColour(t, source, red)
	camera.show(t, "320x200", blue)
	awaitColour(t, source, blue)
}

func TestRTSPWrongPassword(t *testing.T) {
	source := strings.Replace(startRTSP(t).url, "@", ":s3cr3t@", 1)
	_, err := Probe(t.Context(), Config{Source: source, Timeout: longTimeout})
	if err == nil || !strings.Contains(err.Error(), "401") || strings.Contains(err.Error(), "s3cr3t") {
		t.Errorf("got %v, want the refusal and no password", err)
	}
}

func TestRTSPThatLagsIsOpenedAgain(t *testing.T) {
	camera := startRTSP(t)
	source := watch(t, camera.config(t, 3*time.Second))
	next(t, source, next(t, source, 0).At+500*time.Millisecond)
	// The pause is shorter than the time-out, but every frame after it is late.
	camera.delay.Store(int64(2 * time.Second))
	fixture.Eventually(t, "a restart", func() bool { return len(source.history()) >= 3 })
	awaitColour(t, source, red)
}

func TestLagMeter(t *testing.T) {
	const step = 100 * time.Millisecond
	var meter lagMeter
	arrived, stamp := time.Hour, time.Duration(0)
	run := func(frames int, elapsed, advanced time.Duration) (lag time.Duration) {
		for range frames {
			arrived, stamp = arrived+elapsed, stamp+advanced
			lag = meter.measure(arrived, stamp)
		}
		return lag
	}
	if lag := run(100_000, step, step*99/100); lag != 0 {
		t.Errorf("a slow clock counts as a lag of %v", lag)
	}
	if lag := run(30, step*3/2, step); lag <= maxAge {
		t.Errorf("a slow decoder lags by only %v", lag)
	}
	if lag := run(15, 0, step); lag != 0 {
		t.Errorf("the lag is %v after catching up", lag)
	}
	if lag := run(1, step, -time.Hour); lag != 0 {
		t.Errorf("timestamps that start again count as a lag of %v", lag)
	}
}
