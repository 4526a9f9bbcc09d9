// Package browser drives headless Chromium by the words on the screen, at the size of a small phone.
package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

var (
	screenshots = flag.String("screenshots", "", "folder to save each inspected screen in, at phone and desktop widths")
	darkTheme   = flag.Bool("dark", false, "take the screenshots in the dark theme")
)

const (
	phoneWidth  = 320
	phoneHeight = 568
	waitLimit   = 2 * time.Minute // only a failing test uses it up
)

// A Tab is one page. An error in its console fails the test.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Open starts Chromium at url. It can reach only 127.0.0.1.
func Open(t *testing.T, url string) Tab {
	path, err := exec.LookPath("chromium")
	if err != nil {
		fixture.Missing(t, "chromium", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(waitLimit),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if *darkTheme {
		options = append(options, chromedp.Flag("blink-settings", "preferredColorScheme=0"))
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	console := chromedp.Console(ctx)
	watched := make(chan struct{})
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		<-watched
	})
	go func() {
		defer close(watched)
		for message, err := range console {
			// The browser also logs each refusal by the API.
			if err == nil && !strings.Contains(message.Text, "Failed to load resource") &&
				(message.Type == chromedp.ConsoleException || message.Type == "error") {
				t.Errorf("the page's console: %s", message.Text)
			}
		}
	}()
	b := Tab{t: t, ctx: ctx}
	b.Do(chromedp.EmulateViewport(phoneWidth, phoneHeight), chromedp.Navigate(url))
	return b
}

// Do runs steps, and ends the test with the page's text if one fails.
func (b Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, waitLimit)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v; the page says:\n%s", err, Evaluate[string](b, "document.body.innerText"))
	}
}

// Evaluate returns the value of a script.
func Evaluate[T any](b Tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	check.OK(b.t, err)
	return value
}

// Until waits for a JavaScript expression to be truthy.
func (b Tab) Until(condition string) {
	b.t.Helper()
	b.Do(chromedp.Poll[chromedp.Void]("!!("+condition+")",
		chromedp.WithPollingInterval(30*time.Millisecond), chromedp.WithPollingTimeout(0)))
}

// See waits for each text in turn.
func (b Tab) See(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.Until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// Press clicks, with the mouse, the first visible control that has this text or label.
func (b Tab) Press(label string) {
	b.t.Helper()
	b.Until(fmt.Sprintf(`window.control = [...(document.querySelector("dialog") ?? document)
		.querySelectorAll("a, button:enabled, label.chip")].find((e) =>
			e.checkVisibility() && (e.ariaLabel ?? (e.querySelector("bdi") ?? e).textContent).trim() === %q)`, label))
	at := Evaluate[[2]float64](b, `control.scrollIntoView({block: "center"});
		((box) => [box.x + box.width / 2, box.y + box.height / 2])(control.getBoundingClientRect())`)
	b.Do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b Tab) field(label string) {
	b.t.Helper()
	b.Until(fmt.Sprintf(`window.control =
		[...document.querySelectorAll("label.field")].find((e) => e.firstChild.data === %q)?.control`, label))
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
	b.Until(fmt.Sprintf(`control.value = %q, control.dispatchEvent(new Event("change"))`, value))
}

// Inspect checks that the screen fits the phone, that each control has a name and that each image loads.
func (b Tab) Inspect(screen string) {
	b.t.Helper()
	b.Until(`[...document.images].every((image) => image.complete || image.getBoundingClientRect().top > innerHeight)`)
	for _, fault := range Evaluate[[]string](b, `[
		...document.documentElement.scrollWidth > innerWidth ? ["it scrolls sideways"] : [],
		...[...document.querySelectorAll("a, button, input, select")]
			.filter((e) => !e.ariaLabel && !e.labels?.length && !e.textContent.trim())
			.map((e) => e.outerHTML + " has no name"),
		...[...document.images].filter((e) => !e.hasAttribute("alt") || e.complete && !e.naturalWidth)
			.map((e) => e.outerHTML + " is broken"),
	]`) {
		b.t.Errorf("%s: %s", screen, fault)
	}
	if *screenshots == "" {
		return
	}
	tall := min(Evaluate[int64](b, "document.documentElement.scrollHeight"), 1600)
	for _, size := range [][2]int64{{1280, 800}, {390, max(tall, 844)}, {phoneWidth, phoneHeight}} {
		b.Do(chromedp.EmulateViewport(size[0], size[1]), chromedp.Sleep(300*time.Millisecond))
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		check.OK(b.t, err)
		name := fmt.Sprintf("%s-%d.png", screen, size[0])
		check.OK(b.t, os.WriteFile(filepath.Join(*screenshots, name), picture, 0o600))
	}
}
