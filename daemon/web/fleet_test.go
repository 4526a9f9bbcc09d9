package web

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/internal/testkit/mosquitto"
)

func TestARealPublisherWithTwoDoors(t *testing.T) {
	broker := mosquitto.Start(t)
	link := fmt.Sprintf("broker: {url: %q}", broker.URL)
	office := install{t: t, dir: t.TempDir()}
	office.configure(link, "door: office, fleet: {publisher: true}")
	office.run("", "fleet", "keys", "create")
	office.run("", "people", "groups", "set", "Staff", "--door", "front", "--hours", "daily", "--confirm")
	office = office.start()
	office.run(testPassword, "operators", "add", "ann", "viewer")
	office.run("", "operators", "role", "ann", "administrator")
	key := fmt.Sprintf("fleet: {key_file: %q}", filepath.Join(office.dir, "data", "publisher", "door.key"))
	front := startInstall(t, link, key, "door: front")
	back := startInstall(t, link, key, "door: back")

	b := browser.Start(t).Open(t, office.url)
	b.Write("Your name", "ann")
	logIn(b)
	b.See("2 of 2 doors online.")
	b.Miss("Set up the camera")
	b.Press("People")
	b.Press("Import")
	b.Attach(fileWith(t, "staff.csv", []byte("id,name,photo,groups\n1,Zoë,1.jpg,staff\n")))
	b.AttachTo("[name=photos]", fileWith(t, "1.jpg", resident(t, 0)))
	b.Press("Check the list")
	b.Press("Make 1 change")
	b.See("Added: 1.")
	b.Go("/people")
	b.See("Allowed now")
	b.Inspect("fleet-people")

	for door, reason := range map[install]string{front: "", back: "wrong_door"} {
		door.show(fixture.Resident)
		door.awaitKnown("Zoë", reason)
	}
	b.Press("Zoë")
	b.Choose("At the door", "back")
	b.Press("Check")
	b.See("None of their groups (Staff) has this door.")
	b.Press("Add photos")
	office.run(testPassword, "password")
	v := newClient(t, office.url)
	v.logIn(testPassword)
	fixture.Eventually(t, "both doors' cameras", func() bool {
		session := string(v.send("GET", "/api/session", "").body)
		return strings.Contains(session, "front/") && strings.Contains(session, "back/")
	})
	b.Press("Use a door's camera")
	b.Choose("Camera", "front/"+cameraOf(b))
	seeCaption(b, "Zoë · Allowed")
	b.Press("Take pictures")
	b.See("Check that all show the right person")
	b.Inspect("fleet-camera")
	b.Press("Save")
	b.See("of Zoë.")
	b.Until(`document.querySelector("dialog button")?.click() ?? location.hash === "#/people/1"`)

	b.Press("History")
	b.See("not allowed through this door")
	b.Until(`document.querySelector(".visit .good")`)
	b.Inspect("fleet-history")
	b.Choose("Door", "back")
	b.Until(`document.querySelector(".visit .warn") && !document.querySelector(".visit .good")`)
	b.Press("Attendance")
	b.See("Nobody is recorded as leaving.")
	b.Inspect("fleet-attendance")
	for door, rows := range map[string]int{"front": 1, "back": 0} {
		if got := string(v.send("GET", "/api/attendance.csv?door="+door, "").body); strings.Count(got, "Zoë") != rows {
			t.Errorf("attendance at %s: %s", door, got)
		}
	}

	check.OK(t, syscall.Kill(back.pid, syscall.SIGTERM))
	b.Press("Doors")
	b.See("1 of 2 doors online.")
	office.run("", "people", "holidays", "--add", "2030-12-24")
	office.run("", "people", "disable", "Zoë")
	b.See("May still give their old access to Zoë.", "Behind")
	b.Inspect("fleet-doors")
	b.Press("Forget back")
	b.Press("Forget it")
	b.See("1 of 1 door online.")
	b.Go("/changes")
	b.See("The door back forgotten.", "Access switched off.", "Holidays added", "from a staff list",
		"The group Staff: none → front: daily.", "By ann", "By "+LocalOperator(), "ann made administrator")
	broker.Kill()
	b.Press("Doors")
	b.See("Link unknown")
}

func cameraOf(b browser.Tab) string {
	_, camera, _ := strings.Cut(b.Value("Camera"), "/")
	return camera
}
