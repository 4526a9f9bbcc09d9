package web

import (
	"fmt"
	"image/color"
	"time"

	"facegate/internal/event"
	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/fixture"
)

var noMatch = event.Event{Type: event.Unknown, Reason: event.ReasonNoMatch}

func seeRows(b browser.Tab, rows int) {
	b.Until(fmt.Sprint(`document.querySelectorAll(".visit").length === `, rows))
}

func browseHistory(d *testDoor, b browser.Tab) {
	zoe := d.add("Zoë", resident(d.t, 0)).Person
	reasons := []string{
		event.ReasonNoMatch, event.ReasonTooSmall, event.ReasonBlurred, event.ReasonTooDark, event.ReasonTurnedAway,
		event.ReasonSpoof, event.ReasonLivenessUnchecked, event.ReasonDisabled, event.ReasonOutOfHours,
		event.ReasonExpired, event.ReasonNotYetValid, event.ReasonWrongDoor, event.ReasonClockUnset,
		event.ReasonFrozen, event.ReasonDelayed, event.ReasonPINRequired, event.ReasonNoMatch,
	}
	for i := range 60 {
		e := event.Event{Type: event.Unknown, Reason: reasons[i%len(reasons)]}
		if i%4 == 0 {
			e = grantTo(zoe)
		}
		e.Time = time.Date(2027, 1, 29, i, 0, 0, 0, time.Local)
		d.record(e, nil)
	}
	b.Press("All visits")
	seeRows(b, 50)
	b.Until(`[...document.querySelectorAll(".visit:has(.warn)")].every((row) => row.querySelector("div > p"))`)
	b.Inspect("history")
	b.Press("Older visits")
	seeRows(b, 10)
	b.Miss("Older visits")
	b.Choose("Day", "2027-01-30")
	seeRows(b, 24)
	b.Choose("Outcome", "refused")
	seeRows(b, 18)
	b.Choose("Person", zoe.ID)
	b.See("No visit matches.")
	b.Choose("Outcome", "granted")
	seeRows(b, 6)
	b.Press("Zoë")
	b.See("First day")
	b.Until("history.back(), true")
	seeRows(b, 6)
	b.Until(`window.csv ??= fetch(document.querySelector("[download]").href).then((r) => r.text()).then((text) =>
		window.lines = text.trim().split("\n").length), window.lines === 7`)
}

func offersOnlyWhatWorks(d *testDoor, b browser.Tab) {
	zoe := d.add("Zoë", resident(d.t, 0)).Person
	wall := fixture.PlainFrame(d.t, 320, 240, color.Gray{Y: 150})
	d.record(noMatch, wall)
	d.record(grantTo(zoe), wall)
	d.record(event.Event{Type: event.Unknown, Reason: event.ReasonTooSmall}, stranger(d.t, 0))
	d.record(event.Event{Type: event.Unknown, Reason: event.ReasonBlurred}, stranger(d.t, 1))
	d.record(noMatch, nil)
	d.record(grantTo(zoe), nil)
	seeRows(b, 6)
	b.Miss("That is not me", "Add this person")
	b.Press("Wrong person?")
	b.Press("Know this person?")
	b.See("no longer kept. Look through the photos of Zoë", "no longer kept. Use Add person")
	b.Inspect("no-offers")
}

func enrolAVisitor(d *testDoor, b browser.Tab) {
	zoe := d.add("Zoë", resident(d.t, 0)).Person
	d.record(noMatch, resident(d.t, 10))
	b.Press("Add this person")
	b.Choose("Who is this?", zoe.ID)
	b.Inspect("from-visit")
	b.Press("Save")
	b.See("2 photos")
	b.Press("Door")
	b.See("Since added as Zoë.")
	b.Miss("Add this person")
}

func reportStranger(d *testDoor, b browser.Tab) (id string) {
	zoe := d.add("Zoë", resident(d.t, 0)).Person
	d.record(grantTo(zoe), stranger(d.t, 0))
	b.Press("That is not me")
	b.Inspect("report")
	b.PressTwice("Report it", "This face is now kept as “Not Zoë")
	b.Inspect("reported")
	b.Until(`document.querySelector("dialog")?.close(), !document.querySelector("dialog")`)
	b.See("Reported as wrong")
	if len(d.person(zoe.ID).Photos) != 1 || d.server.people.Count() != 2 {
		d.t.Fatalf("%+v of %d people", d.person(zoe.ID), d.server.people.Count())
	}
	return zoe.ID
}

func reportAndUndo(d *testDoor, b browser.Tab) {
	id := reportStranger(d, b)
	for _, entry := range d.Store.People() {
		if entry.ID != id {
			refused := grantTo(d.person(entry.ID))
			refused.Granted = false
			refused.Reason = event.ReasonDisabled
			d.record(refused, stranger(d.t, 5))
		}
	}
	b.See("To let them in, add them under their own name.")
	b.Until(`![...document.querySelectorAll("button")].some((e) => e.textContent === "That is not me")`)
	b.Inspect("look-alike")
	b.Press("Undo the report")
	b.Press("Undo it")
	b.Miss("Reported as wrong")
	if d.server.people.Count() != 1 {
		d.t.Error("the look-alike entry remains")
	}
}

func enrolAReportedVisitor(d *testDoor, b browser.Tab) {
	reportStranger(d, b)
	b.Press("Add person")
	b.Write("Name", "Sam")
	attach(d, b, stranger(d.t, 10))
	b.Press("Save")
	b.See("Saved 1 photo of Sam.", "Not Zoë")
	b.Inspect("reported-enrolled")
	if !d.admits(stranger(d.t, 20)) {
		d.t.Error("Sam is still locked out")
	}
}
