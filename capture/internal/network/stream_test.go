package network

import (
	"errors"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/fault"
	"facegate/capture/internal/picture"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// A viewer reads a stream. Unless it is idle it wants every frame, and fresh.
type viewer struct {
	*Stream
	t     *testing.T
	frame *picture.Picture
	idle  bool
}

func (v *viewer) Wanted(time.Duration) bool     { return !v.idle }
func (v *viewer) NeedsFresh(time.Duration) bool { return !v.idle }

func view(t *testing.T, address string) *viewer {
	v := &viewer{t: t, frame: picture.New()}
	t.Cleanup(func() { v.frame.Close() })
	v.Stream = check.Value(Open(Options{
		URL: address, Interval: period, IdleInterval: time.Second, Demand: v, History: &delay.History{},
		Warn: func(error) {},
	}))
	t.Cleanup(v.Close)
	return v
}

// nextFresh returns the number of the next frame that could lead to a grant, and when it was given.
func (v *viewer) nextFresh() (number int, at time.Duration) {
	v.t.Helper()
	for {
		captured, err := v.Grab()
		check.OK(v.t, err)
		if at = delay.Now(); at-captured <= delay.MaxAge && v.Retrieve(v.frame) {
			return numberOf(v.frame), at
		}
	}
}

// follow checks the fresh frames until one comes from the given connection or a later one.
func (v *viewer) follow(c *camera, connections int32) {
	v.t.Helper()
	for done := false; !done; {
		done = c.connections.Load() >= connections
		number, at := v.nextFresh()
		if age := at - c.filmed(number); age > delay.MaxAge+2*period {
			v.t.Fatalf("frame %d passes for fresh, and is %v old", number, age)
		}
	}
}

func TestDelayIsNeverMissedAndIsShed(t *testing.T) {
	stills, single, several, units := jpegs(t), fragments(t, 1), fragments(t, 10), keyFrames(t, filmLength)
	unit := func(number int) []byte { return units[number] }
	protocols := map[string]func(*testing.T, *camera) string{
		"MJPEG":                 func(t *testing.T, c *camera) string { return serve(t, c.mjpeg(stills, false)).URL },
		"MJPEG with timestamps": func(t *testing.T, c *camera) string { return serve(t, c.mjpeg(stills, true)).URL },
		"MP4":                   func(t *testing.T, c *camera) string { return serve(t, c.mp4(single)).URL },
		"MP4 in long fragments": func(t *testing.T, c *camera) string { return serve(t, c.mp4(several)).URL },
		"RTSP": func(t *testing.T,
			c *camera) string {
			return rtspServer{camera: c, frame: unit}.start(t)
		},
		"RTSP without timestamps": func(t *testing.T, c *camera) string {
			return rtspServer{camera: c, frame: unit, unstamped: true}.start(t)
		},
	}
	delays := map[string]func(connection, n int) time.Duration{
		"one pause":    func(_, n int) time.Duration { return time.Duration(min(1, n/20)) * 1500 * time.Millisecond },
		"short pauses": func(_, n int) time.Duration { return time.Duration(n/10) * 300 * time.Millisecond },
		"each frame":   func(_, n int) time.Duration { return time.Duration(n) * period / 3 },
		"late start": func(connection, n int) time.Duration {
			if connection == 2 || connection == 1 && n >= 20 {
				return 2 * time.Second
			}
			return 0
		},
	}
	var running sync.WaitGroup
	for protocol, start := range protocols {
		for name, late := range delays {
			// They mostly wait, so all run at once whatever the number of processors.
			running.Go(func() {
				t.Run(protocol+"/"+name, func(t *testing.T) {
					c := newCamera()
					c.late = late
					view(t, start(t, c)).follow(c, 3)
				})
			})
		}
	}
	running.Wait()
}

func TestLongFragmentGivesSeveralFrames(t *testing.T) {
	t.Parallel()
	const every = 20
	pieces := fragments(t, every)
	v := view(t, serve(t, newCamera().mp4(pieces)).URL)
	first, start := v.nextFresh()
	for {
		number, at := v.nextFresh()
		if number/every != first/every {
			first = number
			start = at
		} else if at-start >= 4*period {
			return
		}
	}
}

func TestPromptStreamIsLeftAlone(t *testing.T) {
	t.Parallel()
	stills := jpegs(t)
	c := newCamera()
	v := view(t, serve(t, c.mjpeg(stills, false)).URL)
	v.idle = true
	for range 40 {
		check.Value(v.Grab())
	}
	// A busy machine may hold the camera up, which is a reason to reconnect.
	if count := c.connections.Load(); count > 2 {
		t.Errorf("%d connections", count)
	}
}

func TestCamerasThatServeOneViewer(t *testing.T) {
	t.Parallel()
	stills := jpegs(t)
	for name, busy := range map[string]func(*sync.Mutex, http.ResponseWriter) bool{
		"waits": func(viewer *sync.Mutex, _ http.ResponseWriter) bool {
			viewer.Lock()
			return false
		},
		"answers, then waits": func(viewer *sync.Mutex, w http.ResponseWriter) bool {
			w.Header().Set("Content-Type", "multipart/x-mixed-replace;boundary=cut")
			_ = flush(w, "")
			viewer.Lock()
			return false
		},
		"refuses": func(viewer *sync.Mutex, w http.ResponseWriter) bool {
			free := viewer.TryLock()
			if !free {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			return !free
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCamera()
			var viewer sync.Mutex
			view(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				if !busy(&viewer, w) {
					defer viewer.Unlock()
					c.mjpeg(stills, false)(w, r)
				}
			}).URL).follow(c, 3)
		})
	}
	t.Run("stops listening", func(t *testing.T) {
		t.Parallel()
		c := newCamera()
		server := serve(t, c.mjpeg(stills, false))
		v := view(t, server.URL)
		first, _ := v.nextFresh()
		check.OK(t, server.Listener.Close())
		for number := first; number < first+int(4*time.Second/period); {
			number, _ = v.nextFresh()
		}
	})
}

func TestSnapshotsAreFetchedWhenWanted(t *testing.T) {
	t.Parallel()
	stills := jpegs(t)
	for _, declared := range []string{"image/jpeg", "application/octet-stream", "multipart/x-mixed-replace"} {
		c := newCamera()
		v := view(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if c.connections.Add(1) == 4 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			w.Header().Set("Content-Type", declared)
			_ = flush(w, "%s", stills[c.present()])
		}).URL)
		v.follow(c, 8)
	}
}

func TestCachedSnapshotIsTooOld(t *testing.T) {
	still := fixture.PlainFrame(t, 32, 32, image.White)
	var served atomic.Int32
	v := view(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if served.Add(1) < 5 {
			w.Header().Set("Age", "30")
		}
		_, _ = w.Write(still)
	}).URL)
	var warning error
	v.Warn = func(err error) { warning = err }
	check.Value(v.Grab())
	if served.Load() < 5 || !errors.Is(warning, errSlowSnapshot) {
		t.Errorf("got snapshot %d, and the warning %v", served.Load(), warning)
	}
}

func expectFault(t *testing.T, address, want string) {
	t.Helper()
	_, err := view(t, address).Grab()
	if err == nil {
		t.Fatalf("got a frame, want %q", want)
	}
	found := fault.Of(err)
	if text := found.Cause + found.Remedy; !strings.Contains(text, want) || strings.Contains(text, "s3cr3t") {
		t.Errorf("got %+v, want %q", found, want)
	}
}

func TestRecordingIsNoCamera(t *testing.T) {
	for _, options := range [][]string{
		h264("-f", "mp4", "-movflags", "faststart"), h264("-f", "mp4", "-movflags", "empty_moov+frag_keyframe"),
		h264("-f", "matroska"), h264("-f", "mpegts"), h264("-f", "flv"), h264("-f", "h264"),
		{"-c:v", "mjpeg", "-f", "avi"}, {"-c:v", "mjpeg", "-f", "matroska"}, {"-f", "mjpeg"}, {"-f", "mpjpeg"},
	} {
		content := film(t, 60, options...)
		for _, withLength := range []bool{true, false} {
			t.Run(fmt.Sprint(options[max(0, len(options)-3):], withLength), func(t *testing.T) {
				expectFault(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
					if withLength {
						w.Header().Set("Content-Length", fmt.Sprint(len(content)))
					}
					_ = flush(w, "%s", content)
				}).URL, "a recording, not a camera")
			})
		}
	}
	expectFault(t, rtspServer{camera: newCamera(), frame: func(int) []byte { return nil },
		description: "a=range:npt=0-30.5\r\n"}.start(t), "a recording, not a camera")
}

func TestFaultsAreNamed(t *testing.T) {
	text := func(body string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }).URL
	}
	closed := httptest.NewServer(nil)
	closed.Close()
	expectFault(t, closed.URL+"/?p=s3cr3t", "connection refused")
	expectFault(t, strings.Replace(closed.URL, "http", "rtsp", 1)+"/s3cr3t", "connection refused")
	expectFault(t, serve(t, http.NotFound).URL+"/s3cr3t", "404 Not Found")
	expectFault(t, text("<html><body>Log in"), "a page or text")
	expectFault(t, text("#EXTM3U\n#EXT-X-VERSION:3\n"), "HLS")
	expectFault(t, strings.Replace(rtspServer{}.start(t), "door:", "door:wrong", 1), "password_file")
	expectFault(t, rtspServer{algorithm: ", algorithm=SHA-256"}.start(t), "asks for a SHA-256 digest")
}

func TestRTSPFallsBackToUDP(t *testing.T) {
	t.Parallel()
	units := keyFrames(t, filmLength)
	for _, status := range []string{"461 Unsupported Transport", "500 Internal Server Error"} {
		c := newCamera()
		server := rtspServer{camera: c, frame: func(number int) []byte { return units[number] }, refuseTCP: status}
		view(t, server.start(t)).follow(c, 1)
	}
}

func TestSizeMayChangeInMidSession(t *testing.T) {
	t.Parallel()
	var current atomic.Pointer[[]byte]
	current.Store(&keyFrames(t, 1)[0])
	c := newCamera()
	v := view(t, rtspServer{camera: c, frame: func(int) []byte { return *current.Load() }}.start(t))
	v.nextFresh()
	for _, size := range []image.Point{image.Pt(320, 200), image.Pt(70, 16)} {
		current.Store(&keyFrames(t, 6, "-s", fmt.Sprintf("%dx%d", size.X, size.Y))[5])
		for picture.Size(v.frame.Pixels) != size {
			v.nextFresh()
		}
		if number := numberOf(v.frame); number != 5 {
			t.Errorf("at %v the picture reads %d", size, number)
		}
	}
}

// With a thread for each processor, the decoder would keep this camera's last frames.
func TestDecoderHoldsNoFrameBack(t *testing.T) {
	t.Parallel()
	pieces := fragments(t, 1)
	seen := make(chan struct{})
	defer close(seen)
	c := newCamera()
	var last atomic.Int32
	v := view(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = flush(w, "%s", pieces[0])
		first := c.present()
		last.Store(int32(first + 20))
		c.play(1, func(number int) error {
			if number > first+20 {
				<-seen
			}
			return flush(w, "%s", pieces[1+number])
		})
	}).URL)
	for number := -1; number != int(last.Load()); {
		number, _ = v.nextFresh()
	}
}
