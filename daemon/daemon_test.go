package daemon

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"facegate/capture"
	"facegate/daemon/web"
	"facegate/internal/event"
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

	var p pipeline
	var asked atomic.Int32
	p.beat.Store(int64(capture.Now() - stuckAfter))
	s := startService(func() bool {
		asked.Add(1)
		return p.progressing()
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
	if told := readUntil("READY=1"); strings.Contains(told, "WATCHDOG") || !strings.Contains(told, "EXTEND_TIMEOUT_USEC=") {
		t.Errorf("while loading and stuck, systemd was told %s", told)
	}
	p.beat.Store(int64(capture.Now()))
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

func TestPicturesAreFewAndGoWithTheirPerson(t *testing.T) {
	var p pictures
	for i := range recentVisits + 1 {
		p.put(fmt.Sprint(i), []byte("first"))
	}
	p.put("1", []byte("better"))
	if got := p.claim(event.Event{Visit: "1", Person: &event.Person{ID: "leaves"}}); string(got) != "better" {
		t.Errorf("the event got %q", got)
	}
	p.claim(event.Event{Visit: "2", LooksLike: "leaves"})
	p.claim(event.Event{Visit: "3", Person: &event.Person{ID: "stays"}})
	p.keepOnly(func(person string) bool { return person == "stays" })
	for visit, want := range map[string]bool{"0": false, "1": false, "2": false, "3": true, "4": true} {
		if _, kept := p.get(visit); kept != want {
			t.Errorf("visit %s: kept is %v", visit, kept)
		}
	}
}

func TestFramesAreWantedOnlyByViewersWhoKeepUp(t *testing.T) {
	var v viewers
	expect := func(when string, wantWatched, wantWaiting bool) {
		t.Helper()
		if watched, waiting := v.state(); watched != wantWatched || waiting != wantWaiting {
			t.Errorf("%s: watched %v, waiting %v", when, watched, waiting)
		}
	}
	expect("at first", false, false)
	ctx, leave := context.WithCancel(t.Context())
	views := v.add(ctx)
	expect("with a viewer", true, true)
	v.send(web.View{Width: 1})
	v.send(web.View{Width: 2})
	expect("with a slow viewer", true, false)
	leave()
	if view := <-views; view.Width != 1 {
		t.Errorf("got %+v", view)
	}
	if _, open := <-views; open {
		t.Error("a missed frame was queued")
	}
	expect("in the end", false, false)
}
