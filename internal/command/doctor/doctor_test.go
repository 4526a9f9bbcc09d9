package doctor

import (
	"bytes"
	"fmt"
	"image/color"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"facegate/daemon/config"
	"facegate/daemon/health"
	"facegate/daemon/metrics"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
	"facegate/models"
	"facegate/models/builtin"
)

func write(t *testing.T, path, content string, mode os.FileMode) string {
	t.Helper()
	check.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check.OK(t, os.WriteFile(path, []byte(content), mode))
	check.OK(t, os.Chmod(path, mode))
	return path
}

// expect requires a finding of this grade whose text, remedy included, has all the words.
func expect(t *testing.T, findings []Finding, grade Grade, words ...string) {
	t.Helper()
	var report bytes.Buffer
	Write(&report, findings)
	if !slices.ContainsFunc(findings, func(f Finding) bool {
		text := f.Subject + ": " + f.Detail + " " + f.Remedy
		return f.Grade == grade && (grade == OK) == (f.Remedy == "") &&
			!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}) {
		t.Errorf("no %s with %q in:\n%s", grade, words, &report)
	}
}

func settingsIn(dir string) config.Config {
	settings := config.Default()
	settings.Door = "front"
	settings.Metrics.Listen = ""
	settings.DataDir = dir
	settings.Models = dir
	settings.Gallery = filepath.Join(dir, "gallery")
	settings.Model = filepath.Join(dir, "model.lsgm")
	settings.Audit.Dir = filepath.Join(dir, "audit")
	return settings
}

func TestAWorkingDoorPassesAndIsNotChanged(t *testing.T) {
	server := mosquitto.Start(t, mosquitto.Users("front", "homeassistant"),
		mosquitto.ACL(fixture.Root(t, "contrib", "mosquitto", "facegate.acl")))
	listener := server.As("homeassistant").Subscribe(t, "#")
	camera := fixture.StartCamera(t, 15, fixture.PlainFrame(t, 320, 240, color.White))
	dir := t.TempDir()
	file := write(t, filepath.Join(dir, "facegate.yaml"), fmt.Sprintf(
		"{door: front, data_dir: data, models: %q, metrics: {listen: ''}, cameras: [{source: %q, timeout: 1m}], "+
			"broker: {url: 'mqtt://front:%s@%s'}}",
		fixture.Data(t, "models"), camera.URL, mosquitto.Password("front"), server.Address), 0o600)

	findings := Examine(t.Context(), config.Flags{File: file})
	expect(t, findings, OK, "camera main", "320x240")
	expect(t, findings, OK, "detector")
	expect(t, findings, OK, "liveness")
	expect(t, findings, OK, "no login cannot")
	expect(t, findings, OK, "permissions")
	expect(t, findings, Warning, "nobody is enrolled")
	var report bytes.Buffer
	if Write(&report, findings) > 0 || strings.Contains(report.String(), mosquitto.Password("front")) {
		t.Errorf("a failure or a password in:\n%s", &report)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 || len(listener.Settled(t)) > 0 {
		t.Errorf("left files %v, and messages %v", entries, listener.Messages())
	}
}

func TestABadConfigIsNamed(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "facegate.yaml"), "broker:\n  ulr: x\n", 0o600)
	expect(t, Examine(t.Context(), config.Flags{File: file}), Failure, "config", "ulr")
}

func TestCameraFaults(t *testing.T) {
	camera := fixture.StartCamera(t, 15, fixture.PlainFrame(t, 320, 240, color.White))
	camera.RequireLogin("admin", "hunter2")
	settings := settingsIn(t.TempDir())
	for source, remedy := range map[string]string{
		camera.URL: "password_file", "/dev/video-absent": "plug the camera in", "absent.mp4": "file that exists",
	} {
		settings.Cameras[0].Capture.Source = source
		expect(t, checkCameras(t.Context(), settings), Failure, remedy)
	}

	report := health.Report{Cameras: map[string]bool{"main": true}, Problems: []health.Problem{health.BrokerDown}}
	daemon := httptest.NewServer(metrics.New(func() health.Report { return report }).Handler())
	defer daemon.Close()
	settings.Cameras[0].Capture.Source = camera.URL
	settings.Metrics.Listen = daemon.Listener.Addr().String()
	expect(t, checkCameras(t.Context(), settings), Warning, "the running facegate gets frames")
	expect(t, checkDaemon(t.Context(), settings), Warning, "running facegate", health.BrokerDown.Message)
}

func TestPictureFaults(t *testing.T) {
	video := fixture.Resident.Video(t)
	filtered := func(filter string) string {
		path := filepath.Join(t.TempDir(), "clip.mkv")
		fixture.FFmpeg(t, "-i", video, "-vf", filter, "-c:v", "mjpeg", "-q:v", "3", path)
		return path
	}
	settings := settingsIn(t.TempDir())
	settings.Models = fixture.Models(t)
	examine := func(source string, rotate int) []Finding {
		settings.Cameras[0].Capture.Source = source
		settings.Cameras[0].Capture.Rotate = rotate
		return checkCameras(t.Context(), settings)
	}
	findings := examine(video, 0)
	expect(t, findings, OK, "upright face")
	if len(findings) != 2 {
		t.Errorf("a good picture gives %v", findings)
	}
	expect(t, examine(filtered("transpose=clock"), 0), Failure, "sideways", "rotate to 270")
	expect(t, examine(filtered("transpose=clock"), 90), Failure, "upside down", "rotate to 270")
	expect(t, examine(filtered("scale=96:72,pad=320:240:100:80:tan"), 0), Warning, "too small")
	expect(t, examine(filtered("hue=s=0"), 0), Warning, "too little colour")
	frozen := fixture.StartCamera(t, 10, fixture.ClipFrames(t, video, 1)[0])
	expect(t, examine(frozen.URL, 0), Failure, "the same picture")
}

func TestModelFaults(t *testing.T) {
	settings := settingsIn(t.TempDir())
	expect(t, checkNetworks(settings), Warning, "cascade", "facegate models fetch")
	expect(t, checkNetworks(settings), Failure, "nobody can be granted", "facegate models fetch")
	expect(t, checkNetworks(settings), Warning, "verifier", "one photo", "facegate models fetch")
	settings.Visits.Liveness = "off"
	expect(t, checkNetworks(settings), Warning, "a photo of an enrolled person")

	write(t, settings.Model, "not a model", 0o600)
	expect(t, checkPeople(settings), Failure, "facegate train")
	model := &models.Model{Method: models.LSGM, Fingerprint: "another", People: []models.Person{{ID: "p", Name: "Zoë"}}}
	check.OK(t, model.Save(settings.Model))
	expect(t, checkPeople(settings), Failure, "another release")
	write(t, filepath.Join(settings.Gallery, "Zoë", "1.jpg"), "", 0o600)
	expect(t, checkPeople(settings), Warning, "builds the model")
	model.Fingerprint = builtin.Fingerprint()
	check.OK(t, model.Save(settings.Model))
	expect(t, checkPeople(settings), Warning, "Zoë", "no usable photo")

	settings.Fleet.KeyFile = filepath.Join(settings.DataDir, "door.key")
	expect(t, checkPeople(settings), Failure, "fleet.key_file")
}

func TestBrokerFaults(t *testing.T) {
	settings := settingsIn(t.TempDir())
	expect(t, checkBroker(t.Context(), settings), Warning, "set broker.url")

	open := mosquitto.Start(t)
	settings.Broker.URL = open.URL
	expect(t, checkBroker(t.Context(), settings), Warning, "anybody", "facegate.acl")
	open.Kill()
	expect(t, checkBroker(t.Context(), settings), Failure, "start the broker")

	lax := mosquitto.Start(t, mosquitto.Users("front"))
	settings.Broker.URL = "mqtt://front:" + mosquitto.Password("front") + "@" + lax.Address
	expect(t, checkBroker(t.Context(), settings), Warning, "no ACL is in force")

	guarded := mosquitto.Start(t, mosquitto.Users("back"),
		mosquitto.ACL(fixture.Root(t, "contrib", "mosquitto", "facegate.acl")))
	settings.Broker.URL = guarded.URL
	expect(t, checkBroker(t.Context(), settings), Failure, "check username")
	settings.Broker.Username = "back"
	settings.Broker.PasswordFile = guarded.PasswordFile("back")
	expect(t, checkBroker(t.Context(), settings), Failure, `log in as "front"`)
}

func TestPermissionFaults(t *testing.T) {
	dir := t.TempDir()
	check.OK(t, os.Chmod(dir, 0o755))
	check.OK(t, os.Chmod(filepath.Dir(dir), 0o755))
	user := daemonAccount(config.Config{})
	if user.uid == 0 { // nothing is denied to root
		user = account{name: "nobody", uid: 65534, gid: 65534}
		check.OK(t, os.Chown(dir, user.uid, user.gid))
	}
	settings := settingsIn(dir)
	expect(t, checkPermissions(settings, user), OK, "has what it needs")

	check.OK(t, os.Mkdir(settings.Audit.Dir, 0o500))
	settings.Broker.PasswordFile = write(t, filepath.Join(dir, "it's locked"), "x", 0)
	settings.Web.KeyFile = write(t, filepath.Join(dir, "web.key"), "x", 0o644)
	write(t, filepath.Join(dir, "copied.jpg"), "x", 0)
	findings := checkPermissions(settings, user)
	expect(t, findings, Failure, "cannot write in "+settings.Audit.Dir, "sudo chown -R "+user.name)
	expect(t, findings, Failure, "cannot read", `it'\''s locked'`)
	expect(t, checkPermissions(settingsIn(dir), user), Failure, "cannot read", "sudo chown -R")
	if info, err := os.Stat(os.TempDir()); err == nil && info.Mode()&0o001 != 0 {
		expect(t, findings, Warning, "every user", "web.key", "chmod o-rwx")
	}

	user.service = true
	settings.Broker.CAFile = "/home/pi/ca.crt"
	settings.Broker.PasswordFile = "mqtt"
	findings = checkPermissions(settings, user)
	expect(t, findings, Warning, "ReadWritePaths="+settings.Gallery)
	expect(t, findings, Warning, `credential "mqtt"`, "LoadCredential")
	expect(t, findings, Failure, "sandbox hides /home/pi/ca.crt")
}
