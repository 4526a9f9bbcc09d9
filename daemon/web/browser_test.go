package web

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
	screenshots = flag.String("screenshots", "", "folder to save each screen of the page in, at phone and desktop width")
	darkTheme   = flag.Bool("dark", false, "take the screenshots in the dark theme")
)

const phoneWidth, phoneHeight = 360, 740

// A browser is headless Chromium, driven by the words on the screen.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T, url string) browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		fixture.Missing(t, "chromium", err)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("blink-settings", map[bool]any{true: "preferredColorScheme=0", false: false}[*darkTheme]),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	console, watched := chromedp.Console(ctx), make(chan struct{})
	t.Cleanup(func() { closeTab(); stopBrowser(); <-watched })
	go func() {
		defer close(watched)
		for message, err := range console {
			// The browser also logs each refusal by the API.
			if err == nil && !strings.Contains(message.Text, "Failed to load resource") && (message.Type == chromedp.ConsoleException || message.Type == "error") {
				t.Errorf("the page's console: %s", message.Text)
			}
		}
	}()
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(phoneWidth, phoneHeight), chromedp.Navigate(url))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v; the page says:\n%s", err, evaluate[string](b, "document.body.innerText"))
	}
}

func evaluate[T any](b browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	check.OK(b.t, err)
	return value
}

func (b browser) until(condition string) {
	b.t.Helper()
	b.do(chromedp.Poll[chromedp.Void]("!!("+condition+")", chromedp.WithPollingInterval(30*time.Millisecond), chromedp.WithPollingTimeout(0)))
}

func (b browser) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// press clicks, with the mouse, the first control within reach that has this text or label.
func (b browser) press(label string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`window.control = [...(document.querySelector("dialog") ?? document).querySelectorAll("a, button:enabled, label.chip")].find(
		(e) => e.checkVisibility() && (e.ariaLabel ?? (e.querySelector("bdi") ?? e).textContent).trim() === %q)`, label))
	at := evaluate[[2]float64](b, `control.scrollIntoView({block: "center"});
		((box) => [box.x + box.width / 2, box.y + box.height / 2])(control.getBoundingClientRect())`)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b browser) field(label string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`window.control = [...document.querySelectorAll("label.field")].find((e) => e.firstChild.data === %q)?.control`, label))
}

func (b browser) write(label, text string) {
	b.t.Helper()
	b.field(label)
	b.until("control.focus(), control.select(), true")
	b.do(chromedp.KeyEvent(text))
}

// choose sets a picker, whose keys differ from language to language.
func (b browser) choose(label, value string) {
	b.t.Helper()
	b.field(label)
	b.until(fmt.Sprintf(`control.value = %q, control.dispatchEvent(new Event("change"))`, value))
}

func (b browser) logIn() {
	b.t.Helper()
	b.write("Password", testPassword+"\r")
	b.see("Log out")
}

// inspect checks that the screen fits a small phone and that each control has a name.
func (b browser) inspect(screen string) {
	b.t.Helper()
	b.until(`[...document.images].every((image) => image.complete || image.getBoundingClientRect().top > innerHeight)`)
	for _, fault := range evaluate[[]string](b, `[
		...document.documentElement.scrollWidth > innerWidth ? ["it scrolls sideways"] : [],
		...[...document.querySelectorAll("a, button, input, select")]
			.filter((e) => !e.ariaLabel && !e.labels?.length && !e.textContent.trim()).map((e) => e.outerHTML + " has no name"),
		...[...document.images].filter((e) => !e.hasAttribute("alt") || e.complete && !e.naturalWidth).map((e) => e.outerHTML + " is broken"),
	]`) {
		b.t.Errorf("%s: %s", screen, fault)
	}
	if *screenshots == "" {
		return
	}
	b.until("scrollTo(0, 0), true")
	tall := max(evaluate[int64](b, "document.documentElement.scrollHeight"), phoneHeight)
	for _, size := range [][2]int64{{1280, 800}, {phoneWidth, min(tall, 1600)}} {
		b.do(chromedp.EmulateViewport(size[0], size[1]), chromedp.Sleep(time.Second))
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		check.OK(b.t, err)
		check.OK(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", screen, size[0])), picture, 0o600))
	}
	b.do(chromedp.EmulateViewport(phoneWidth, phoneHeight))
}
