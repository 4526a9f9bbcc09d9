package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/event"
	"facegate/internal/people"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// cpuMilliseconds is what a process has used so far, without its children.
func cpuMilliseconds(t testing.TB, pid int) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	check.OK(t, err)
	var user, system float64
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	check.OK(t, err)
	return 10 * (user + system)
}

func (in install) loggedIn() client {
	in.run(testPassword, "password")
	v := newClient(in.t, in.url)
	v.logIn(testPassword)
	return v
}

func BenchmarkLiveView(b *testing.B) {
	const unwatched = 5 * time.Second
	in := startInstall(b)
	in.show(fixture.Resident)
	v := in.loggedIn()
	fixture.Eventually(b, "a visit", func() bool { return strings.Contains(in.output(), `"unknown"`) })
	start := cpuMilliseconds(b, in.pid)
	time.Sleep(unwatched)
	watched := cpuMilliseconds(b, in.pid)
	for b.Loop() {
		b.SetBytes(int64(len(v.send("GET", "/api/cameras/main/view", "").body)))
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "frames/s")
	b.ReportMetric((watched-start)/unwatched.Seconds(), "unwatched-cpu-ms/s")
	b.ReportMetric((cpuMilliseconds(b, in.pid)-watched)/b.Elapsed().Seconds(), "watched-cpu-ms/s")
}

func BenchmarkUpload12Megapixels(b *testing.B) {
	in := startInstall(b)
	path := filepath.Join(b.TempDir(), "large.jpg")
	fixture.FFmpeg(b, "-i", fixture.Resident.Photo(b), "-vf", "scale=4000:3000,noise=alls=8", "-q:v", "2", path)
	large, err := os.ReadFile(path)
	check.OK(b, err)
	b.SetBytes(int64(len(large)))
	v := in.loggedIn()
	start := cpuMilliseconds(b, in.pid)
	added := 0
	for b.Loop() {
		added++
		decoded[people.Enrolment](b, v.upload("/api/people", "name", fmt.Sprint(added), "confirm", "true",
			"photo", large))
	}
	b.ReportMetric((cpuMilliseconds(b, in.pid)-start)/float64(b.N), "cpu-ms/op")
}

// BenchmarkHistory reads a full audit log of the default size.
func BenchmarkHistory(b *testing.B) {
	const visits = 90_000
	config := audit.DefaultConfig()
	config.Dir = b.TempDir()
	log := check.Value(audit.Open(config))
	for i := range visits {
		e := grantTo(people.Person{ID: fmt.Sprint(i % 3000), Name: "Somebody"})
		e.ID = event.NewID()
		e.Visit = event.NewID()
		e.Time = time.Date(2027, 1, 1, 0, i, 0, 0, time.Local)
		check.Value(log.Add(audit.Record{Event: &e, Delivery: audit.Delivered}))
		if i%500 == 0 {
			check.OK(b, log.Flush(b.Context()))
		}
	}
	check.OK(b, log.Close())
	deps := Deps{StateDir: b.TempDir(), AuditDir: config.Dir}
	handler := newServer(deps).api()
	for _, path := range []string{"visits?limit=10", "visits?day=2027-01-31", "visits?person=7", "visits.csv"} {
		b.Run(path, func(b *testing.B) {
			start := cpuMilliseconds(b, os.Getpid())
			for b.Loop() {
				answer := httptest.NewRecorder()
				handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/api/"+path, nil))
				b.SetBytes(int64(answer.Body.Len()))
			}
			b.ReportMetric((cpuMilliseconds(b, os.Getpid())-start)/float64(b.N), "cpu-ms/op")
		})
	}
}
