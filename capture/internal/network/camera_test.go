package network

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/picture"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

const (
	period = 50 * time.Millisecond
	// filmLength is how many frames a camera has. Each shows its number in binary, as 12 bars.
	filmLength = 2400
	bars       = `color=size=12x2:rate=20,format=gray,geq='255*mod(floor(N/pow(2,X)),2)',scale=96:32:flags=neighbor`
	password   = `s3cr3t p@ss:/#?%+&"é\`
)

func numberOf(frame *picture.Picture) (number int) {
	for bit := range 12 {
		if frame.Pixels.GetVecbAt(8, (2*bit+1)*frame.Pixels.Cols()/24)[1] > 128 {
			number |= 1 << bit
		}
	}
	return number
}

// films keeps what ffmpeg has made, by its arguments.
var films sync.Map

func film(t *testing.T, frames int, options ...string) []byte {
	key := fmt.Sprint(frames, options)
	if made, ok := films.Load(key); ok {
		return made.([]byte)
	}
	path := filepath.Join(t.TempDir(), "film")
	source := []string{"-f", "lavfi", "-i", bars, "-frames:v", fmt.Sprint(frames), "-pix_fmt", "yuvj420p"}
	fixture.FFmpeg(t, append(append(source, options...), path)...)
	made := check.Value(os.ReadFile(path))
	films.Store(key, made)
	return made
}

func h264(options ...string) []string {
	return append([]string{"-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency"}, options...)
}

// splitAt cuts data before each marker, which lies offset bytes into its piece. The first piece is the header.
func splitAt(data []byte, marker string, offset int) (pieces [][]byte) {
	for from := 0; ; from = offset + 1 {
		at := bytes.Index(data[from:], []byte(marker))
		if at < 0 {
			return append(pieces, data)
		}
		pieces = append(pieces, data[:from+at-offset])
		data = data[from+at-offset:]
	}
}

// A camera films on the clock. A connection starts at the present frame.
type camera struct {
	start time.Duration
	// late says how long a connection holds its nth frame back.
	late        func(connection, n int) time.Duration
	connections atomic.Int32
}

func newCamera() *camera {
	return &camera{start: delay.Now(), late: func(int, int) time.Duration { return 0 }}
}

func (c *camera) filmed(number int) time.Duration { return c.start + time.Duration(number)*period }

func (c *camera) present() int { return int((delay.Now() - c.start) / period) }

// play sends every so many frames, once the last of them is filmed, until that fails.
func (c *camera) play(every int, send func(number int) error) {
	connection := int(c.connections.Add(1))
	first := c.present() / every * every
	for number := first; number+every <= filmLength; number += every {
		time.Sleep(c.filmed(number+every-1) + c.late(connection, number-first) - delay.Now())
		if send(number) != nil {
			return
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func flush(w http.ResponseWriter, format string, args ...any) error {
	fmt.Fprintf(w, format, args...)
	return http.NewResponseController(w).Flush()
}

func jpegs(t *testing.T) [][]byte {
	return splitAt(film(t, filmLength, "-f", "mjpeg"), "\xff\xd8\xff", 0)[1:]
}

func (c *camera) mjpeg(frames [][]byte, stamped bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace;boundary=cut")
		_ = flush(w, "")
		c.play(1, func(number int) error {
			header := "Content-Type: image/jpeg"
			if stamped {
				header += fmt.Sprintf("\r\nX-Timestamp: %.6f", c.filmed(number).Seconds())
			}
			// As from an older ESP32-CAM, the boundary comes after each picture.
			return flush(w, "%s\r\n\r\n%s\r\n--cut\r\n", header, frames[number])
		})
	}
}

// fragments is an MP4 as go2rtc serves it, with so many frames in each fragment.
func fragments(t *testing.T, every int) [][]byte {
	return splitAt(film(t, filmLength, h264("-g", fmt.Sprint(every), "-f", "mp4",
		"-movflags", "empty_moov+frag_keyframe+default_base_moof+skip_trailer")...), "moof", 4)
}

func (c *camera) mp4(pieces [][]byte) http.HandlerFunc {
	every := filmLength / (len(pieces) - 1)
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", `video/mp4; codecs="avc1.640029"`)
		_ = flush(w, "%s", pieces[0])
		c.play(every, func(number int) error { return flush(w, "%s", pieces[1+number/every]) })
	}
}

// keyFrames are H.264 frames that each start with their parameters.
func keyFrames(t *testing.T, frames int, options ...string) [][]byte {
	options = append(h264("-g", "1", "-f", "h264"), options...)
	return splitAt(film(t, frames, options...), "\x00\x00\x00\x01\x67", 0)[1:]
}

// An rtspServer sends H.264 after a digest login.
type rtspServer struct {
	*camera
	frame func(number int) []byte
	// refuseTCP is the status with which it turns that transport down, if it does.
	refuseTCP string
	unstamped bool
	// algorithm and description are added to the challenge and the SDP.
	algorithm, description string
}

func (s rtspServer) start(t *testing.T) (address string) {
	listener := check.Value(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go s.serve(socket)
		}
	}()
	return fmt.Sprintf("rtsp://%s@%s/sub", url.UserPassword("door", password), listener.Addr())
}

func loggedIn(method, authorisation string) bool {
	hash := func(parts ...string) string { return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":")))) }
	uri := regexp.MustCompile(`uri="([^"]*)"`).FindStringSubmatch(authorisation)
	return uri != nil &&
		strings.Contains(authorisation, hash(hash("door", "camera", password), "once", hash(method, uri[1])))
}

func (s rtspServer) serve(socket net.Conn) {
	defer socket.Close()
	requests := textproto.NewReader(bufio.NewReader(socket))
	send := func(packet []byte) (int, error) {
		return socket.Write(append(binary.BigEndian.AppendUint16([]byte{'$', 0}, uint16(len(packet))), packet...))
	}
	for method := ""; method != "PLAY"; {
		line, _ := requests.ReadLine()
		header, err := requests.ReadMIMEHeader()
		if err != nil {
			return
		}
		method, _, _ = strings.Cut(line, " ")
		status, extra, body := "200 OK", "Session: 1", ""
		port := regexp.MustCompile(`client_port=(\d+)`).FindStringSubmatch(header.Get("Transport"))
		switch {
		case !loggedIn(method, header.Get("Authorization")):
			status = "401 Unauthorized"
			extra = `WWW-Authenticate: Digest realm="camera", nonce="once"` + s.algorithm
			method = ""
		case method == "DESCRIBE":
			body = "v=0\r\ns=door\r\n" + s.description +
				"m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
		case method == "SETUP" && port == nil && s.refuseTCP != "":
			status = s.refuseTCP
		case method == "SETUP":
			extra += "\r\nTransport: " + header.Get("Transport")
			if port != nil {
				datagrams := check.Value(net.Dial("udp", "127.0.0.1:"+port[1]))
				defer datagrams.Close()
				send = datagrams.Write
			}
		}
		fmt.Fprintf(socket, "RTSP/1.0 %s\r\nCSeq: %s\r\n%s\r\nContent-Length: %d\r\n\r\n%s",
			status, header.Get("CSeq"), extra, len(body), body)
	}
	go func() { _, _ = io.Copy(io.Discard, socket) }()
	s.sendFrames(send)
}

func (s rtspServer) sendFrames(send func([]byte) (int, error)) {
	var sequence uint16
	s.play(1, func(number int) (err error) {
		stamp := uint32(number) * uint32(90*period.Milliseconds())
		if s.unstamped {
			stamp = 0
		}
		units := bytes.Split(s.frame(number), []byte{0, 0, 1})[1:]
		for i, unit := range units {
			sequence++
			payloadType := byte(96)
			if i == len(units)-1 {
				payloadType |= 0x80 // The marker ends the frame.
			}
			packet := binary.BigEndian.AppendUint16([]byte{0x80, payloadType}, sequence)
			packet = append(binary.BigEndian.AppendUint32(packet, stamp), "ssrc"...)
			_, err = send(append(packet, bytes.TrimRight(unit, "\x00")...))
		}
		return err
	})
}
