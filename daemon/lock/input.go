package lock

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"facegate/daemon/gpio"
	"facegate/internal/retry"
)

type watchFunc func(line gpio.Line, report func(closed bool)) (io.Closer, error)

var watchLine watchFunc = gpio.Line.Watch

// An input is a switch on a GPIO line.
type input struct {
	name   string
	line   gpio.Line
	report func(closed bool)
	fault  atomic.Pointer[error] // nil while it is watched
}

func (in *input) run(ctx context.Context, watch watchFunc) {
	backoff := retry.New(time.Second, time.Minute)
	for {
		line, err := watch(in.line, in.report)
		if err == nil {
			in.fault.Store(nil)
			<-ctx.Done()
			_ = line.Close() // nothing was written to it
			return
		}
		err = fmt.Errorf("the %s cannot be read: %w", in.name, err)
		if in.fault.Swap(&err) == nil {
			slog.Error("will keep trying", "error", err)
		}
		if !backoff.Wait(ctx) {
			return
		}
	}
}
