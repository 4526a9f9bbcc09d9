package test

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"facegate/daemon/config"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

var soakFrames = flag.Int("soak-frames", 0, "make the soak tests this many frames long, such as 100000")

// openMats counts OpenCV's pictures, with -tags matprofile.
var openMats = func() int { return 0 }

type usage struct{ rssMB, goroutines, descriptors, mats int }

func usageOf(process string) (u usage) {
	status, _ := os.ReadFile("/proc/" + process + "/status")
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(rest, &u.rssMB)
	descriptors, _ := os.ReadDir("/proc/" + process + "/fd")
	return usage{rssMB: u.rssMB >> 10, descriptors: len(descriptors)}
}

// checkFlat compares the medians of the second and last quarter. The first is for warming up.
func checkFlat(t *testing.T, samples []usage) {
	t.Helper()
	if len(samples) < 8 {
		t.Fatalf("only %d samples", len(samples))
	}
	median := func(quarter int, value func(usage) int) int {
		var values []int
		for _, sample := range samples[quarter*len(samples)/4 : (quarter+1)*len(samples)/4] {
			values = append(values, value(sample))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	for _, resource := range []struct {
		name  string
		slack int
		value func(usage) int
	}{
		{name: "RSS in MB", slack: 12, value: func(u usage) int { return u.rssMB }},
		{name: "goroutines", slack: 2, value: func(u usage) int { return u.goroutines }},
		{name: "descriptors", slack: 1, value: func(u usage) int { return u.descriptors }},
		{name: "Mats", slack: 2, value: func(u usage) int { return u.mats }},
	} {
		early, late := median(1, resource.value), median(3, resource.value)
		t.Logf("%s: %d, then %d", resource.name, early, late)
		if late > early+resource.slack {
			t.Errorf("%s grew", resource.name)
		}
	}
}

// visitsVideo is 12 s at 30 frames a second: a resident, a stranger, and nobody.
func visitsVideo(t *testing.T) (video string, frames int) {
	t.Helper()
	return film(t, "-i", clip(t, "a", "yes"), "-i", clip(t, "d", "sister"), "-i", clip(t, "c", "walk"),
		"-filter_complex", "concat=3,fps=30,tpad=stop_duration=5", "-t", "12"), 360
}

// It is not parallel, as it measures the test's own process.
func TestSoakOnAVideoFile(t *testing.T) {
	video, frames := visitsVideo(t)
	rounds := (max(*soakFrames, 5000) + frames - 1) / frames
	broker, d := mosquitto.Start(t), newDoor(t)
	flags := config.Flags{
		File: d.configure("home_assistant: {picture: true}"), Model: residents(t), Broker: broker.URL,
		Source: join(t, slices.Repeat([]string{video}, rounds)...),
	}
	d.runInside(flags, time.Now)
	var samples []usage
	for round := range rounds - 1 {
		d.stdout.await(t, `"name":"a"`, round+1)
		sample := usageOf("self")
		sample.goroutines = runtime.NumGoroutine()
		sample.mats = openMats()
		samples = append(samples, sample)
	}
	<-d.exited
	checkFlat(t, samples)
	if grants := strings.Count(d.stdout.String(), `"granted":true`); grants != 2*rounds {
		t.Errorf("%d grants in %d rounds", grants, rounds)
	}
}

// The camera's reader is counted in, and the door has its audit log, snapshots and broker.
func TestSoakOnACamera(t *testing.T) {
	t.Parallel()
	const rate, samplesWanted = 100, 20
	video, _ := visitsVideo(t)
	camera, broker := fixture.StartCamera(t, rate, fixture.ClipFrames(t, video, 30)...), mosquitto.Start(t)
	d := newDoor(t).watch(camera.URL,
		fmt.Sprintf("broker: {url: %q}\ncool_down: 0s\naudit: {snapshots: true}", broker.URL))
	d.stdout.await(t, `"granted":true`, 1)
	ticker := time.NewTicker(time.Duration(max(*soakFrames, 1200)) * time.Second / rate / samplesWanted)
	defer ticker.Stop()
	var samples []usage
	for range samplesWanted {
		<-ticker.C
		sample := usage{goroutines: int(d.metric("go_goroutines"))}
		for _, process := range append(d.children(), fmt.Sprint(d.command.Process.Pid)) {
			used := usageOf(process)
			sample.rssMB += used.rssMB
			sample.descriptors += used.descriptors
		}
		samples = append(samples, sample)
	}
	t.Logf("%v frames examined, %d events", d.metric(`facegate_frames_total{camera="main"}`), len(d.stop()))
	checkFlat(t, samples)
}
