package web

import (
	"fmt"
	"strings"

	"facegate/daemon/web/api"
	"facegate/daemon/web/login"
	"facegate/internal/people"
	"facegate/internal/people/pin"
	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/check"
)

const staffGroup = `{"access":[{"doors":["front"],"hours":["mon-fri 08:00-18:00"]}],"closed_on_holidays":true}`

func (d *testDoor) setGroup(name, body string) {
	d.t.Helper()
	decoded[people.Group](d.t, d.send("PATCH", "/api/groups/"+name, body))
}

func (d *testDoor) want(got any, want string) {
	d.t.Helper()
	if text := fmt.Sprint(got); text != want {
		d.t.Errorf("got %s, want %s", text, want)
	}
}

func logInAs(b browser.Tab, name string) {
	b.Press("Log out")
	b.Write("Your name", name)
	logIn(b)
}

func manageOperators(d *testDoor, b browser.Tab) {
	b.Press("More")
	b.See("logged in as owner")
	b.Inspect("more")
	b.Press("Operators")
	b.Write("Name", "Zoë Doe")
	b.Write("New password", testPassword)
	b.Write("Once more", testPassword+"x\r")
	b.See("The two passwords differ")
	b.Write("Once more", testPassword+"\r")
	b.See("Zoë Doe can now log in, as a viewer.")
	b.Inspect("operators")
	b.Press("Make administrator: Zoë Doe")
	b.PressTwice("Change it", "is now an administrator")
	b.Press("New password: owner")
	b.Write("New password", "another password")
	b.Write("Once more", "another password\r")
	b.Write("Your name", "zoë doe")
	b.Inspect("login")
	logIn(b)
	b.Press("More")
	b.Press("Operators")
	b.Press("Remove: owner")
	b.Press("Remove it")
	b.See("owner can no longer log in.")
	d.logIn("another password").wantRefusal(d.t, 401, "wrong_password")
	b.Go("/changes")
	b.See("The operator owner removed.", "By Zoë Doe", "added, as viewer", "By owner")
}

func viewerOnlyLooks(d *testDoor, b browser.Tab) {
	zoe := d.add("Zoë", resident(d.t, 0)).Person
	d.setGroup("Staff", staffGroup)
	d.change(zoe.ID, `{"rules":{"groups":["Staff"]}}`)
	d.record(grantTo(zoe), resident(d.t, 1))
	check.OK(d.t, Operators(d.StateDir).Add(d.t.Context(), login.Operator{Name: "v", Role: login.Viewer}, testPassword))
	logInAs(b, "v")
	for hash, text := range map[string]string{
		"/": "Let in", "/people/" + zoe.ID: "Groups: Staff", "/add": "who can change nothing",
		"/groups": "Mon to Fri", "/groups?name=Staff": "Access", "/import": "Save for Excel", "/operators": "Viewer",
	} {
		b.Go(hash)
		b.See(text)
		b.Until(`[...document.querySelectorAll("main button")]
			.every((b) => /^(Check|Save (for|as) )/.test(b.innerText))`)
		b.Miss("Add person")
		b.Inspect("viewer-" + strings.Fields(text)[0])
	}
}

func groupsAndHolidays(d *testDoor, b browser.Tab) {
	d.setGroup("Guards", `{"access":[{"doors":["all"],"hours":["daily"]}]}`)
	b.Go("/groups")
	b.See("Every door: every day, all day")
	b.Press("Add a group")
	b.Write("Name", "guards")
	b.Press("Save the group")
	b.See("Tick at least one door")
	b.Press("frontthis door")
	b.Press("Closed on holidays")
	b.Press("Save the group")
	b.See(`There is a group "Guards" already.`)
	b.Write("Name", "Staff &")
	b.InSight("Save the group")
	b.Inspect("group")
	b.Press("Save the group")
	b.See("Added the group Staff &.", "front: Mon to Fri, 08:00–18:00", "Closed on holidays: Staff &.")
	b.Choose("Holiday", "2030-12-24")
	b.Choose("Until, if longer", "2030-12-26")
	b.Press("Add the holiday")
	b.See("Added the holiday")
	b.Inspect("groups")
	d.want(decoded[api.Groups](d.t, d.send("GET", "/api/groups", "")).Holidays, "[2030-12-24..2030-12-26]")
	b.Until(`document.querySelector(".lines button").click(), true`)
	b.Press("Remove it")
	b.See("The holiday is removed.")
	b.Press("Guards")
	b.Press("Remove this group")
	b.Press("Remove")
	b.See("The group Guards is removed.")
	d.want(d.server.people.GroupNames(), "[Staff &]")
}

func staleGroupSave(d *testDoor, b browser.Tab) {
	d.setGroup("Staff", staffGroup)
	b.Go("/groups?name=Staff")
	b.Press("Closed on holidays")
	d.setGroup("Staff", `{"access":[{"doors":["front"],"hours":["mon"]}]}`)
	b.Press("Save the group")
	b.See("changed elsewhere meanwhile (now front: Mon, all day; Closed on holidays)")
	b.Press("People")
	b.Press("Save them")
	b.See("Saved the holiday setting of Staff.")
	d.want(d.server.people.Groups()[0].Group, "{Staff [{[front] [mon]}] false }")
}

func groupsOfAPerson(d *testDoor, b browser.Tab) {
	d.setGroup("Staff", staffGroup)
	d.send("PATCH", "/api/holidays", `{"add":["2030-12-24"]}`)
	b.Press("Add person")
	b.Write("Name", "Zoë")
	b.Attach(fileWith(d.t, "1.jpg", resident(d.t, 0)))
	b.Press("Save")
	b.See("Tick at least one group")
	b.Press("Staff")
	b.Press("Save")
	b.See("May they pass?")
	b.Press("Staff") // clearing the last tick must not open every door
	b.Press("Save changes")
	b.See("Tick at least one group")
	b.Press("Staff")
	for when, text := range map[string]string{
		"2030-12-23T09:00": "Allowed. The group Staff has this door",
		"2030-12-24T09:00": "Refused. The group Staff is closed on this holiday.",
	} {
		b.Choose("When", when)
		b.Press("Check")
		b.See(text)
	}
	b.Press("Set a new PIN")
	b.Write("New PIN", "20481024")
	b.Inspect("why")
	b.Write("Once more", "20481024\r")
	b.See("Saved the PIN of Zoë.", "They have a PIN.")
	d.want(pin.Matches(d.Store.People()[0].PINHash, "20481024"), "true")
	b.Press("Changes")
	b.See("PIN set.", "Added; groups: none → Staff; 1 photo added.")
	b.Miss("20481024")
	b.Inspect("changes")
}

func importAList(d *testDoor, b browser.Tab) {
	old := d.add("Gone", photoOf(d.t, 3, 1)).Person
	list := fileWith(d.t, "staff.csv", []byte("ID;Name;Photo;Valid until;Desk\n007;Zoë;pics/A.jpg;31.03.2030;1\n"+
		"8;<b>x</b>;b.jpg;03/04/2030;2\n9;No face;c.jpg;;3\n"))
	b.Go("/import")
	b.Attach(list)
	b.AttachTo("[name=photos]", fileWith(d.t, "a.jpg", resident(d.t, 0)), fileWith(d.t, "b.jpg", stranger(d.t, 0)),
		fileWith(d.t, "c.jpg", []byte("text")))
	b.Press("Switch access off for everybody who is not listed")
	b.Press("Check the list")
	b.See("To add: 2. To change: 1. Unchanged: 0. Errors: 1.", "Line 3. Valid until:", "ambiguous", "ignored: Desk.")
	d.want(d.server.people.Count(), "1")
	b.InSight("Make 3 changes")
	b.Inspect("import")
	b.Press("Make 3 changes")
	b.Press("Go ahead")
	b.See("Added: 1. Changed: 1. Unchanged: 0. Errors: 2.", "Line 4. Photo: c.jpg")
	d.want(d.person("007").Rules.ValidUntil, "2030-03-31")
	d.want(d.person(old.ID).Rules.Disabled, "true")

	// Only what the check has shown is done.
	d.change("007", `{"name":"Zoe"}`)
	b.Press("Check the list")
	b.See("To add: 1. To change: 1.")
	d.change("007", `{"rules":{"valid_until":"2029-01-01"}}`)
	b.Press("Make 2 changes")
	b.See("Zoë was changed elsewhere since the list was checked")
	d.want(d.person("007").Rules.ValidUntil, "2029-01-01")
}
