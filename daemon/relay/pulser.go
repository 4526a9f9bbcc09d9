package relay

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"facegate/internal/retry"
)

const (
	offTimeout    = 3 * time.Second
	pendingPulses = 16
	// doubtAfterFailure is how long a relay that failed to switch on is expected to fail again.
	doubtAfterFailure = 30 * time.Second
)

// The reasons why a pulse was not tried.
var (
	ErrTooLate = errors.New("its time had run out before the relay was free")
	ErrStopped = errors.New("facegate was stopping")
)

// A Pulser leaves its relay off, except for a while after each Pulse. It is safe for concurrent use.
type Pulser struct {
	relay    Relay
	length   time.Duration
	onChange func(on bool)
	pulses   chan pulse
	stop     context.CancelFunc
	stopped  chan struct{}

	onFault, offFault atomic.Pointer[failure] // of the last try at each, and nil if that worked
}

type failure struct {
	err error
	at  time.Time
}

type pulse struct {
	expires time.Time
	done    func(error)
}

// Start switches the relay off, whatever an earlier run left it at. onChange is told of each successful switch.
func Start(relay Relay, length time.Duration, onChange func(on bool)) *Pulser {
	ctx, stop := context.WithCancel(context.Background())
	p := &Pulser{
		relay: relay, length: length, onChange: onChange,
		pulses: make(chan pulse, pendingPulses), stop: stop, stopped: make(chan struct{}),
	}
	go p.run(ctx)
	return p
}

// Pulse switches the relay on once, unless expires has passed by then, and calls done with the outcome.
// A pulse during another prolongs it. Pulse never blocks, and must not be called after Close.
func (p *Pulser) Pulse(expires time.Time, done func(error)) {
	select {
	case p.pulses <- pulse{expires: expires, done: done}:
	default:
		done(ErrTooLate)
	}
}

// Fault is why the relay last failed to switch, until it has switched that way again.
func (p *Pulser) Fault() error {
	if fault := cmp.Or(p.offFault.Load(), p.onFault.Load()); fault != nil {
		return fault.err
	}
	return nil
}

// Usable reports whether a pulse is worth trying. Only another pulse can clear a failure to switch on,
// so that counts for a while only.
func (p *Pulser) Usable() bool {
	fault := p.onFault.Load()
	return p.offFault.Load() == nil && (fault == nil || time.Since(fault.at) >= doubtAfterFailure)
}

// Close cuts a pulse short, and returns once the relay is off or has failed to answer.
func (p *Pulser) Close() {
	p.stop()
	<-p.stopped
}

func (p *Pulser) run(ctx context.Context) {
	defer close(p.stopped)
	defer p.relay.Close()
	backoff := retry.New(time.Second, 30*time.Second)
	var offDue <-chan time.Time // nil while the relay is known to be off
	switchOff := func() {
		offDue = nil
		if p.switchOff() != nil {
			offDue = backoff.After()
		}
	}
	switchOff()
	for {
		select {
		case next := <-p.pulses:
			if !time.Now().Before(next.expires) {
				next.done(ErrTooLate)
				continue
			}
			next.done(p.switchOn(ctx, next.expires))
			// A relay that gave no answer may have switched all the same.
			offDue = time.After(p.length)
			backoff.Reset()
		case <-offDue:
			switchOff()
		case <-ctx.Done():
			if offDue != nil {
				switchOff()
			}
			for len(p.pulses) > 0 {
				(<-p.pulses).done(ErrStopped)
			}
			return
		}
	}
}

func (p *Pulser) switchOn(ctx context.Context, expires time.Time) error {
	if ctx.Err() != nil {
		return ErrStopped
	}
	ctx, cancel := context.WithDeadline(ctx, expires)
	defer cancel()
	return p.set(ctx, true, &p.onFault)
}

func (p *Pulser) switchOff() error {
	ctx, cancel := context.WithTimeout(context.Background(), offTimeout)
	defer cancel()
	return p.set(ctx, false, &p.offFault)
}

func (p *Pulser) set(ctx context.Context, on bool, fault *atomic.Pointer[failure]) error {
	if err := p.relay.Set(ctx, on); err != nil {
		fault.Store(&failure{err: err, at: time.Now()})
		return err
	}
	fault.Store(nil)
	p.onChange(on)
	return nil
}
