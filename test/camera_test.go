package test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestSnapshotCameraLetsAResidentInAndOneFixedPictureDoesNot(t *testing.T) {
	t.Parallel()
	moving, fixed := standing(t, "a"), standing(t, "c")[0]
	start := time.Now()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		picture := fixed
		if r.URL.Path == "/moving" {
			picture = moving[int(time.Since(start)/(100*time.Millisecond))%len(moving)]
		}
		_, _ = w.Write(picture)
	}))
	t.Cleanup(server.Close)
	d := newDoor(t)
	d.start("--model", residents(t), "--config", d.configure(
		"cameras: [{name: moving, source: %q}, {name: fixed, source: %q}]", server.URL+"/moving", server.URL+"/fixed"))
	d.stdout.awaitGrant(t, "a")
	d.stdout.await(t, `"camera":"fixed"`, 1)
	d.awaitHealth(`"fixed":true`)
	for _, e := range d.stop() {
		if e.Granted && e.Camera == "fixed" {
			t.Errorf("a fixed picture was granted: %+v", e)
		}
	}
}
