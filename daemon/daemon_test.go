package daemon

import (
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"facegate/internal/testkit/fixture"
)

func TestWatchdogIsFedOnlyWhileThePipelineMoves(t *testing.T) {
	address := filepath.Join(t.TempDir(), "n")
	socket, err := net.ListenPacket("unixgram", address)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	t.Setenv("NOTIFY_SOCKET", address)
	t.Setenv("WATCHDOG_USEC", "30000")

	var progressing atomic.Bool
	var asked atomic.Int32
	s := startNotifier(func() bool {
		asked.Add(1)
		return progressing.Load()
	})
	defer s.close()
	readUntil := func(last string) (before string) {
		for message := make([]byte, 100); ; {
			_ = socket.SetReadDeadline(time.Now().Add(time.Minute))
			n, _, err := socket.ReadFrom(message)
			if err != nil {
				t.Fatal(err)
			}
			if string(message[:n]) == last {
				return before
			}
			before += string(message[:n])
		}
	}
	fixture.Eventually(t, "three rounds", func() bool { return asked.Load() >= 3 })
	go s.ready()
	told := readUntil("READY=1")
	if strings.Contains(told, "WATCHDOG") || !strings.Contains(told, "EXTEND_TIMEOUT_USEC=") {
		t.Errorf("while loading and stuck, systemd was told %s", told)
	}
	progressing.Store(true)
	readUntil("WATCHDOG=1")
}

func TestJournalLinesHaveAPriorityAndNoPassword(t *testing.T) {
	var text strings.Builder
	log := NewLogger(&text, true)
	log.Info("ready", "note", "a level=ERROR b")
	log.Error("camera offline", "source", "rtsp://me:hunter2@camera.invalid/")
	want := "<6>msg=ready note=\"a level=ERROR b\"\n<3>msg=\"camera offline\" source=rtsp://me:***@camera.invalid/\n"
	if text.String() != want {
		t.Errorf("got %q", text.String())
	}
}
