// Package progress shows how far long work has come.
package progress

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A Bar counts finished steps on stderr. It is safe for concurrent use, and a nil Bar shows nothing.
type Bar struct{ bar *progressbar.ProgressBar }

// New starts a bar of total steps. It stays quiet unless stderr is a terminal.
func New(description string, total int) *Bar {
	if total <= 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return &Bar{progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(description),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

// Add counts steps as done.
func (b *Bar) Add(steps int) {
	if b != nil {
		_ = b.bar.Add(steps) // a bar that cannot be drawn is no reason to stop the work
	}
}

// Close takes the bar off the screen.
func (b *Bar) Close() {
	if b != nil {
		_ = b.bar.Finish()
	}
}
