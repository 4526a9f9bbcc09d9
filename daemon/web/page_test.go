package web

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// The steps share one browser and one door, since starting Chromium is most of the cost.
func TestPage(t *testing.T) {
	d := newTestDoor(t)
	d.showClip("student", ViewFace{Box: image.Rect(250, 90, 380, 250), Name: "<b>x</b>", Type: "known", Granted: true})
	b := openBrowser(t, d.url)
	for _, step := range []func(*testDoor, browser){logInAtSecondTry, uploadPhotos, limitAccess, showNames, explainVisits, reportNotMe, removeSomebody} {
		step(d, b)
	}
	check.OK(t, SetPassword(d.StateDir, "another password"))
	b.press("Door")
	b.see("Forgotten?")
}

func logInAtSecondTry(_ *testDoor, b browser) {
	b.write("Password", "wrong\r")
	b.see("That is not the password.")
	b.inspect("login")
	b.logIn()
	b.see("Nobody has come to the door yet.")
}

func uploadPhotos(d *testDoor, b browser) {
	blank := filepath.Join(b.t.TempDir(), "wall.jpg")
	check.OK(b.t, os.WriteFile(blank, fixture.PlainFrame(b.t, 320, 240, color.Gray{Y: 150}), 0o600))
	b.press("Add the first person")
	b.write("Name", "Owner")
	b.do(chromedp.SetUploadFiles("input[type=file]", []string{blank}))
	b.press("Save")
	b.see("wall.jpg: no face found")
	b.do(chromedp.SetUploadFiles("input[type=file]", []string{photoPath(b.t, 20, 1), photoPath(b.t, 20, 2), photoPath(b.t, 20, 3)}))
	b.inspect("add")
	b.press("Save")
	b.see("Saved 3 photos of Owner.", "wall.jpg was left out")
	b.press("Close")
	b.see("Always allowed")
	if people := d.Store.People(); len(people) != 1 || len(people[0].Photos) != 3 {
		b.t.Fatalf("%d people", len(people))
	}
}

func limitAccess(d *testDoor, b browser) {
	id := d.Store.People()[0].ID
	wantRules := func(want access.Rules) {
		fixture.Eventually(b.t, fmt.Sprintf("the rules %+v", want), func() bool { return d.Store.People()[0].Rules.Equal(want) })
	}
	byHand := access.Rules{ValidFrom: "2020-01-01 18:00", Hours: []string{"Friday-Monday 22:00-6:00"}}
	check.OK(b.t, d.Store.SetRules(b.t.Context(), id, byHand))
	b.do(chromedp.Reload())
	b.press("Switch access off")
	b.see("Access is off")
	b.press("Add weekly hours")
	b.press("Wed")
	b.choose("To", "12:30")
	b.choose("Last day", "2099-03-31")
	b.write("Doors", "front, back")
	b.press("Save access")
	wantRules(access.Rules{
		Disabled: true, ValidFrom: byHand.ValidFrom, ValidUntil: "2099-03-31",
		Hours: append(byHand.Hours, "mon,tue,thu,fri 08:00-12:30"), Doors: []string{"front", "back"},
	})
	b.inspect("person")
	for _, day := range []string{"Mon", "Tue", "Thu", "Fri"} {
		b.press(day)
	}
	b.press("Save access")
	b.see("Choose at least one day")
}

func showNames(d *testDoor, b browser) {
	for i, name := range awkwardNames {
		d.add(name, photoOf(b.t, i, 1))
	}
	b.press("People")
	b.see("12 people")
	shown, want := evaluate[[]string](b, `[...document.querySelectorAll(".person strong")].map((e) => e.textContent)`), append([]string{"Owner"}, awkwardNames...)
	if !slices.Equal(slices.Sorted(slices.Values(shown)), slices.Sorted(slices.Values(want))) {
		b.t.Errorf("shown: %q", shown)
	}
	b.inspect("people")
	for _, name := range awkwardNames {
		b.press(name)
		b.until(fmt.Sprintf(`document.querySelector("h1").textContent === %q && !document.querySelector("b")`, name))
		b.press("People")
	}
}

func explainVisits(d *testDoor, b browser) {
	for _, reason := range []string{
		event.ReasonTooSmall, event.ReasonBlurred, event.ReasonTooDark, event.ReasonTurnedAway, event.ReasonLivenessUnchecked,
		event.ReasonDisabled, event.ReasonExpired, event.ReasonWrongDoor, event.ReasonClockUnset,
	} {
		d.record(event.Event{Type: event.Unknown, Reason: reason}, nil)
	}
	d.record(event.Event{Type: event.Spoof, Reason: event.ReasonSpoof}, photoOf(b.t, 2, 2))
	d.record(event.Event{Type: event.Known, Person: &event.Person{Name: "<b>x</b>"}, Reason: event.ReasonOutOfHours}, nil)
	d.record(event.Event{Type: event.Unknown, Reason: event.ReasonNoMatch}, photoOf(b.t, 20, 4))
	b.press("Door")
	b.see("<b>x</b> · Let in", "The face was too dark", "outside their weekly hours")
	b.until(`!document.querySelector("b") && !document.body.innerText.includes("Reason:")`)
	b.inspect("door")

	b.press("Add this person")
	b.choose("Who is this?", ownerID(d))
	b.inspect("from-visit")
	b.press("Save")
	b.see("4 photos")
}

func ownerID(d *testDoor) string {
	model := d.Store.Model()
	return model.People[slices.Index(model.Names(), "Owner")].ID
}

func reportNotMe(d *testDoor, b browser) {
	d.record(event.Event{Type: event.Known, Person: &event.Person{ID: ownerID(d), Name: "Owner"}, Granted: true}, photoOf(b.t, 21, 1))
	b.press("Door")
	b.press("That is not me")
	b.press("Report it")
	b.see("This face is now kept as “Not Owner")
	b.inspect("not-me")
	b.press("Erase it")
	b.see("The photo is erased.", "Reported as wrong")
}

func removeSomebody(d *testDoor, b browser) {
	id := ownerID(d)
	b.press("People")
	b.press("Owner")
	b.see("3 photos")
	b.write("Shown here and in events", "Former owner\r")
	b.until(`document.querySelector("h1").textContent === "Former owner"`)
	b.press("Remove this person")
	b.press("Remove")
	b.see("Former owner is removed.")
	if _, remains := d.Store.Model().Person(id); remains {
		b.t.Error("the person remains")
	}
}
