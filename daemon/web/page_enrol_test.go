package web

import (
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"sync"

	"facegate/internal/testkit/browser"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models"
)

// attach gives every picture the same name, as phones do.
func attach(d *testDoor, b browser.Tab, pictures ...[]byte) {
	var paths []string
	for _, data := range pictures {
		paths = append(paths, fileWith(d.t, "image.jpg", data))
	}
	b.Attach(paths...)
}

// seeMarks waits for the thumbnails on the screen to have these marks, in order.
func seeMarks(b browser.Tab, marks string) {
	b.Until(fmt.Sprintf(`[...document.querySelectorAll("main .photos li")]
		.map((e) => e.querySelector("strong")?.textContent ?? "-").join() === %q`, marks))
}

func photosAreMarked(d *testDoor, b browser.Tab) {
	b.Press("Add the first person")
	b.Write("Name", "Zoë")
	b.InSight("Save")
	attach(d, b, fixture.PlainFrame(d.t, 320, 240, color.Gray{Y: 150}))
	b.Press("Save")
	seeMarks(b, "Left out")
	b.Inspect("add-refused")
	heic := check.Value(os.ReadFile(fixture.Root(d.t, "detect", "picture", "testdata", "ramps.heic")))
	attach(d, b, resident(d.t, 0), heic, resident(d.t, 5))
	b.InSight("Save")
	b.Press("Save")
	b.See("Saved 2 photos of Zoë.")
	seeMarks(b, "Left out,-,Left out,-")
	b.Inspect("add-saved")
	b.Press("Close")
	b.See("Always allowed")
	b.Press("Add person")
	if name := b.Value("Name"); name != "" {
		d.t.Errorf("the next form starts with %q", name)
	}
}

func photosInTheFolderAreMarked(d *testDoor, b browser.Tab) {
	id := d.add("Zoë", resident(d.t, 0), resident(d.t, 5)).Person.ID
	folder := filepath.Join(d.StateDir, "gallery", d.Store.People()[0].Folder)
	check.OK(d.t, os.WriteFile(filepath.Join(folder, "other.jpg"), stranger(d.t, 0), 0o600))
	check.OK(d.t, os.WriteFile(filepath.Join(folder, "wall.jpg"), fixture.PlainFrame(d.t, 99, 99, color.White), 0o600))
	var watching sync.WaitGroup
	watching.Go(func() { d.Store.Watch(d.t.Context(), func(*models.Model) {}) })
	d.t.Cleanup(watching.Wait)
	b.Go("/people/" + id)
	seeMarks(b, "-,-,Held back,Not used")
	b.Until(`document.querySelectorAll("img.photo").length === 4`)
	b.Press("Use this photo")
	b.Inspect("confirm-photo")
	b.Press("Yes, use it")
	b.See("The photo is in use.", "3 photos")
	b.Inspect("marked")
}

func somebodyElsesPhoto(d *testDoor, b browser.Tab) {
	id := d.add("Zoë", resident(d.t, 0), resident(d.t, 5)).Person.ID
	b.Go("/add?person=" + id)
	attach(d, b, resident(d.t, 10), stranger(d.t, 0))
	b.Press("Save")
	b.See("Please check")
	b.Inspect("held")
	b.Press("Go back")
	b.See("Nothing was saved.")
	seeMarks(b, "-,Held back")
	if photos := d.person(id).Photos; len(photos) != 2 {
		d.t.Fatalf("stored without confirmation: %q", photos)
	}
	b.Press("Save")
	b.Press("Save anyway")
	b.See("Saved 2 photos of Zoë.")
}

func similarName(d *testDoor, b browser.Tab) {
	d.add("Ann Lee", stranger(d.t, 0))
	b.Press("Add person")
	b.Write("Name", "ann  lee")
	attach(d, b, resident(d.t, 0))
	b.Press("Save")
	b.See("Please check", "Ann Lee")
	b.Inspect("similar-name")
	b.Press("Go back")
	b.Write("Name", "Bea\r")
	b.See("Saved 1 photo of Bea.", "Always allowed")
	b.Write("Name", "ANN LEE\r")
	b.Press("Save anyway")
	b.See("Saved the name of ANN LEE.")
}

func sessionEndsWhileAdding(d *testDoor, b browser.Tab) {
	b.Press("Add person")
	b.Write("Name", "Zoë")
	attach(d, b, resident(d.t, 0))
	check.OK(d.t, SetPassword(d.StateDir, testPassword))
	b.See("Your session has ended")
	b.Miss("Choose photos")
	b.Write("Password", "wrong\r")
	b.See("The name or the password is wrong.")
	b.Inspect("login")
	logIn(b)
	b.Press("Save")
	b.See("Saved 1 photo of Zoë.", "Always allowed")
	b.Press("Log out")
	b.See("Forgotten?")
}

func leaveWhileSaving(d *testDoor, b browser.Tab) {
	d.add("Zoë", stranger(d.t, 0))
	b.Press("Add person")
	b.Write("Name", "Sam")
	attach(d, b, []byte("not a picture"))
	resume := d.stall.begin(d.t, "POST")
	b.Press("Save")
	b.Press("People")
	b.See("1 person")
	resume()
	b.See("Sam was not added", "The form is kept")
	b.Inspect("left")
	b.Press("Close")
	b.Press("Add person")
	seeMarks(b, "Left out")
	attach(d, b, resident(d.t, 0))
	b.Press("Save")
	b.See("Saved 1 photo of Sam.")
}
