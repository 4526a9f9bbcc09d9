package web

import (
	"errors"
	"fmt"
	"image"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"facegate/daemon/audit"
	"facegate/daemon/health"
	"facegate/daemon/pipeline"
	"facegate/detect"
	"facegate/internal/event"
	"facegate/internal/people"
	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// Each story gets a door and a tab of its own, logged in. They share Chromium, as starting it is most of the cost.
func TestPage(t *testing.T) {
	chromium := browser.Start(t)
	for _, story := range []func(*testDoor, browser.Tab){
		problemsShowOnEveryScreen, stalledConnection, longNameInLiveView, setUpCamera, openTheLock, readOnlyDoor,
		photosAreMarked, photosInTheFolderAreMarked,
		somebodyElsesPhoto, similarName, sessionEndsWhileAdding, leaveWhileSaving,
		limitAccess, staleSave, switchOffTwice, oneSaveForEverything, erasePhotoAndPerson, awkwardNamesStayText,
		searchAndBack, browseHistory, offersOnlyWhatWorks, enrolAVisitor, reportAndUndo, enrolAReportedVisitor,
		manageOperators, viewerOnlyLooks, groupsAndHolidays, staleGroupSave, groupsOfAPerson, importAList,
	} {
		name := runtime.FuncForPC(reflect.ValueOf(story).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".")+1:], func(t *testing.T) {
			d := newTestDoor(t)
			b := chromium.Open(t, d.url)
			logIn(b)
			story(d, b)
		})
	}
}

func logIn(b browser.Tab) {
	b.Write("Password", testPassword+"\r")
	b.See("Log out")
}

func seeCaption(b browser.Tab, text string) {
	b.Until(fmt.Sprintf(`document.querySelector(".caption")?.textContent === %q`, text))
}

func letIn(name string, box image.Rectangle) pipeline.ViewFace {
	return pipeline.ViewFace{Box: box, Name: name, Type: "known", Granted: true}
}

var middle = image.Rect(250, 90, 380, 250)

func problemsShowOnEveryScreen(d *testDoor, b browser.Tab) {
	zoe := d.add("Zoë", resident(d.t, 0)).Person
	d.showResident(letIn("Zoë", middle))
	seeCaption(b, "Zoë · Let in")
	d.setHealth(health.Report{Problems: []health.Problem{
		{Code: "broker_down", Message: "The broker cannot be reached.", Remedy: "Start it."},
		{Code: "camera_turned", Message: "The camera is sideways.", Remedy: "Turn it.", Camera: "main", Notice: true},
	}})
	d.recordDelivery(grantTo(zoe), nil, audit.Undelivered)
	seeCaption(b, "Zoë · Not delivered")
	b.See("so the lock was not told")
	b.Miss("Let in")
	b.Inspect("problems")
	for hash, text := range map[string]string{
		"/history": "Outcome", "/people": "1 person", "/people/" + zoe.ID: "First day", "/add": "Choose photos",
		"/people/nobody": "cannot be shown",
	} {
		b.Go(hash)
		b.See(text, "The broker cannot be reached.", "Start it.", "The camera is sideways.", "Turn it.")
		b.Inspect("problems-" + text)
	}
	b.Press("Set up the camera")
	b.See("Turn right")
	b.Press("The camera is sideways.")
	b.Miss("Turn it.")
	offline := health.Problem{Code: "door_offline", Message: "A door is offline.", Notice: true}
	d.setHealth(health.Report{Problems: slices.Repeat([]health.Problem{offline}, 12)})
	b.See("12 doors are offline.")
	d.setHealth(health.Report{})
	b.Miss("The broker", "offline")
}

func stalledConnection(d *testDoor, b browser.Tab) {
	d.showResident(letIn("Zoë", middle))
	seeCaption(b, "Zoë · Let in")
	resume := d.stall.begin(d.t, "")
	b.See("what you see may be out of date")
	b.Miss("Let in")
	b.Until(`document.querySelector("canvas")?.getContext("2d").getImageData(9, 9, 1, 1).data[3] === 0`)
	b.Inspect("stalled")
	resume()
	seeCaption(b, "Zoë · Let in")
	b.Miss("not answering")
}

func longNameInLiveView(d *testDoor, b browser.Tab) {
	for i, box := range []image.Rectangle{image.Rect(-20, -10, 60, 90), image.Rect(580, 380, 660, 490), middle} {
		name := strings.Repeat("Wolfeschlegelstein ", 4) + fmt.Sprint(i)
		d.showResident(pipeline.ViewFace{Box: box, Name: name, Type: "known", Reason: "out_of_hours"})
		seeCaption(b, name+" · Outside their hours")
		b.Until(`(([frame, decision]) => decision.left >= frame.left && decision.right <= frame.right &&
			decision.top >= frame.top && decision.bottom <= frame.bottom)(
			[".live", ".caption span"].map((e) => document.querySelector(e).getBoundingClientRect()))`)
	}
	b.Inspect("long-name")
}

func openTheLock(d *testDoor, b browser.Tab) {
	b.See("No visits are on record.")
	b.Miss("Open the door")
	results := make(chan error, 3)
	results <- nil
	results <- errors.New("the relay is not answering")
	d.OpenLock = func() error { return <-results }
	site := startSite(d.t, d.Deps)
	site.logIn(testPassword)
	site.send("POST", "/api/lock/open", `{"expires":"2020-01-01T00:00:00Z"}`).wantRefusal(d.t, 409, "stale")
	b.Do(chromedp.Navigate(site.url))
	logIn(b)
	b.Inspect("lock")
	b.Press("Open the door")
	b.PressTwice("Open it", "The lock is open.")
	b.Press("Open the door")
	b.Press("Open it")
	b.See("The lock did not open: the relay is not answering.")

	for opened, text := range map[bool]string{true: "Let in", false: "Did not open"} {
		grant := d.recordDelivery(grantTo(people.Person{Name: "Zoë"}), nil, audit.Undelivered)
		unlock := event.Unlock{Time: grant.Time, Event: grant.ID, Visit: grant.Visit, Opened: opened}
		check.Value(d.log.Append(audit.Record{Unlock: &unlock}))
		b.See(text)
	}
}

func readOnlyDoor(d *testDoor, b browser.Tab) {
	b.Do(chromedp.Navigate(emptySite(d.t).url))
	logIn(b)
	b.See("Visits are not recorded")
	for _, screen := range []string{"People", "Add person"} {
		b.Press("History")
		b.See("Outcome", "Visits are not recorded")
		b.Press(screen)
		b.See("cannot be changed here")
	}
}

func setUpCamera(d *testDoor, b browser.Tab) {
	d.showResident()
	b.Press("Set up the camera")
	b.Until(`document.querySelector(".zone") && document.querySelector("canvas")?.width === 640`)
	b.Drag(".live", [2]float64{0.75, 0.9}, [2]float64{0.25, 0.4})
	b.Drag(".live", [2]float64{0.5, 0.5}, [2]float64{0.51, 0.51}) // a slip
	b.Press("Turn right")
	b.Until(`document.querySelector("canvas")?.width === 480`)
	b.See("Not saved yet: rotation and zone.")
	b.InSight("Save")
	b.Inspect("setup")
	b.Press("Save")
	b.See("Saved the camera's rotation and zone.")
	fixture.Eventually(d.t, "the zone, turned with the picture", func() bool {
		zone, rotate := d.CameraSetup("main")
		return rotate == 90 && zone == detect.Zone{Left: 0.1, Top: 0.25, Right: 0.6, Bottom: 0.75}
	})
}
