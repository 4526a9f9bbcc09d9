package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"gocv.io/x/gocv"

	"facegate/capture/internal/picture"
	"facegate/capture/internal/video"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	red  = color.RGBA{R: 200, G: 30, B: 30, A: 255}
	blue = color.RGBA{R: 30, G: 30, B: 200, A: 255}
)

// longTimeout keeps a loaded machine from restarting a reader that a test does not disturb.
const longTimeout = time.Minute

// watched is a source with a record of its health.
type watched struct {
	Source
	mutex  sync.Mutex
	states []bool
}

func watch(t testing.TB, config Config) *watched {
	t.Helper()
	source := &watched{}
	var err error
	source.Source, err = Open(t.Context(), config, func(health Health) {
		source.mutex.Lock()
		defer source.mutex.Unlock()
		source.states = slices.Compact(append(source.states, health.Online))
	})
	check.OK(t, err)
	t.Cleanup(func() { source.Close() })
	return source
}

func (w *watched) history() []bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Clone(w.states)
}

func (w *watched) await(t *testing.T, online bool) {
	t.Helper()
	fixture.Eventually(t, fmt.Sprint("online = ", online), func() bool {
		states := w.history()
		return len(states) > 0 && states[len(states)-1] == online
	})
}

func next(t testing.TB, source Source, notBefore time.Duration) Frame {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	frame, err := source.Next(ctx, notBefore)
	check.OK(t, err)
	return frame
}

func shows(frame Frame, at image.Point, want color.RGBA) bool {
	got := frame.Image.GetVecbAt(at.Y, at.X)
	for i, level := range []uint8{want.B, want.G, want.R} {
		if max(got[i], level)-min(got[i], level) > 8 {
			return false
		}
	}
	return true
}

var corner = image.Pt(4, 4)

func awaitColour(t *testing.T, source Source, want color.RGBA) {
	t.Helper()
	fixture.Eventually(t, fmt.Sprint("a frame of ", want), func() bool {
		return shows(next(t, source, 0), corner, want)
	})
}

func children(t *testing.T) (pids []int) {
	t.Helper()
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 1 && fields[1] == strconv.Itoa(os.Getpid()) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func onlyChild(t *testing.T) int {
	t.Helper()
	pids := children(t)
	if len(pids) != 1 {
		t.Fatalf("children: %v, want one", pids)
	}
	return pids[0]
}

func startCamera(t testing.TB) *fixture.Camera {
	return fixture.StartCamera(t, 25, fixture.PlainFrame(t, 160, 120, red))
}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check.OK(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func TestCameraFollowsSceneAndSize(t *testing.T) {
	camera := startCamera(t)
	source := watch(t, Config{Source: camera.URL, Rotate: 90, Timeout: longTimeout})
	frame := next(t, source, 0)
	if size := picture.Size(frame.Image); size != image.Pt(120, 160) || !shows(frame, corner, red) {
		t.Fatalf("got %v of %v", size, frame.Image.GetVecbAt(4, 4))
	}
	if later := frame.At + 300*time.Millisecond; next(t, source, later).At < later {
		t.Error("a frame came before its time")
	}
	camera.Show(fixture.PlainFrame(t, 320, 200, blue))
	awaitColour(t, source, blue)
	if size := picture.Size(next(t, source, 0).Image); size != image.Pt(200, 320) {
		t.Errorf("got %v after the camera changed its size", size)
	}
	source.Close()
	if got := source.history(); !slices.Equal(got, []bool{true}) {
		t.Errorf("health: %v", got)
	}
	if pids := children(t); len(pids) > 0 {
		t.Errorf("children after Close: %v", pids)
	}
	if _, err := source.Next(t.Context(), 0); !errors.Is(err, os.ErrClosed) {
		t.Errorf("Next after Close: %v", err)
	}
}

func TestSlowConsumerKeepsItsFrameThenGetsTheNewest(t *testing.T) {
	camera := startCamera(t)
	source := watch(t, Config{Source: camera.URL, Timeout: longTimeout})
	held := next(t, source, 0)
	other := watch(t, Config{Source: camera.URL, Timeout: longTimeout})
	camera.Show(fixture.PlainFrame(t, 160, 120, blue))
	awaitColour(t, other, blue)
	next(t, other, Now()+MaxAge)
	if !shows(held, corner, red) {
		t.Error("the frame changed while it was held")
	}
	if !shows(next(t, source, 0), corner, blue) {
		t.Error("got a frame from the backlog")
	}
}

func TestFrameForAnAbandonedCallGoesStale(t *testing.T) {
	source := watch(t, Config{Source: startCamera(t).URL, Timeout: longTimeout})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := source.Next(ended, 0); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	source.await(t, true)
	stale := Now() + MaxAge + 200*time.Millisecond
	fixture.Eventually(t, "the frame to age", func() bool { return Now() > stale })
	asked := Now()
	if age := asked - next(t, source, 0).At; age > MaxAge {
		t.Errorf("the frame is %v old", age)
	}
}

func TestCameraRecovers(t *testing.T) {
	signal := func(signal syscall.Signal) func(*testing.T, *fixture.Camera) {
		return func(t *testing.T, _ *fixture.Camera) {
			check.OK(t, syscall.Kill(onlyChild(t), signal))
		}
	}
	for name, disturb := range map[string]func(*testing.T, *fixture.Camera){
		"stall":         func(_ *testing.T, camera *fixture.Camera) { camera.Stall() },
		"disconnection": func(_ *testing.T, camera *fixture.Camera) { camera.Disconnect() },
		"killed reader": signal(syscall.SIGKILL),
		"frozen reader": signal(syscall.SIGSTOP),
	} {
		t.Run(name, func(t *testing.T) {
			camera := startCamera(t)
			source := watch(t, Config{Source: camera.URL, Timeout: 1500 * time.Millisecond})
			next(t, source, 0)
			before := len(source.history())
			disturb(t, camera)
			fixture.Eventually(t, "offline", func() bool { return slices.Contains(source.history()[before:], false) })
			camera.Show(fixture.PlainFrame(t, 160, 120, blue))
			camera.Resume()
			awaitColour(t, source, blue)
			source.await(t, true)
			onlyChild(t)
		})
	}
}

func TestStalledCameraStopsWithItsContext(t *testing.T) {
	camera := startCamera(t)
	camera.Stall()
	ctx, cancel := context.WithCancel(t.Context())
	source, err := Open(ctx, Config{Source: camera.URL, Timeout: time.Hour}, nil)
	check.OK(t, err)
	defer source.Close()
	fixture.Eventually(t, "a connection", func() bool { return camera.Connections() > 0 })
	cancel()
	if _, err := source.Next(t.Context(), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("Next: %v", err)
	}
	fixture.Eventually(t, "the reader's end", func() bool { return len(children(t)) == 0 })
}

func TestDamagedJPEGIsSkipped(t *testing.T) {
	camera := startCamera(t)
	source := watch(t, Config{Source: camera.URL, Timeout: longTimeout})
	next(t, source, 0)
	camera.Show([]byte("\xff\xd8\xff\xe0 not a picture"), fixture.PlainFrame(t, 160, 120, blue))
	awaitColour(t, source, blue)
	for range 5 {
		if !shows(next(t, source, 0), corner, blue) {
			t.Fatal("got a damaged frame")
		}
	}
	if got := source.history(); !slices.Equal(got, []bool{true}) {
		t.Errorf("health: %v", got)
	}
}

const awkwardPassword = `s3cr3t p@ss:/#?%+&"é\`

func TestPasswordReachesOnlyTheCamera(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

	camera := startCamera(t)
	camera.RequireLogin("door", "another")
	source := watch(t, Config{
		Source:       strings.Replace(camera.URL, "://", "://door@", 1),
		PasswordFile: writeFile(t, "password", awkwardPassword+"\r\n"),
		Timeout:      longTimeout,
	})
	source.await(t, false)
	camera.RequireLogin("door", awkwardPassword)
	awaitColour(t, source, red)
	for _, name := range []string{"cmdline", "environ"} {
		visible, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", onlyChild(t), name))
		if err != nil || bytes.Contains(visible, []byte("s3cr3t")) {
			t.Errorf("the reader's %s shows the password, or: %v", name, err)
		}
	}
	source.Close()
	if text := log.String(); strings.Contains(text, "s3cr3t") || !strings.Contains(text, "401") {
		t.Errorf("the log must name the refusal and not the password:\n%s", text)
	}
}

func TestGStreamerPipeline(t *testing.T) {
	if !video.HasBackend(gocv.VideoCaptureGstreamer) {
		t.Skip("this OpenCV is built without GStreamer")
	}
	// A file's name stands in for the password, which must arrive as one value.
	still := writeFile(t, `a b "c" \ ! d=e`, string(fixture.PlainFrame(t, 160, 120, red)))
	awaitColour(t, watch(t, Config{
		Source:       "filesrc location={password} ! jpegdec ! imagefreeze is-live=true",
		PasswordFile: writeFile(t, "password", still),
		Timeout:      longTimeout,
	}), red)
	recording := "filesrc location=" + makeClip(t, "clip.avi", "-c:v", "mjpeg") + " ! avidemux ! jpegdec"
	if got := whyDown(t, recording); !strings.Contains(got, "a recording, not a camera") {
		t.Errorf("a recording in a pipeline: %s", got)
	}
}

// whyDown returns the cause and the remedy of a source that must fail.
func whyDown(t *testing.T, source string) string {
	t.Helper()
	opened, _, health := Try(t.Context(), Config{Source: source, Timeout: longTimeout})
	if opened != nil || health.Online || health.Remedy == "" {
		t.Fatalf("%s: got %+v", source, health)
	}
	return health.Cause + " => " + health.Remedy
}

func TestFailuresAreExplained(t *testing.T) {
	camera := startCamera(t)
	camera.RequireLogin("door", "right")
	t.Setenv("PATH", t.TempDir())
	for source, want := range map[string]string{
		strings.Replace(camera.URL, "://", "://door:s3cr3t@", 1): "(401) => check the user name",
		"/dev/no-such-camera": "no such file or directory => plug the camera in",
		"/dev/null":           "not a V4L2 camera",
		"rpicam":              "=> install rpicam-apps-lite",
		"filesrc location=/rtsp://door:s3cr3t@nowhere ! queue": "GStreamer",
	} {
		if got := whyDown(t, source); !strings.Contains(got, want) || strings.Contains(got, "s3cr3t") {
			t.Errorf("%s: got %s, want %q and no password", source, got, want)
		}
	}
}

func TestNoSpellingOfAPasswordIsLogged(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	closed := httptest.NewServer(nil)
	closed.Close()
	for _, source := range []string{
		"rtsp://u:s3cr3t@HOST/s", "rtsp://s3cr3t@HOST/s", "rtsp://HOST/user=admin_password=s3cr3t_channel=1.sdp",
		"rtsps://HOST/s3cr3t", "http://HOST/live/admin/s3cr3t/1", "http://HOST/video.cgi?u=admin&p=a b&s3cr3t",
		"http://HOST/?s3cr3t", "admin:s3cr3t@HOST/stream", "HOST/video.cgi?pw=s3cr3t", "rtsp:/HOST/s3cr3t",
		" http://HOST/s3cr3t", "HOST/s3cr3t",
	} {
		source = strings.Replace(source, "HOST", closed.Listener.Addr().String(), 1)
		if text := whyDown(t, source) + log.String(); strings.Contains(text, "s3cr3t") {
			t.Fatalf("%s: %s", source, text)
		}
	}
}

func TestUSBFramesAreNeverFilledInFromEarlierOnes(t *testing.T) {
	whole := fixture.PlainFrame(t, 160, 120, red)
	decoded := picture.New()
	defer decoded.Close()
	for data, want := range map[string]bool{
		string(whole): true, string(whole) + "\x00\x00": true, string(whole[:len(whole)-40]): false, "\x00\x00": false,
	} {
		coded := check.Value(gocv.NewMatFromBytes(1, len(data), gocv.MatTypeCV8UC1, []byte(data)))
		if got := decodeCoded(coded, decoded); got != want {
			t.Errorf("%d of %d bytes: decoded = %v", len(data), len(whole), got)
		}
		coded.Close()
	}
}
