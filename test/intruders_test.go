package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"facegate/daemon/visit"
	"facegate/detect"
	"facegate/detect/liveness/verdict"
	"facegate/detect/picture"
	"facegate/internal/event"
	"facegate/internal/face"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
	"facegate/models/builtin"
	"facegate/recognize"
)

func cropsIn(t *testing.T, detector *detect.Detector, folder string) (crops []face.Crop) {
	t.Helper()
	for _, path := range glob(t, folder, "*.jpg") {
		img, err := picture.Read(path)
		check.OK(t, err)
		faces, err := detector.Find(img)
		check.OK(t, err)
		if found, err := detect.Dominant(faces, picture.Bounds(img)); err == nil {
			crops = append(crops, found.Crop)
		}
		check.OK(t, img.Close())
	}
	return crops
}

// onlyResident takes every face for live, and lets its one person in at all times.
type onlyResident struct {
	*recognize.Gallery
	match recognize.Match // of the current frame
}

func (onlyResident) Person(int) event.Person       { return event.Person{ID: "id", Name: "resident"} }
func (onlyResident) Refusal(int) string            { return "" }
func (onlyResident) Liveness(int) verdict.Result   { return verdict.Result{Live: 1} }
func (onlyResident) Fresh() bool                   { return true }
func (r onlyResident) Compare(int) recognize.Match { return r.match }

type matchedFace struct {
	match     recognize.Match
	embedding recognize.Embedding
}

func (r onlyResident) see(crop face.Crop) matchedFace {
	embedding, _ := r.Embed(crop)
	return matchedFace{match: r.Match(crop), embedding: embedding}
}

// named plays one visit of a minute, which goes round the faces, at a door that has seen no other.
func (r onlyResident) named(faces ...matchedFace) bool {
	camera := visit.NewDoor(visit.DefaultConfig()).NewCamera()
	for frame := range 600 {
		f := faces[frame%len(faces)]
		r.match = f.match
		observations := []visit.Observation{{Track: 1, Embedding: f.embedding}}
		for _, e := range camera.Observe(time.Duration(frame)*100*time.Millisecond, observations, r).Events {
			if e.Person != nil {
				return true
			}
		}
	}
	return false
}

// The strangers were photographed by the same camera as the resident, which makes them harder.
func TestStrangersAreNotTakenForTheOnlyResident(t *testing.T) {
	t.Parallel()
	detector, err := detect.Open(onnxDir(t))
	check.OK(t, err)
	defer detector.Close()
	var people [][]face.Crop
	for _, folder := range glob(t, fixture.Data(t, "data", "gt_db"), "s*") {
		people = append(people, cropsIn(t, detector, folder))
	}

	params := check.Value(builtin.Open(onnxDir(t)))
	for _, photos := range []int{1, 5, 15} {
		var enrolled []recognize.Photo
		for _, crop := range people[0][:photos] {
			enrolled = append(enrolled, params.Enrol(crop))
		}
		door := onlyResident{Gallery: params.NewGallery([][]recognize.Photo{enrolled})}
		if !door.named(door.see(people[0][0])) {
			t.Errorf("%d photos: the resident is not named", photos)
		}
		visits := 0
		for i, stranger := range people[1:] {
			var matches []matchedFace
			for j, crop := range stranger {
				matches = append(matches, door.see(crop))
				if door.named(matches[j]) {
					t.Errorf("%d photos: stranger %d is named when holding still as in picture %d", photos, i+1, j+1)
				}
				visits++
			}
			if door.named(matches...) {
				t.Errorf("%d photos: stranger %d is named when pulling faces", photos, i+1)
			}
		}
		if visits < 500 {
			t.Errorf("only %d visits", visits)
		}
	}
}

func TestPrintOfAResidentIsASpoof(t *testing.T) {
	t.Parallel()
	gallery, people := t.TempDir(), []string{"0010", "0011", "0012", "0014"}
	for _, person := range people {
		check.OK(t, os.Mkdir(filepath.Join(gallery, person), 0o700))
		// One photo of a print makes sure that prints are recognised, and so reach the liveness check.
		photos := append(glob(t, fixture.Data(t, "data", "nuaa", "live", person), "*.jpg")[:5], prints(t, person)[0])
		for i, photo := range photos {
			check.OK(t, os.WriteFile(filepath.Join(gallery, person, fmt.Sprint(i, ".jpg")), read(t, photo), 0o600))
		}
	}
	model := train(t, gallery)
	for _, person := range people {
		held := film(t, "-loop", "1", "-framerate", "10", "-i", prints(t, person)[0], "-t", "4")
		expect(t, play(t, model, held), "spoof spoof")

		waved := film(t, "-framerate", "2", "-pattern_type", "glob",
			"-i", filepath.Join(filepath.Dir(prints(t, person)[0]), "*.jpg"), "-vf", "fps=10")
		for _, e := range play(t, model, waved) {
			if e.Type == event.Known {
				t.Errorf("prints of %s gave %+v", person, e)
			}
		}
	}
}

func prints(t *testing.T, person string) []string {
	t.Helper()
	return glob(t, fixture.Data(t, "data", "nuaa", "print", person), "*.jpg")
}

func TestRepeatedStrangersRaiseAnAlert(t *testing.T) {
	t.Parallel()
	broker := mosquitto.Start(t)
	alerts := broker.Subscribe(t, "facegate/front/alert")
	visitAndPause := film(t, "-i", clip(t, "d", "eat"), "-vf", "fps=10,tpad=stop_duration=3")
	events := play(t, residents(t), join(t, slices.Repeat([]string{visitAndPause}, 6)...),
		"--broker", broker.URL, "--door", "front")
	expect(t, events, slices.Repeat([]string{"unknown no_match"}, 6)...)
	if got := alerts.Settled(t); len(got) != 1 || !strings.Contains(string(got[0].Payload), `"visits":5`) {
		t.Errorf("alerts: %v", got)
	}
}
