package test

import (
	"flag"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

var killRounds = flag.Int("kill-rounds", 3, "how often to kill a door around a grant")

// A fakeRelay is a network relay with the paths /on and /off.
type fakeRelay struct {
	url        string
	on, broken atomic.Bool
	pulses     atomic.Int32
}

func startRelay(t *testing.T) *fakeRelay {
	relay := &fakeRelay{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if relay.broken.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		relay.on.Store(r.URL.Path == "/on")
		if r.URL.Path == "/on" {
			relay.pulses.Add(1)
		}
	}))
	t.Cleanup(server.Close)
	relay.url = server.URL
	return relay
}

func (d *door) unlocks() (unlocks []event.Unlock) {
	for _, record := range check.Value(audit.Read(d.path("data/audit"), audit.Filter{})) {
		if record.Unlock != nil {
			unlocks = append(unlocks, *record.Unlock)
		}
	}
	return unlocks
}

func TestLockOpensOnceForAResidentAndForNobodyElse(t *testing.T) {
	t.Parallel()
	gallery := t.TempDir()
	addPhotos(t, gallery, "a")
	addPhotos(t, gallery, "c")
	printed := glob(t, fixture.Data(t, "data", "nuaa", "print", "0010"), "*.jpg")[0]
	check.OK(t, os.Mkdir(gallery+"/printed", 0o700))
	check.OK(t, os.WriteFile(gallery+"/printed/1.jpg", read(t, printed), 0o600))
	model := train(t, gallery)
	camera, relay, d := startCamera(t), startRelay(t), newDoor(t)
	config := d.configure("cameras: [{source: %q}]\nlock: {url: %s/on}", camera.URL, relay.url)

	recording := newDoor(t).start("--config", config, "--model", model, "--source", clip(t, "a", "yes"))
	expect(t, recording.finish(), "a granted")

	d.start("--config", config, "--model", model)
	d.awaitHealth(`"status":"ok"`)
	camera.Show(standing(t, "d")...)
	d.stdout.await(t, event.ReasonNoMatch, 1)
	const sway = "crop=iw-24:ih-18:12+10*sin(3*t):9+6*cos(2*t),scale=640:480,noise=alls=4:allf=t"
	held := film(t, "-loop", "1", "-framerate", "10", "-t", "4", "-i", printed, "-vf", sway)
	camera.Show(fixture.ClipFrames(t, held, cameraRate)...)
	d.stdout.await(t, `"type":"spoof"`, 1)
	camera.Show(standing(t, "a")...)
	grant := d.stdout.awaitGrant(t, "a")
	fixture.Eventually(t, "the unlock's record", func() bool { return len(d.unlocks()) > 0 })

	relay.broken.Store(true)
	camera.Show(standing(t, "c")...)
	d.awaitHealth("the relay answered 500")
	d.stop()
	unlocks := d.unlocks()
	if len(unlocks) != 2 || unlocks[0].Event != grant.ID || !unlocks[0].Opened || unlocks[1].Opened {
		t.Errorf("the audit log has %+v", unlocks)
	}
	if pulses := relay.pulses.Load(); pulses != 1 {
		t.Errorf("%d pulses", pulses)
	}
}

// The config is broken after each kill, as it may be on a door that crashes.
func TestLockIsShutAfterAKill(t *testing.T) {
	t.Parallel()
	camera, relay := fixture.StartCamera(t, cameraRate, fixture.ResidentAgain.Frames(t)...), startRelay(t)
	photo, random := fixture.Resident.Photo(t), rand.New(rand.NewPCG(1, 1))
	unit := string(read(t, fixture.Root(t, "systemd", "facegate.service")))
	_, afterStop, _ := strings.Cut(unit, "ExecStopPost=-/usr/bin/facegate ")
	afterStop, _, _ = strings.Cut(afterStop, "\n")
	for round := range *killRounds {
		d := newDoor(t)
		d.env = []string{"RUNTIME_DIRECTORY=" + d.home}
		config := d.configure("liveness: 'off'\ncameras: [{source: %q}]\n"+
			"lock: {url: %[2]s/on, off_url: %[2]s/off, pulse: 1m}", camera.URL, relay.url)
		facegate(t, "people", "add", "--config", config, "Resident", photo)
		d.start("--config", config)
		if round > 0 && random.IntN(2) == 0 {
			d.awaitFrames(float64(1 + random.IntN(5)))
		} else {
			fixture.Eventually(t, "the lock to open", relay.on.Load)
		}
		check.OK(t, d.command.Process.Kill())
		d.wait()
		d.configure("lock: [")

		command := exec.Command(fixture.Binary(t), strings.Fields(afterStop)...)
		command.Env = d.command.Env
		if output, err := command.CombinedOutput(); err != nil || relay.on.Load() {
			t.Fatalf("round %d left the lock open: %v %s", round, err, output)
		}
	}
}
