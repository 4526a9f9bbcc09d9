// Package retry paces the loops that repeat an operation after it fails.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A Backoff gives pauses that double up to a limit. It is not safe for concurrent use.
type Backoff struct{ backoff.ExponentialBackOff }

// New returns a Backoff whose pauses start near first and never exceed longest.
// They have jitter, so that the doors of a fleet do not all retry at once.
func New(first, longest time.Duration) *Backoff {
	const jitter = 0.25
	return &Backoff{backoff.ExponentialBackOff{
		InitialInterval:     time.Duration(float64(first) / (1 + jitter)),
		MaxInterval:         time.Duration(float64(longest) / (1 + jitter)),
		Multiplier:          2,
		RandomizationFactor: jitter,
	}}
}

// After returns a channel that receives when the next pause is over.
func (b *Backoff) After() <-chan time.Time { return time.After(b.NextBackOff()) }

// Wait blocks for the next pause. It returns false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context) bool {
	select {
	case <-b.After():
		return true
	case <-ctx.Done():
		return false
	}
}
