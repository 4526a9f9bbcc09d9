// Package wake tells a goroutine that it has work, without blocking the sender.
package wake

// A Signal holds at most one pending wake-up, so several sent in a row are received as one.
type Signal chan struct{}

// New returns a Signal with no wake-up pending.
func New() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
