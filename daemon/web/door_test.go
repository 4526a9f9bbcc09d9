package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/health"
	"facegate/daemon/pipeline"
	"facegate/detect"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people"
	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// awkwardNames must stay distinct, intact and inert.
var awkwardNames = []string{"C.G.B. Doe", "Zoë", "Zoé", "李明", "a/b", "+", "#", "..", "unknown", "=1+1", "<b>x</b>"}

// A testDoor is a real gallery and audit log, with a client logged in. It is its own camera.
type testDoor struct {
	client
	Deps
	log *audit.Log

	mutex    sync.Mutex
	scene    []pipeline.View
	zone     detect.Zone
	rotate   int
	pictures map[string][]byte
	health   health.Report
}

func newTestDoor(t testing.TB) *testDoor {
	dir := t.TempDir()
	modelsDir := fixture.Models(t)
	store, err := enrol.OpenStore(t.Context(), enrol.Config{
		Gallery: filepath.Join(dir, "gallery"), Model: filepath.Join(dir, "model"), Models: modelsDir,
	})
	check.OK(t, err)
	log, err := audit.Open(audit.Config{Dir: dir + "/audit", MaxMB: 1, Snapshots: true, SnapshotsMaxMB: 1})
	check.OK(t, err)
	t.Cleanup(func() { _ = log.Close() })
	check.OK(t, SetPassword(dir, testPassword))
	d := &testDoor{log: log, zone: detect.WholeFrame, pictures: map[string][]byte{}}
	d.Deps = Deps{
		Store: store, Cameras: d, AuditDir: log.Dir(), StateDir: dir, ModelsDir: modelsDir, Door: "front",
		Setup: d, Health: d.report, EraseRecent: d.eraseRecent,
		Audit: func(c event.Change) { _, _ = log.Append(audit.Record{Change: new(c.Stamped("front"))}) },
	}
	d.client = startSite(t, d.Deps)
	d.logIn(testPassword)
	return d
}

func (d *testDoor) Names() []string { return []string{"main"} }

func (d *testDoor) Zone(string) detect.Zone {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.zone
}

func (d *testDoor) CameraSetup(string) (detect.Zone, int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.zone, d.rotate
}

func (d *testDoor) SetCameraSetup(_ string, zone detect.Zone, rotate int) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.zone = zone
	d.rotate = rotate
	return nil
}

func (d *testDoor) report() health.Report {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.health
}

func (d *testDoor) setHealth(report health.Report) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.health = report
}

// A stall holds back requests without closing their connections.
type stall struct {
	next    http.Handler
	current atomic.Pointer[hold]
}

type hold struct {
	method string // empty for all
	ended  <-chan struct{}
}

func (s *stall) begin(t testing.TB, method string) (end func()) {
	ctx, end := context.WithCancel(t.Context())
	s.current.Store(&hold{method: method, ended: ctx.Done()})
	return end
}

func (s *stall) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if hold := s.current.Load(); hold != nil && (hold.method == "" || hold.method == r.Method) {
		<-hold.ended
	}
	s.next.ServeHTTP(w, r)
}

func (d *testDoor) show(scene ...pipeline.View) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.scene = scene
}

func (d *testDoor) showResident(faces ...pipeline.ViewFace) {
	var scene []pipeline.View
	for _, frame := range framesOf(d.t, fixture.Resident) {
		scene = append(scene, pipeline.View{JPEG: frame, Width: 640, Height: 480, Faces: faces})
	}
	d.show(scene...)
}

// Watch plays the scene once.
func (d *testDoor) Watch(ctx context.Context, _ string) (<-chan pipeline.View, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	views := make(chan pipeline.View)
	scene := d.scene
	go func() {
		defer close(views)
		for _, view := range scene {
			select {
			case views <- view:
			case <-ctx.Done():
				return
			}
		}
	}()
	return views, nil
}

func (d *testDoor) VisitPicture(id string) ([]byte, bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	jpeg, kept := d.pictures[id]
	return jpeg, kept
}

func (d *testDoor) eraseRecent(shows func(jpeg []byte) bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	maps.DeleteFunc(d.pictures, func(_ string, jpeg []byte) bool { return shows(jpeg) })
}

// record logs an event as the daemon would. jpeg may be nil.
func (d *testDoor) record(e event.Event, jpeg []byte) event.Event {
	return d.recordDelivery(e, jpeg, audit.Delivered)
}

func (d *testDoor) recordDelivery(e event.Event, jpeg []byte, delivery audit.Delivery) event.Event {
	e.ID = event.NewID()
	e.Time = cmp.Or(e.Time, time.Now())
	e.Camera = "main"
	if e.Visit == "" {
		e.Visit = event.NewID()
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if jpeg != nil {
		d.pictures[e.Visit] = jpeg
	}
	seq, err := d.log.Append(audit.Record{Event: &e, Delivery: delivery})
	check.OK(d.t, err)
	check.OK(d.t, d.log.KeepSnapshot(seq, e, jpeg))
	return e
}

func grantTo(person people.Person) event.Event {
	return event.Event{Type: event.Known, Person: &event.Person{ID: person.ID, Name: person.Name}, Granted: true}
}

var sampleFrames = map[fixture.Sample][][]byte{}

func framesOf(t testing.TB, sample fixture.Sample) [][]byte {
	if sampleFrames[sample] == nil {
		sampleFrames[sample] = sample.Frames(t)
	}
	return sampleFrames[sample]
}

// resident and stranger return different pictures of two people, for any number below 40.
func resident(t testing.TB, number int) []byte { return framesOf(t, fixture.Resident)[number] }
func stranger(t testing.TB, number int) []byte { return framesOf(t, fixture.Stranger)[number] }

// photoOf returns a Georgia Tech photo, for tests that need many people or real variation.
func photoOf(t testing.TB, subject, number int) []byte {
	t.Helper()
	paths, _ := filepath.Glob(fixture.Data(t, "data", "gt_db") + "/*")
	return check.Value(os.ReadFile(filepath.Join(paths[subject], fmt.Sprintf("%02d.jpg", number))))
}

func fileWith(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	check.OK(t, os.WriteFile(path, data, 0o600))
	return path
}

func (d *testDoor) add(name string, photos ...[]byte) people.Enrolment {
	d.t.Helper()
	var pictures []enrol.Picture
	for i, data := range photos {
		pictures = append(pictures, enrol.Picture{Name: fmt.Sprint(i+1, ".jpg"), Data: data})
	}
	upload := people.Upload{Pictures: pictures, Confirm: true}
	result, err := d.server.people.Add(d.t.Context(), name, access.Rules{}, upload)
	check.OK(d.t, err)
	return result
}

func (d *testDoor) person(id string) people.Person { return check.Value(d.server.people.Get(id)) }

// change is what another device does.
func (d *testDoor) change(id, body string) {
	d.t.Helper()
	decoded[people.Person](d.t, d.send("PATCH", "/api/people/"+id, body))
}

// upload sends a form of alternating fields and values. A []byte is a file.
func (v client) upload(path string, fields ...any) reply {
	v.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		if data, isFile := fields[i+1].([]byte); isFile {
			part, _ := form.CreateFormFile(fields[i].(string), "../../<b>#?%.html")
			_, _ = part.Write(data)
		} else {
			_ = form.WriteField(fields[i].(string), fields[i+1].(string))
		}
	}
	check.OK(v.t, form.Close())
	return v.send("POST", path, body.String(), "Content-Type", form.FormDataContentType())
}
