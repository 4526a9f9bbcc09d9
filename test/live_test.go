package test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

// watch starts a door with the residents on one camera, and returns once frames arrive.
func (d *door) watch(source, settings string) *door {
	d.t.Helper()
	d.start("--config", d.configure("cameras: [{source: %q}]\n%s", source, settings), "--model", residents(d.t))
	d.awaitHealth(`"main":true`)
	return d
}

func (d *door) audited() (events []event.Event) {
	d.t.Helper()
	records, err := audit.Read(d.path("data/audit"), audit.Filter{})
	check.OK(d.t, err)
	for _, record := range records {
		if record.Event != nil {
			events = append(events, *record.Event)
		}
	}
	return events
}

// addSnapshot puts a picture of a spoof of the person among a running door's snapshots.
func addSnapshot(t *testing.T, auditDir, person string) (path string) {
	t.Helper()
	config := audit.DefaultConfig()
	config.Dir = t.TempDir()
	config.Snapshots = true
	log, err := audit.Open(config)
	check.OK(t, err)
	check.OK(t, log.KeepSnapshot(1, event.Event{Type: event.Spoof, LooksLike: person}, []byte("picture")))
	check.OK(t, log.Close())
	check.OK(t, os.Rename(filepath.Join(config.Dir, "snapshots"), filepath.Join(auditDir, "snapshots")))
	return glob(t, auditDir, "snapshots/*.jpg")[0]
}

func TestEmptyInstallStartsAndTakesItsFirstPerson(t *testing.T) {
	t.Parallel()
	camera, d := startCamera(t), newDoor(t)
	d.start("--config", d.configure("cameras: [{source: %q}]", camera.URL))
	d.awaitHealth(`"people":0`)
	camera.Show(standing(t, "a")...)
	d.stdout.await(t, "no_match", 1)
	addPhotos(t, d.path("data/gallery"), "a")

	snapshot := addSnapshot(t, d.path("data/audit"), d.stdout.awaitGrant(t, "a").Person.ID)
	check.OK(t, os.RemoveAll(d.path("data/gallery/a")))
	d.awaitHealth(`"people":0`)
	fixture.Eventually(t, "the removed person's snapshot to go", func() bool {
		_, err := os.Stat(snapshot)
		return errors.Is(err, fs.ErrNotExist)
	})
	if starts := strings.Count(d.stderr.String(), "camera online"); starts != 1 {
		t.Errorf("the camera was started %d times", starts)
	}
}

func TestCamerasAreWatchedSeparately(t *testing.T) {
	t.Parallel()
	outside, inside, d := startCamera(t), startCamera(t), newDoor(t)
	d.start("--model", residents(t), "--config", d.configure(
		"cameras: [{name: outside, source: %q}, {name: inside, source: %q}, {name: broken, source: /dev/video63}]",
		outside.URL, inside.URL))
	outside.Show(standing(t, "a")...)
	inside.Show(standing(t, "c")...)
	if a, c := d.stdout.awaitGrant(t, "a"), d.stdout.awaitGrant(t, "c"); a.Camera != "outside" || c.Camera != "inside" {
		t.Errorf("a was at %s and c at %s", a.Camera, c.Camera)
	}
	d.awaitHealth(`{"status":"degraded","progressing":true,"cameras":{"broken":false,"inside":true,"outside":true}`)
	for _, stage := range []string{"detect", "recognise", "liveness", "frame"} {
		if d.metric(fmt.Sprintf(`facegate_stage_seconds_sum{camera="inside",stage=%q}`, stage)) == 0 {
			t.Errorf("no time for %s", stage)
		}
	}
	if printed, audited := d.stop(), d.audited(); len(audited) != len(printed) {
		t.Errorf("printed %v, audited %v", summarise(printed), summarise(audited))
	}
}

// listenAsSystemd collects what the door tells its service manager.
func (d *door) listenAsSystemd(watchdog time.Duration) *transcript {
	d.t.Helper()
	socket, err := net.ListenPacket("unixgram", d.path("notify"))
	check.OK(d.t, err)
	d.t.Cleanup(func() { _ = socket.Close() })
	d.env = append(d.env, "NOTIFY_SOCKET="+d.path("notify"), fmt.Sprint("WATCHDOG_USEC=", watchdog.Microseconds()))
	var told transcript
	go func() {
		for message := make([]byte, 256); ; {
			n, _, err := socket.ReadFrom(message)
			if err != nil {
				return
			}
			fmt.Fprintf(&told, "%s\n", message[:n])
		}
	}()
	return &told
}

func TestStalledStreamGoesOfflineAndRecovers(t *testing.T) {
	t.Parallel()
	camera, broker, d := startCamera(t), mosquitto.Start(t), newDoor(t)
	health := broker.Subscribe(t, "facegate/front/camera/main")
	systemd := d.listenAsSystemd(time.Second)
	d.watch(camera.URL, fmt.Sprintf("broker: {url: %q}", broker.URL))
	health.Await(t, event.Online)

	// A visit that the stall cuts short still gets its event.
	camera.Show(standing(t, "d")...)
	const recognised = `facegate_stage_seconds_count{camera="main",stage="recognise"}`
	fixture.Eventually(t, "two observations", func() bool { return d.metric(recognised) >= 2 })
	camera.Stall()
	d.stdout.await(t, "no_match", 1)
	health.Await(t, event.Offline)
	d.awaitHealth(`{"status":"degraded","progressing":true`)
	systemd.await(t, "WATCHDOG=1", strings.Count(systemd.String(), "WATCHDOG=1")+3)
	broker.Subscribe(t, "facegate/front/status").Await(t, event.Online)

	camera.Show(standing(t, "a")...)
	camera.Resume()
	health.Await(t, event.Online)
	d.stdout.awaitGrant(t, "a")

	camera.Stall()
	d.stop()
	systemd.await(t, "STOPPING=1", 1)
}

func TestFrozenBrokerHoldsNothingUpAndOpensNothingLate(t *testing.T) {
	t.Parallel()
	camera, broker := startCamera(t), mosquitto.Start(t)
	published, forwarded := broker.Subscribe(t, "facegate/front/event"), broker.Subscribe(t, "facegate/front/audit")
	d := newDoor(t).watch(camera.URL, fmt.Sprintf("broker: {url: %q}\nexpires_after: 1s", broker.URL))
	d.awaitHealth(`"broker":true`)

	broker.Freeze()
	camera.Show(standing(t, "a")...)
	d.stdout.awaitGrant(t, "a")
	d.awaitHealth(`"broker":false`)
	camera.Show(standing(t, "c")...)
	missed := d.stdout.awaitGrant(t, "c")
	fixture.Eventually(t, "the grant to expire", func() bool { return time.Now().After(missed.Expires) })
	broker.Thaw()

	has := func(messages []mosquitto.Message) bool {
		return slices.ContainsFunc(messages, func(m mosquitto.Message) bool {
			return strings.Contains(string(m.Payload), missed.ID)
		})
	}
	fixture.Eventually(t, "the audit topic", func() bool { return has(forwarded.Messages()) })
	if has(published.Settled(t)) {
		t.Error("an expired grant was published")
	}
	if audited := summarise(d.audited()); !slices.Contains(audited, "a granted") ||
		!slices.Contains(audited, "c granted") {
		t.Errorf("audited %v", audited)
	}
}

func TestIdleDoorWritesNothing(t *testing.T) {
	t.Parallel()
	d := newDoor(t).watch(startCamera(t).URL, "")
	d.awaitFrames(5)
	written := func() string {
		state := d.stdout.String() + d.stderr.String()
		check.OK(t, filepath.Walk(d.home, func(path string, info os.FileInfo, err error) error {
			if err == nil {
				state += fmt.Sprintln(path, info.Size(), info.ModTime())
			}
			return err
		}))
		return state
	}
	before := written()
	d.awaitFrames(15)
	if after := written(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestPasswordsShowNowhere(t *testing.T) {
	t.Parallel()
	const cameraPassword, wrongPassword = "c@mera/Secret", "wrongSecret"
	camera, broker, d := startCamera(t), mosquitto.Start(t, mosquitto.Users("front", "reader")), newDoor(t)
	camera.RequireLogin("me", cameraPassword)
	camera.Show(standing(t, "a")...)
	everything := broker.As("reader").Subscribe(t, "#")
	check.OK(t, os.WriteFile(d.path("camera"), []byte(cameraPassword+"\n"), 0o600))
	d.env = []string{"CREDENTIALS_DIRECTORY=" + d.home}
	login := func(url, user string) string { return strings.Replace(url, "://", "://"+user+"@", 1) }
	d.start("--model", residents(t), "--config", d.configure(
		"broker: {url: %q, password_file: %q}\ncameras: [{source: %q, password_file: camera}, {name: refused, "+
			"source: %q}]",
		login(broker.URL, "front"), broker.PasswordFile("front"), login(camera.URL, "me"),
		login(camera.URL, "me:"+wrongPassword)))
	d.awaitHealth(`"broker":true`)
	d.stdout.awaitGrant(t, "a")
	d.stderr.await(t, "camera offline", 1)

	places := map[string]string{"metrics": d.get("/metrics") + d.get("/health")}
	for _, child := range d.children() {
		command, _ := os.ReadFile("/proc/" + child + "/cmdline")
		environment, _ := os.ReadFile("/proc/" + child + "/environ")
		places["children"] += string(command) + string(environment)
	}
	d.stop()
	places["log"] = d.stderr.String()
	places["events"] = d.stdout.String()
	places["audit log"] = fmt.Sprint(d.audited())
	for _, message := range everything.Settled(t) {
		places["broker"] += message.Topic + string(message.Payload)
	}
	if len(places) != 6 {
		t.Errorf("only %d places to look in", len(places))
	}
	for place, text := range places {
		if text == "" || strings.Contains(text, "Secret") || strings.Contains(text, mosquitto.Password("front")) {
			t.Errorf("%s: empty, or with a password", place)
		}
	}
}

// children lists the ids of the door's own child processes.
func (d *door) children() (ids []string) {
	parent := fmt.Sprintf("\nPPid:\t%d\n", d.command.Process.Pid)
	for _, path := range glob(d.t, "/proc", "[0-9]*/status") {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), parent) {
			ids = append(ids, filepath.Base(filepath.Dir(path)))
		}
	}
	return ids
}
