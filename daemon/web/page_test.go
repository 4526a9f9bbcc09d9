package web

import (
	"fmt"
	"image"
	"image/color"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"facegate/daemon/pipeline"
	"facegate/internal/event"
	"facegate/internal/people"
	"facegate/internal/people/access"
	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// The steps share one browser and one door, since starting Chromium is most of the cost.
func TestPage(t *testing.T) {
	d := newTestDoor(t)
	box := image.Rect(250, 90, 380, 250)
	d.showResident(pipeline.ViewFace{Box: box, Name: "<b>x</b>", Type: "known", Granted: true})
	b := browser.Open(t, d.url)
	for _, step := range []func(*testDoor, browser.Tab){
		logInAtSecondTry, uploadPhotos, limitAccess, showNames, explainVisits, reportNotMe, removeSomebody,
	} {
		step(d, b)
	}
	check.OK(t, SetPassword(d.StateDir, "another password"))
	b.Press("Door")
	b.See("Forgotten?")
}

func logIn(b browser.Tab) {
	b.Write("Password", testPassword+"\r")
	b.See("Log out")
}

func logInAtSecondTry(_ *testDoor, b browser.Tab) {
	b.Write("Password", "wrong\r")
	b.See("That is not the password.")
	b.Inspect("login")
	logIn(b)
	b.See("Nobody has come to the door yet.")
}

func uploadPhotos(d *testDoor, b browser.Tab) {
	blank := fileWith(d.t, "wall.jpg", fixture.PlainFrame(d.t, 320, 240, color.Gray{Y: 150}))
	b.Press("Add the first person")
	b.Write("Name", "Owner")
	b.Do(chromedp.SetUploadFiles("input[type=file]", []string{blank}))
	b.Press("Save")
	b.See("wall.jpg: no face found")
	for n := range 3 {
		b.Do(chromedp.SetUploadFiles("input[type=file]", []string{fileWith(d.t, "image.jpg", resident(d.t, n))}))
	}
	b.Inspect("add")
	b.Press("Save")
	b.See("Saved 3 photos of Owner.", "wall.jpg was left out")
	b.Press("Close")
	b.See("Always allowed")
	if all := d.Store.People(); len(all) != 1 || len(all[0].Photos) != 3 {
		d.t.Fatalf("%d people", len(all))
	}
}

func limitAccess(d *testDoor, b browser.Tab) {
	id := d.Store.People()[0].ID
	wantRules := func(want access.Rules) {
		fixture.Eventually(d.t, fmt.Sprintf("the rules %+v", want), func() bool {
			return d.Store.People()[0].Rules.Equal(want)
		})
	}
	byHand := access.Rules{ValidFrom: "2020-01-01 18:00", Hours: []string{"Friday-Monday 22:00-6:00"}}
	check.OK(d.t, d.Store.SetRules(d.t.Context(), id, byHand))
	b.Do(chromedp.Reload())
	b.Press("Switch access off")
	b.See("Access is off")
	b.Press("Add weekly hours")
	b.Press("Wed")
	b.Choose("To", "12:30")
	b.Choose("Last day", "2099-03-31")
	b.Write("Doors", "front, back")
	b.Press("Save access")
	wantRules(access.Rules{
		Disabled: true, ValidFrom: byHand.ValidFrom, ValidUntil: "2099-03-31",
		Hours: append(byHand.Hours, "mon,tue,thu,fri 08:00-12:30"), Doors: []string{"front", "back"},
	})
	b.Inspect("person")
	for _, day := range []string{"Mon", "Tue", "Thu", "Fri"} {
		b.Press(day)
	}
	b.Press("Save access")
	b.See("Choose at least one day")
}

func showNames(d *testDoor, b browser.Tab) {
	for i, name := range awkwardNames {
		d.add(name, stranger(d.t, i))
	}
	b.Press("People")
	b.See("12 people")
	shown := browser.Evaluate[[]string](b, `[...document.querySelectorAll(".person strong")].map((e) => e.textContent)`)
	want := append([]string{"Owner"}, awkwardNames...)
	if !slices.Equal(slices.Sorted(slices.Values(shown)), slices.Sorted(slices.Values(want))) {
		d.t.Errorf("shown: %q", shown)
	}
	b.Inspect("people")
	for _, name := range awkwardNames {
		b.Press(name)
		b.Until(fmt.Sprintf(`document.querySelector("h1").textContent === %q && !document.querySelector("b")`, name))
		b.Press("People")
	}
}

func explainVisits(d *testDoor, b browser.Tab) {
	for _, reason := range []string{
		event.ReasonTooSmall, event.ReasonBlurred, event.ReasonTooDark, event.ReasonTurnedAway,
		event.ReasonLivenessUnchecked, event.ReasonDisabled, event.ReasonExpired, event.ReasonWrongDoor,
		event.ReasonClockUnset,
	} {
		d.record(event.Event{Type: event.Unknown, Reason: reason}, nil)
	}
	d.record(event.Event{Type: event.Spoof, Reason: event.ReasonSpoof}, stranger(d.t, 20))
	markup := &event.Person{Name: "<b>x</b>"}
	d.record(event.Event{Type: event.Known, Person: markup, Reason: event.ReasonOutOfHours}, nil)
	d.record(event.Event{Type: event.Unknown, Reason: event.ReasonNoMatch}, resident(d.t, 4))
	b.Press("Door")
	b.See("<b>x</b> · Let in", "The face was too dark", "outside their weekly hours")
	b.Until(`!document.querySelector("b") && !document.body.innerText.includes("Reason:")`)
	b.Inspect("door")

	b.Press("Add this person")
	b.Choose("Who is this?", ownerID(d))
	b.Inspect("from-visit")
	b.Press("Save")
	b.See("4 photos")
}

func ownerID(d *testDoor) string {
	model := d.Store.Model()
	return model.People[slices.Index(model.Names(), "Owner")].ID
}

func reportNotMe(d *testDoor, b browser.Tab) {
	d.record(grantTo(people.Person{ID: ownerID(d), Name: "Owner"}), stranger(d.t, 21))
	b.Press("Door")
	b.Press("That is not me")
	b.Press("Report it")
	b.See("This face is now kept as “Not Owner")
	b.Inspect("not-me")
	b.Press("Erase it")
	b.See("The photo is erased.", "Reported as wrong")
}

func removeSomebody(d *testDoor, b browser.Tab) {
	id := ownerID(d)
	b.Press("People")
	b.Press("Owner")
	b.See("3 photos")
	b.Write("Shown here and in events", "Former owner\r")
	b.Until(`document.querySelector("h1").textContent === "Former owner"`)
	b.Press("Remove this person")
	b.Press("Remove")
	b.See("Former owner is removed.")
	if _, remains := d.Store.Model().Person(id); remains {
		d.t.Error("the person remains")
	}
}
