package web

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"facegate/internal/people/access"
	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/check"
)

func openZoe(d *testDoor, b browser.Tab, rules string) (id string) {
	id = d.add("Zoë", resident(d.t, 0)).Person.ID
	d.change(id, `{"rules":`+rules+`}`)
	b.Go("/people/" + id)
	b.See("First day")
	return id
}

func (d *testDoor) wantRules(id string, want access.Rules) {
	d.t.Helper()
	if got := d.person(id).Rules; !got.Equal(want) {
		d.t.Errorf("the rules are %+v, want %+v", got, want)
	}
}

func limitAccess(d *testDoor, b browser.Tab) {
	d.change(d.add("Other", stranger(d.t, 0)).Person.ID, `{"rules":{"doors":["back"]}}`)
	byHand := []string{"Friday-Monday 22:00-6:00", "sat 00:00-24:00"}
	id := openZoe(d, b, `{"valid_from":"2020-01-01 18:00","hours":["Friday-Monday 22:00-6:00","sat 00:00-24:00"]}`)
	b.See("These hours run past midnight", "All day.")
	b.Press("Add weekly hours")
	b.Choose("Last day", "2019-03-31")
	b.Choose("Doors", "some")
	b.Press("Save changes")
	b.See("Tick at least one door")
	b.Press("back")
	b.InSight("Save changes")
	b.Press("Save changes")
	b.See("Access would end before it begins.")
	b.Inspect("person")
	b.Choose("Last day", "2028-03-31")
	b.Write("A door that is not listed", "grage\r")
	b.See("Please check", "grage")
	b.Press("Save anyway")
	b.See("Saved the last day, weekly hours and doors of Zoë.")
	d.wantRules(id, access.Rules{
		ValidFrom: "2020-01-01 18:00", ValidUntil: "2028-03-31",
		Hours: append(byHand, "mon-fri 08:00-18:00"), Doors: []string{"back", "grage"},
	})
	b.Choose("To", "22:00")
	b.Press("Save changes")
	b.See("start and end at the same time")
	b.Choose("To", "00:00")
	b.Press("Sun")
	b.Press("Save changes")
	b.See("Saved the weekly hours of Zoë.", "Until midnight.")
	if hours := d.person(id).Rules.Hours; hours[0] != "mon,fri,sat 22:00-00:00" {
		d.t.Errorf("hours: %q", hours)
	}
}

func staleSave(d *testDoor, b browser.Tab) {
	id := openZoe(d, b, `{}`)
	b.Press("Add weekly hours")
	d.change(id, `{"rules":{"valid_until":"2020-01-01"}}`)
	b.Press("Save changes")
	b.See("changed elsewhere meanwhile (last day:", "Access has ended")
	b.Inspect("stale")
	d.wantRules(id, access.Rules{ValidUntil: "2020-01-01"})
	b.Press("Save changes")
	b.See("Saved the weekly hours of Zoë.")
	d.wantRules(id, access.Rules{ValidUntil: "2020-01-01", Hours: []string{"mon-fri 08:00-18:00"}})
}

func switchOffTwice(d *testDoor, b browser.Tab) {
	id := openZoe(d, b, `{}`)
	b.Inspect("person-plain")
	b.PressTwice("Switch access off", "Switch access on")
	b.See("Access is off for Zoë.")
	b.Until(`document.querySelector("dialog")?.close(), !document.querySelector("dialog")`)
	d.wantRules(id, access.Rules{Disabled: true})
	b.Press("Switch access on")
	b.Press("Switch it on")
	b.See("Access is on for Zoë.")
	d.wantRules(id, access.Rules{})
}

func oneSaveForEverything(d *testDoor, b browser.Tab) {
	id := openZoe(d, b, `{}`)
	b.Choose("Last day", "2028-03-31")
	b.Press("Switch access off")
	b.See("Access is off for Zoë.", "Not saved yet: last day.")
	b.Write("Name", "Zoë B\r")
	b.See("Saved the name and last day of Zoë B.")
	b.Choose("First day", "2028-03-01")
	b.Press("People")
	b.Press("Save them")
	b.See("Saved the first day of Zoë B.")
	d.wantRules(id, access.Rules{Disabled: true, ValidFrom: "2028-03-01", ValidUntil: "2028-03-31"})
}

func erasePhotoAndPerson(d *testDoor, b browser.Tab) {
	id := d.add("Zoë", resident(d.t, 0), resident(d.t, 5), resident(d.t, 10)).Person.ID
	d.record(grantTo(d.person(id)), nil)
	b.Go("/people/" + id)
	b.Press("Erase 2.jpg")
	b.Until(`((image) => image?.naturalWidth && image.src.includes("2.jpg"))(document.querySelector("dialog img"))`)
	b.Inspect("erase")
	b.Press("Erase")
	b.See("The photo is erased.", "2 photos")
	b.Press("Remove this person")
	b.Press("Also take their name out of the history")
	b.Press("Remove")
	b.See("Zoë is removed", "Erased", "Nobody is enrolled")
	b.Inspect("removed")
	b.Press("Close")
	b.Press("History")
	b.See("Somebody whose name was erased")
}

func awkwardNamesStayText(d *testDoor, b browser.Tab) {
	for i, name := range awkwardNames {
		d.record(grantTo(d.add(name, stranger(d.t, i)).Person), nil)
	}
	b.See("<b>x</b>")
	b.Press("People")
	b.See("11 people")
	shown := browser.Evaluate[[]string](b, `[...document.querySelectorAll(".person strong")].map((e) => e.textContent)`)
	if !slices.Equal(slices.Sorted(slices.Values(shown)), slices.Sorted(slices.Values(awkwardNames))) {
		d.t.Errorf("shown: %q", shown)
	}
	b.Inspect("people")
	for _, name := range awkwardNames {
		b.Press(name)
		b.Until(fmt.Sprintf(`document.querySelector("h1")?.textContent === %q && !document.querySelector("b")`, name))
		b.Go("/people")
	}
}

func searchAndBack(d *testDoor, b browser.Tab) {
	for i := range 300 {
		name := fmt.Sprintf("%s Müller %d", []string{"Ann", "Bob"}[i%2], i)
		folder := filepath.Join(d.StateDir, "gallery", name)
		check.OK(d.t, os.MkdirAll(folder, 0o700))
		rules := fmt.Appendf(nil, "id: p%d\ndisabled: false\n", i)
		check.OK(d.t, os.WriteFile(filepath.Join(folder, "person.yaml"), rules, 0o600))
	}
	d.add("Zoë", resident(d.t, 0)) // also reads the new folders
	b.Press("People")
	b.Write("Find a person", "muller ann")
	b.See("150 of 301 people")
	b.Press("Show more")
	b.Until(`document.querySelectorAll(".person")[100]?.scrollIntoView({block: "center"}), scrollY > 8000`)
	place := browser.Evaluate[int](b, "Math.round(scrollY)")
	b.Press("Ann Müller 200")
	b.See("First day")
	b.Until("history.back(), true")
	b.See("150 of 301 people")
	b.Until(fmt.Sprint("Math.round(scrollY) === ", place))
	b.InSight("Ann Müller 200")
}
