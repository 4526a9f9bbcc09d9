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
	waitLimit   = flag.Duration("wait", 2*time.Minute, "how long to wait for the page before failing")
	darkTheme   = flag.Bool("dark", false, "take the screenshots in the dark theme")
)

const (
	phoneWidth  = 320
	phoneHeight = 568
)

// A Tab is one page. An error in its console fails the test.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// A Browser is a running Chromium. It can reach only 127.0.0.1.
type Browser struct{ ctx context.Context }

// Start runs Chromium until the test ends.
func Start(t *testing.T) Browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		fixture.Missing(t, "chromium", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(*waitLimit),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if *darkTheme {
		options = append(options, chromedp.Flag("blink-settings", "preferredColorScheme=0"))
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopBrowser)
	ctx, closeFirstTab := chromedp.NewContext(ctx)
	t.Cleanup(closeFirstTab)
	check.OK(t, chromedp.Do(ctx))
	return Browser{ctx: ctx}
}

// Open shows url in a new tab until the test ends.
func (browser Browser) Open(t *testing.T, url string) Tab {
	ctx, closeTab := chromedp.NewContext(browser.ctx)
	console := chromedp.Console(ctx)
	watched := make(chan struct{})
	t.Cleanup(func() {
		closeTab()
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
	b.check(b.try(steps...), "a step")
}

func (b Tab) try(steps ...chromedp.Action[chromedp.Void]) error {
	ctx, cancel := context.WithTimeout(b.ctx, *waitLimit)
	defer cancel()
	return chromedp.Do(ctx, steps...)
}

func (b Tab) check(err error, what string) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%s: %v; the page says: %.900q", what, err, Evaluate[string](b, "document.body.innerText"))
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
	poll := chromedp.Poll[chromedp.Void]("!!("+condition+")",
		chromedp.WithPollingInterval(30*time.Millisecond), chromedp.WithPollingTimeout(0))
	err := b.try(poll)
	// This code means that the page is reloading itself.
	for tries := 0; err != nil && strings.Contains(err.Error(), "(-32000)") && tries < 1000; tries++ {
		b.Do(chromedp.Sleep(30 * time.Millisecond))
		err = b.try(poll)
	}
	b.check(err, condition)
}

// Inspect checks that the screen fits the phone, that each control has a name and that its words are plain.
func (b Tab) Inspect(screen string) {
	b.t.Helper()
	b.Until(`[...document.images].every((image) => image.complete || image.loading === "lazy")`)
	for _, fault := range Evaluate[[]string](b, `[
		...document.documentElement.scrollWidth > innerWidth ? ["it scrolls sideways"] : [],
		...[...document.querySelectorAll("a, button, input, select")]
			.filter((e) => !e.ariaLabel && !e.labels?.length && !e.textContent.trim())
			.map((e) => e.outerHTML + " has no name"),
		...[...document.querySelectorAll("dialog, a, button, .badge, .caption")]
			.filter((e) => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth)
			.map((e) => e.outerHTML + " is cut off"),
		...[...document.querySelectorAll("img:not([alt])")].map((e) => e.outerHTML + " has no text"),
		...document.body.innerText.match(/\b(undefined|null|NaN|[a-z]+_[a-z]+|[\da-f]{8}-[\da-f]{4}|24:00)\b/g)
			?.map((word) => word + " is for programmers") ?? [],
	]`) {
		b.t.Errorf("%s: %s", screen, fault)
	}
	if *screenshots == "" {
		return
	}
	scrolled := Evaluate[float64](b, "scrollY")
	tall := min(Evaluate[int64](b, "document.documentElement.scrollHeight"), 1600)
	for _, size := range [][2]int64{{1280, 800}, {390, max(tall, 844)}, {phoneWidth, phoneHeight}} {
		b.Do(chromedp.EmulateViewport(size[0], size[1]), chromedp.Sleep(300*time.Millisecond))
		b.Until(fmt.Sprintf("scrollTo(0, %f), true", scrolled))
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		check.OK(b.t, err)
		name := fmt.Sprintf("%s-%d.png", screen, size[0])
		check.OK(b.t, os.WriteFile(filepath.Join(*screenshots, name), picture, 0o600))
	}
}
