package browser

import (
	"fmt"

	"github.com/chromedp/chromedp"
)

// See waits for each text in turn.
func (b Tab) See(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.Until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// Miss waits for each text in turn to be absent.
func (b Tab) Miss(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.Until(fmt.Sprintf("!document.body.innerText.includes(%q)", text))
	}
}

// find waits for the first usable control with this text or label, and leaves it in window.control.
func (b Tab) find(label string) {
	b.t.Helper()
	b.Until(fmt.Sprintf(`window.control = [...([...document.querySelectorAll("dialog")].pop() ?? document)
		.querySelectorAll("a, button:enabled, summary, label.chip, label.check")].find((e) =>
			e.checkVisibility() && !e.closest("[inert]") &&
			(e.ariaLabel ?? (e.querySelector("bdi") ?? e).textContent).trim() === %q)`, label))
}

// uncovered is true if the middle of window.control is on the screen and under nothing. It sets window.middle.
const uncovered = `((box) => control.contains(document.elementFromPoint(
	...window.middle = [box.x + box.width / 2, box.y + box.height / 2])))(control.getBoundingClientRect())`

// InSight waits until a control can be pressed without scrolling.
func (b Tab) InSight(label string) {
	b.t.Helper()
	b.find(label)
	b.Until(uncovered)
}

// aim scrolls to a control and returns its middle. It waits until a click there would not be half of a double tap.
func (b Tab) aim(label string) [2]float64 {
	b.t.Helper()
	for {
		b.find(label)
		b.Until(`!control.isConnected || (` + uncovered + ` || void control.scrollIntoView({block: "center"})) &&
			!(window.last && Date.now() - last.time < 700 && Math.hypot(middle[0] - last.x, middle[1] - last.y) < 40)`)
		if Evaluate[bool](b, `control.isConnected`) {
			return Evaluate[[2]float64](b, `window.missed = true, addEventListener("click", (event) => {
				window.last = {x: event.x, y: event.y, time: Date.now()};
				window.missed = event.defaultPrevented || !control.contains(event.target);
				if (missed) event.preventDefault(), event.stopPropagation();
			}, {once: true, capture: true}), middle`)
		}
	}
}

// After a link is followed, the old screen stays until the new one has loaded, and must not be taken for it.
// The wait is bounded, as some tests stall the server.
const (
	noteScreen    = `window.shown = {hash: location.hash, top: document.querySelector("main > *"), time: Date.now()}`
	screenFollows = `!window.shown || location.hash === shown.hash || !shown.top?.isConnected ||
		Date.now() - shown.time > 3000`
)

// Press clicks a control with the mouse, and returns where. If the control has moved meanwhile,
// the click is dropped and made again.
func (b Tab) Press(label string) (at [2]float64) {
	b.t.Helper()
	for missed := true; missed; {
		at = b.aim(label)
		b.Until(noteScreen)
		b.Do(chromedp.MouseClickXY(at[0], at[1]))
		// An error means that the click has loaded another page.
		missed, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool]("window.missed === true"))
	}
	b.Until(screenFollows)
	return at
}

// PressTwice clicks a control, waits for the text that this brings up, and clicks the same place again.
func (b Tab) PressTwice(label, between string) {
	b.t.Helper()
	at := b.Press(label)
	b.See(between)
	b.Do(chromedp.MouseClickXY(at[0], at[1]))
}

// Drag moves the pressed mouse between two points of an element, given in fractions of its size.
func (b Tab) Drag(selector string, from, to [2]float64) {
	b.t.Helper()
	box := Evaluate[[4]float64](b, fmt.Sprintf(`((e) => (e.scrollIntoView({block: "center"}),
		((r) => [r.x, r.y, r.width, r.height])(e.getBoundingClientRect())))(document.querySelector(%q))`, selector))
	x := func(at [2]float64) float64 { return box[0] + at[0]*box[2] }
	y := func(at [2]float64) float64 { return box[1] + at[1]*box[3] }
	b.Do(chromedp.MouseEvent("mousePressed", x(from), y(from), chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseMoved", x(to), y(to), chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", x(to), y(to), chromedp.ButtonLeft))
}

func (b Tab) field(label string) {
	b.t.Helper()
	b.Until(fmt.Sprintf(`window.control = [...([...document.querySelectorAll("dialog")].pop() ?? document)
		.querySelectorAll(":is(input, select):enabled")]
		.find((e) => (e.ariaLabel ?? e.labels[0]?.firstChild.data) === %q && !e.closest("[inert]"))`, label))
}

// Value returns what a field holds.
func (b Tab) Value(label string) string {
	b.t.Helper()
	b.field(label)
	return Evaluate[string](b, "control.value")
}

// Write types over the text of a field.
func (b Tab) Write(label, text string) {
	b.t.Helper()
	b.field(label)
	b.Until("control.focus(), control.select(), true")
	b.Do(chromedp.KeyEvent(text))
}

// Choose sets a picker, whose keys differ from language to language.
func (b Tab) Choose(label, value string) {
	b.t.Helper()
	b.field(label)
	b.Until(fmt.Sprintf(`control.value = %q,
		["input", "change"].map((type) => control.dispatchEvent(new Event(type, {bubbles: true})))`, value))
}

// Attach gives files to the page's first file chooser.
func (b Tab) Attach(paths ...string) {
	b.t.Helper()
	b.AttachTo("input[type=file]", paths...)
}

// AttachTo gives files to the file chooser that a selector finds.
func (b Tab) AttachTo(selector string, paths ...string) {
	b.t.Helper()
	b.Until(fmt.Sprintf("document.querySelector(%q)", "main:not([inert]) "+selector+":enabled"))
	b.Do(chromedp.SetUploadFiles(selector, paths))
}

// Go changes the part of the address after "#".
func (b Tab) Go(hash string) {
	b.t.Helper()
	b.Until(noteScreen)
	b.Until(fmt.Sprintf("location.hash = %q", hash))
	b.Until(screenFollows)
}
