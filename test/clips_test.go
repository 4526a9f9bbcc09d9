package test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

// subscribe runs mosquitto_sub, and returns once it listens.
func subscribe(t *testing.T, broker *mosquitto.Broker, topic string) *transcript {
	t.Helper()
	var received transcript
	command := exec.Command("mosquitto_sub", "-L", broker.URL+"/"+topic, "-t", "probe", "-q", "1", "-R")
	if command.Err != nil {
		fixture.Missing(t, "mosquitto_sub", command.Err)
	}
	command.Stdout = &received
	check.OK(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	fixture.Eventually(t, "mosquitto_sub", func() bool {
		broker.Publish(t, "probe", []byte("{}"), false)
		return received.String() != ""
	})
	return &received
}

func TestEachClipGivesOneEventOverMQTT(t *testing.T) {
	t.Parallel()
	model, broker := residents(t), mosquitto.Start(t)
	subscriber := subscribe(t, broker, "facegate/front/event")
	var printed []event.Event
	for _, person := range []string{"a", "b", "c", "d", "e"} {
		want := "unknown no_match"
		if enrolledFrom[person] != "" {
			want = person + " granted"
		}
		for _, video := range otherClips(t, person) {
			t.Run(person+"/"+filepath.Base(video), func(t *testing.T) {
				events := play(t, model, video, "--broker", broker.URL, "--door", "front")
				printed = append(printed, events...)
				expect(t, events, want)
			})
		}
	}

	subscriber.await(t, `"door":"front"`, len(printed))
	received := slices.DeleteFunc(subscriber.events(t), func(e event.Event) bool { return e.ID == "" })
	if diff := cmp.Diff(printed, received); diff != "" {
		t.Errorf("(-printed +received):\n%s", diff)
	}
	for _, e := range received {
		if e.Granted != (e.Liveness == event.LivenessLive) || e.Camera != "main" || !e.Expires.After(e.Time) {
			t.Errorf("got %+v", e)
		}
	}
	if retained := broker.Subscribe(t, "facegate/front/event").Settled(t); len(retained) > 0 {
		t.Errorf("retained: %s", retained[0].Payload)
	}
	broker.Subscribe(t, "facegate/front/status").Await(t, event.Offline)
}

func TestResidentsAreGrantedWithinASecond(t *testing.T) {
	t.Parallel()
	model := residents(t)
	for person := range enrolledFrom {
		for _, video := range otherClips(t, person) {
			t.Run(person+"/"+filepath.Base(video), func(t *testing.T) {
				firstSecond := filepath.Join(t.TempDir(), "first.mkv")
				fixture.FFmpeg(t, "-i", video, "-frames:v", "30", "-c", "copy", firstSecond)
				expect(t, play(t, model, firstSecond), person+" granted")
			})
		}
	}
}

// Everybody stands in the same place, and each clip cuts straight to the next.
func TestPeopleWhoReplaceEachOtherAreDecidedSeparately(t *testing.T) {
	t.Parallel()
	var parts []string
	for _, person := range []string{"a", "d", "b", "e", "c"} {
		parts = append(parts, otherClips(t, person)...)
	}
	expect(t, play(t, residents(t), join(t, parts...)),
		"a granted", "unknown no_match", "b granted", "unknown no_match", "c granted")
}

// beside films a resident for 20 s, with a stranger next to them.
func beside(t *testing.T) string {
	t.Helper()
	return film(t, "-stream_loop", "-1", "-i", clip(t, "a", "yes"), "-stream_loop", "-1", "-i", clip(t, "d", "night"),
		"-filter_complex", "[0]crop=320:480[a];[1]crop=320:480[d];[a][d]hstack,fps=10", "-t", "20")
}

func TestStandingTwentySecondsWithAStranger(t *testing.T) {
	t.Parallel()
	model, video := residents(t), beside(t)
	events := play(t, model, video)
	expect(t, events, "a granted", "unknown no_match")
	if len(events) > 0 && events[0].Frames > 10 {
		t.Errorf("granted after %d frames, at ten a second", events[0].Frames)
	}

	for zone, want := range map[string]string{"right: 0.5": "a granted", "left: 0.5": "unknown no_match"} {
		d := newDoor(t)
		d.start("--config", d.configure("cameras: [{zone: {%s}}]", zone), "--model", model, "--source", video)
		expect(t, d.finish(), want)
	}
}

func TestWithoutLivenessModelsNobodyIsGrantedUnlessItIsOff(t *testing.T) {
	t.Parallel()
	model, video, empty := residents(t), clip(t, "a", "yes"), t.TempDir()
	expect(t, newDoor(t).start("--model", model, "--source", video, "--models", empty).finish(), "a liveness_unchecked")
	d := newDoor(t)
	d.start("--config", d.configure("liveness: off"), "--model", model, "--source", video, "--models", empty)
	expect(t, d.finish(), "a granted")
}

func TestNightVideoIsNotGranted(t *testing.T) {
	t.Parallel()
	expect(t, play(t, residents(t), film(t, "-i", clip(t, "a", "yes"), "-vf", "hue=s=0")), "a liveness_unchecked")
}

func TestVideoThatGoesFromGreyToColourEndsInOneGrant(t *testing.T) {
	t.Parallel()
	video := film(t, "-i", clip(t, "a", "yes"), "-vf", "hue=s='gte(t,1.2)'")
	expect(t, play(t, residents(t), video), "a granted")
}

func TestOnePictureOfAResidentOpensNothingHoweverItIsEncoded(t *testing.T) {
	t.Parallel()
	model := residents(t)
	still := filepath.Join(t.TempDir(), "still.png")
	fixture.FFmpeg(t, "-i", clip(t, "a", "yes"), "-frames:v", "1", still)
	for _, keyFrames := range []string{"1", "10", "250"} {
		video := film(t, "-loop", "1", "-framerate", "10", "-i", still, "-t", "6", "-g", keyFrames)
		expect(t, play(t, model, video), "unknown frozen")
	}
}

// The mask is drawn, and follows the face only as far as the resident holds still.
func TestMaskedResidentIsGranted(t *testing.T) {
	t.Parallel()
	video := film(t, "-i", clip(t, "b", "milk"), "-vf", "drawbox=288:97:52:40:c=0x9cc4e0:t=fill")
	expect(t, play(t, residents(t), video), "b granted")
}
