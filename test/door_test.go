package test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// A transcript collects output while it is being read.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

func (t *transcript) await(test *testing.T, text string, times int) {
	test.Helper()
	fixture.Eventually(test, fmt.Sprintf("%d times %q", times, text), func() bool {
		return strings.Count(t.String(), text) >= times
	})
}

// events parses the whole lines so far.
func (t *transcript) events(test *testing.T) (events []event.Event) {
	test.Helper()
	for line := range strings.Lines(t.String()) {
		if strings.HasSuffix(line, "\n") {
			var e event.Event
			check.OK(test, json.Unmarshal([]byte(line), &e))
			events = append(events, e)
		}
	}
	return events
}

// awaitGrant waits for a person's first grant.
func (t *transcript) awaitGrant(test *testing.T, name string) (grant event.Event) {
	test.Helper()
	fixture.Eventually(test, "a grant for "+name, func() bool {
		for _, grant = range t.events(test) {
			if grant.Granted && grant.Person.Name == name {
				return true
			}
		}
		return false
	})
	return grant
}

// summarise writes "a granted", "a disabled" or "unknown no_match".
func summarise(events []event.Event) (summaries []string) {
	for _, e := range events {
		who, what := string(e.Type), e.Reason
		if e.Person != nil {
			who = e.Person.Name
		}
		if e.Granted {
			what = "granted"
		}
		summaries = append(summaries, who+" "+what)
	}
	return summaries
}

func expect(t *testing.T, events []event.Event, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, summarise(events)); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}

// A door is one facegate run, with a home of its own.
type door struct {
	t              *testing.T
	home           string
	env            []string
	metrics, page  string // host:port; there is no page if it is empty
	command        *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

func newDoor(t *testing.T) *door {
	t.Helper()
	// Not t.TempDir, whose long names do not fit a Unix socket's address.
	home, err := os.MkdirTemp("", "door")
	check.OK(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	return &door{t: t, home: home, metrics: freeAddress(t)}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (d *door) path(name string) string { return filepath.Join(d.home, name) }

// configure writes the config of a door called front, with more settings, and returns its path.
func (d *door) configure(format string, args ...any) string {
	d.t.Helper()
	text := fmt.Sprintf("door: front\ndata_dir: data\nmodels: %s\nweb: {listen: %q}\nmetrics: {listen: %q}\n",
		fixture.Models(d.t), d.page, d.metrics)
	check.OK(d.t, os.WriteFile(d.path("facegate.yaml"), []byte(text+fmt.Sprintf(format, args...)), 0o600))
	return d.path("facegate.yaml")
}

func (d *door) start(args ...string) *door {
	d.t.Helper()
	d.command = exec.Command(fixture.Binary(d.t), append([]string{"run"}, args...)...)
	d.command.Env = append(os.Environ(), "HOME="+d.home, "XDG_DATA_HOME=", "STATE_DIRECTORY=", "NOTIFY_SOCKET=")
	d.command.Env = append(d.command.Env, d.env...)
	d.command.Stdout, d.command.Stderr = &d.stdout, &d.stderr
	check.OK(d.t, d.command.Start())
	d.exited = make(chan struct{})
	go func() {
		_ = d.command.Wait() // wait reads the status
		close(d.exited)
	}()
	d.t.Cleanup(func() {
		_ = d.command.Process.Kill()
		<-d.exited
		if d.t.Failed() {
			d.t.Logf("stdout:\n%s\nstderr:\n%s", &d.stdout, &d.stderr)
		}
	})
	return d
}

func (d *door) running() bool {
	select {
	case <-d.exited:
		return false
	default:
		return true
	}
}

func (d *door) wait() (status int) {
	d.t.Helper()
	fixture.Eventually(d.t, "facegate to exit", func() bool { return !d.running() })
	return d.command.ProcessState.ExitCode()
}

// finish waits for a clean exit, and returns the events that were printed.
func (d *door) finish() []event.Event {
	d.t.Helper()
	if status := d.wait(); status != 0 {
		d.t.Fatalf("exit status %d", status)
	}
	return d.stdout.events(d.t)
}

func (d *door) stop() []event.Event {
	d.t.Helper()
	check.OK(d.t, d.command.Process.Signal(syscall.SIGTERM))
	return d.finish()
}

// reload returns once the log has the given words once more.
func (d *door) reload(answer string) {
	d.t.Helper()
	before := strings.Count(d.stderr.String(), answer)
	check.OK(d.t, d.command.Process.Signal(syscall.SIGHUP))
	d.stderr.await(d.t, answer, before+1)
}

// get reads from the metrics port.
func (d *door) get(path string) string { return get("http://" + d.metrics + path) }

// get returns the body at a URL, or "" while nothing listens.
func get(url string, cookies ...*http.Cookie) string {
	request := check.Value(http.NewRequest(http.MethodGet, url, nil))
	for _, cookie := range cookies {
		request.AddCookie(cookie)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func (d *door) awaitHealth(text string) {
	d.t.Helper()
	fixture.Eventually(d.t, "health with "+text, func() bool { return strings.Contains(d.get("/health"), text) })
}

// metric returns the value of one series, or 0.
func (d *door) metric(series string) (value float64) {
	_, rest, _ := strings.Cut(d.get("/metrics"), "\n"+series+" ")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// awaitFrames returns when the main camera's pipeline has examined so many more frames.
func (d *door) awaitFrames(more float64) {
	d.t.Helper()
	const frames = `facegate_frames_total{camera="main"}`
	want := d.metric(frames) + more
	fixture.Eventually(d.t, "more frames", func() bool { return d.metric(frames) >= want })
}

// play runs facegate on a video file with flags alone.
func play(t *testing.T, model, video string, flags ...string) []event.Event {
	t.Helper()
	flags = append([]string{"--model", model, "--source", video, "--models", fixture.Models(t)}, flags...)
	return newDoor(t).start(flags...).finish()
}
