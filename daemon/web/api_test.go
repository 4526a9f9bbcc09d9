package web

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"facegate/daemon/pipeline"
	"facegate/daemon/web/api"
	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/event"
	"facegate/internal/face"
	"facegate/internal/opencv"
	"facegate/internal/people"
	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models/builtin"
	"facegate/recognize"
)

func TestUploadKeepsUsablePhotosAndServesThemAsPictures(t *testing.T) {
	d := newTestDoor(t)
	original := resident(t, 1)
	blank := fixture.PlainFrame(t, 320, 240, color.White)
	got := decoded[people.Enrolment](t, d.upload("/api/people", "name", " Zoe\u0308 ", "rules", `{"doors":["back"]}`,
		"photo", original, "photo", blank, "photo", []byte("<script>")))
	if got.Person.Name != "Zoë" || got.Person.Refusal != event.ReasonWrongDoor ||
		len(got.Added) != 1 || len(got.Skipped) != 2 || len(got.Results) != 3 {
		t.Fatalf("%+v", got)
	}
	photos := "/api/people/" + got.Person.ID + "/photos"
	path := photos + "/" + url.PathEscape(got.Added[0])
	whole := d.send("GET", path, "")
	pixels := original[len(original)/2:] // the metadata before them is stripped
	if !bytes.HasSuffix(whole.body, pixels) || whole.header.Get("Content-Type") != "image/jpeg" {
		t.Errorf("the photo came back as %d %v", whole.status, whole.header)
	}
	small, err := jpeg.DecodeConfig(bytes.NewReader(d.send("GET", path+"?size=small", "").body))
	check.OK(t, err)
	if max(small.Width, small.Height) > 224 {
		t.Errorf("thumbnail: %+v", small)
	}
	for _, other := range []string{"person.yaml", "..%2F..%2Fweb%2Fpassword.json"} {
		d.send("GET", photos+"/"+other, "").wantRefusal(t, http.StatusNotFound, "not_found")
		d.send("DELETE", photos+"/"+other, "").wantRefusal(t, http.StatusNotFound, "not_found")
	}
	decoded[people.Enrolment](t, d.upload(photos, "photo", resident(t, 2)))
	if left := decoded[people.Person](t, d.send("DELETE", path, "")).Photos; len(left) != 1 || left[0] == got.Added[0] {
		t.Errorf("left: %q", left)
	}
	d.send("GET", path+"?size=small", "").wantRefusal(t, http.StatusNotFound, "not_found")
}

func TestBadUploadsStoreNothing(t *testing.T) {
	d := newTestDoor(t)
	good := stranger(t, 1)
	d.add("Taken", resident(t, 1))
	for _, bad := range []struct {
		status int
		code   string
		fields []any
	}{
		{status: 400, code: "invalid", fields: []any{"name", "No photo"}},
		{status: 400, code: "invalid", fields: []any{"photo", good}},
		{status: 400, code: "invalid", fields: []any{"name", "a\nb", "photo", good}},
		{status: 400, code: "invalid", fields: []any{"name", "A", "rules", `{"until":"2027-01-01"}`, "photo", good}},
		{status: 400, code: "invalid", fields: []any{"name", "A", "rules", `{"hours":["sometimes"]}`, "photo", good}},
		{status: 400, code: "invalid", fields: []any{"name", "A", "disabled", "true", "photo", good}},
		{status: 404, code: "not_found", fields: []any{"name", "A", "visit", "none"}},
		{status: 409, code: "name_taken", fields: []any{"name", "Taken", "photo", good}},
		{status: 413, code: "too_large", fields: slices.Repeat([]any{"photo", []byte{0}}, api.MaxPhotos+1)},
		{status: 422, code: "no_usable_photo", fields: []any{"name", "A", "photo", good[:100]}},
	} {
		d.upload("/api/people", bad.fields...).wantRefusal(t, bad.status, bad.code)
	}
	cutOff := "--b\r\nContent-Disposition: form-data; name=name\r\n\r\nA\r\n" +
		"--b\r\nContent-Disposition: form-data; name=photo\r\n\r\n" + string(good)
	d.send("POST", "/api/people", cutOff, "Content-Type", "multipart/form-data; boundary=b").
		wantRefusal(t, 400, "invalid")
	if all := d.Store.People(); len(all) != 1 {
		t.Errorf("%d people are enrolled", len(all))
	}
}

func TestChangeTouchesOnlyWhatItNames(t *testing.T) {
	d := newTestDoor(t)
	path := "/api/people/" + d.add("Zoë", resident(t, 1)).Person.ID
	d.send("PATCH", path, `{"rules":{"disabled":true,"doors":["front"],"valid_until":"2027-03-31"}}`)
	for _, bad := range []string{
		`{"rules":{"disable":false}}`, `{"rules":{"disabled":false,"valid_from":"1/2/27"}}`, `{"name":""}`, `{}{}`,
	} {
		d.send("PATCH", path, bad).wantRefusal(t, http.StatusBadRequest, "invalid")
	}
	got := decoded[people.Person](t, d.send("PATCH", path, `{"name":"a/b","rules":{"doors":[],"hours":["sat"]}}`))
	want := access.Rules{Disabled: true, ValidUntil: "2027-03-31", Hours: []string{"sat"}}
	if !got.Rules.Equal(want) || got.Name != "a/b" {
		t.Errorf("%+v", got)
	}
}

func TestDoubtfulFacesAreHeldBack(t *testing.T) {
	d := newTestDoor(t)
	d.add("First", photoOf(t, 0, 1), photoOf(t, 0, 2), photoOf(t, 0, 3))
	other := d.add("Other", photoOf(t, 1, 1), photoOf(t, 1, 2), photoOf(t, 1, 3))
	if len(other.Warnings) != 0 {
		t.Errorf("two different people: %q", other.Warnings)
	}
	photos := "/api/people/" + other.Person.ID + "/photos"
	held := d.upload(photos, "photo", photoOf(t, 0, 4))
	held.wantRefusal(t, http.StatusConflict, "unconfirmed")
	if !bytes.Contains(held.body, []byte(`more like \"First\"`)) || len(d.person(other.Person.ID).Photos) != 3 {
		t.Errorf("somebody else's photo: %s", held.body)
	}
	confirmed := decoded[people.Enrolment](t, d.upload(photos, "confirm", "true", "photo", photoOf(t, 0, 4)))
	if len(confirmed.Added) != 1 {
		t.Errorf("once confirmed: %+v", confirmed)
	}
}

func TestRemovalLeavesNoTraceOfTheFace(t *testing.T) {
	d := newTestDoor(t)
	first := d.record(event.Event{Type: event.Unknown}, resident(t, 1))
	person := decoded[people.Enrolment](t, d.upload("/api/people", "name", "Zoë", "visit", first.Visit)).Person
	d.record(event.Event{Type: event.Spoof, LooksLike: person.ID}, resident(t, 2))
	granted := d.record(grantTo(person), resident(t, 3))
	unrecognised := d.record(noMatch, resident(t, 4))
	template := d.Store.People()[0].Photos[0].Template

	if got := d.send("DELETE", "/api/people/"+person.ID, ""); got.status != http.StatusNoContent {
		t.Fatalf("%d %s", got.status, got.body)
	}
	for _, e := range []event.Event{granted, unrecognised} {
		d.send("GET", "/api/visits/"+e.Visit+"/picture", "").wantRefusal(t, http.StatusNotFound, "not_found")
	}
	check.OK(t, filepath.WalkDir(d.StateDir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); picture.Extension(data) != "" || bytes.Contains(data, template[:256]) {
			t.Errorf("%s is left", path)
		}
		return err
	}))
}

func faceIn(t testing.TB, data []byte) face.Crop {
	img, err := picture.Decode(data)
	check.OK(t, err)
	defer opencv.Free(&img)
	detector, err := detect.Open(fixture.Models(t))
	check.OK(t, err)
	defer detector.Close()
	faces, err := detector.Find(img)
	check.OK(t, err)
	return faces[0].Crop
}

// admits decides on one photo as the door would on a frame.
func (d *testDoor) admits(data []byte) bool {
	model := d.Store.Model()
	gallery := model.NewGallery(check.Value(builtin.Open(d.ModelsDir)))
	match := gallery.Match(faceIn(d.t, data))
	threshold := gallery.Threshold(recognize.DefaultFalseAccept)
	return match.Clears(threshold) && !model.People[match.Person].Rules.Disabled
}

func TestNotMeShutsTheVisitorOutAndNamesTheBadPhoto(t *testing.T) {
	d := newTestDoor(t)
	const owner, impostor = 0, 1
	person := d.add("Zoë",
		photoOf(t, owner, 1), photoOf(t, impostor, 1), photoOf(t, impostor, 2), photoOf(t, owner, 2)).Person
	admitted := func(subject int) (count int) {
		for number := 4; number <= 9; number++ {
			if d.admits(photoOf(t, subject, number)) {
				count++
			}
		}
		return count
	}
	ownerBefore, before := admitted(owner), admitted(impostor)

	visit := d.record(grantTo(person), photoOf(t, impostor, 3))
	dispute := decoded[people.Dispute](t, d.send("POST", "/api/visits/"+visit.Visit+"/not-me", ""))
	if dispute.LookAlike == nil || dispute.MatchedPhoto != "2.jpg" && dispute.MatchedPhoto != "3.jpg" {
		t.Fatalf("%+v", dispute)
	}
	if after, ownerAfter := admitted(impostor), admitted(owner); after >= before || ownerAfter < ownerBefore-1 {
		t.Errorf("of 6 visits the impostor got in %d times, then %d; the owner %d, then %d",
			before, after, ownerBefore, ownerAfter)
	}

	later := grantTo(person)
	later.Time = visit.Time.Add(time.Minute)
	unseen := d.record(later, nil)
	dispute = decoded[people.Dispute](t, d.send("POST", "/api/visits/"+unseen.Visit+"/not-me", ""))
	if dispute.WhyNot == "" {
		t.Errorf("without a picture: %+v", dispute)
	}
	d.client = startSite(t, d.Deps) // a restart
	d.logIn(testPassword)
	visits := decoded[api.Visits](t, d.send("GET", "/api/visits", "")).Visits
	if !visits[0].Disputed || !visits[1].Disputed {
		t.Errorf("%+v", visits)
	}
}

func TestCameraRoutes(t *testing.T) {
	d := newTestDoor(t)
	d.send("GET", "/api/cameras/other/view", "").wantRefusal(t, http.StatusNotFound, "not_found")
	d.send("GET", "/api/cameras/main/view", "").wantRefusal(t, http.StatusServiceUnavailable, "camera_offline")

	empty := fixture.PlainFrame(t, 320, 240, color.White)
	d.show(pipeline.View{JPEG: empty, Width: 320, Height: 240, Faces: []pipeline.ViewFace{
		{Box: image.Rect(10, 20, 40, 60), Name: "Zoë", Type: "known", Reason: "disabled"},
	}})
	want := api.View{Width: 320, Height: 240, JPEG: empty, Faces: []api.Face{
		{Box: [4]int{10, 20, 30, 40}, Name: "Zoë", Type: "known", Reason: "disabled"},
	}}
	if diff := cmp.Diff(want, decoded[api.View](t, d.send("GET", "/api/cameras/main/view", ""))); diff != "" {
		t.Error(diff)
	}
	d.send("POST", "/api/cameras/main/capture", "").wantRefusal(t, http.StatusUnprocessableEntity, "nobody_seen")

	d.showResident()
	photos := decoded[api.Capture](t, d.send("POST", "/api/cameras/main/capture", "")).Photos
	if result := d.add("Zoë", photos...); len(result.Skipped) != 0 || !d.admits(resident(t, 20)) {
		t.Errorf("the captured pictures do not work: %+v", result)
	}

	const setup = "/api/cameras/main/setup"
	before := decoded[api.Setup](t, d.send("GET", setup, ""))
	for _, bad := range []string{
		`{"rotate":90}`, `{"zone":{"right":2,"bottom":1}}`, `{"zone":{"right":1,"bottom":1},"rotate":45}`,
	} {
		d.send("PUT", setup, bad).wantRefusal(t, http.StatusBadRequest, "invalid")
	}
	narrow := `{"zone":{"right":0.1,"bottom":1},"revision":"` + before.Revision + `"}`
	decoded[api.Setup](t, d.send("PUT", setup, narrow))
	d.send("PUT", setup, narrow).wantRefusal(t, http.StatusConflict, "stale")
	d.send("POST", "/api/cameras/main/capture", "").wantRefusal(t, http.StatusUnprocessableEntity, "nobody_seen")
}
