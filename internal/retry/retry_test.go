package retry

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesGrowToTheLimitAndReset(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backoff := New(time.Second, 8*time.Second)
		pause := func() time.Duration {
			start := time.Now()
			backoff.Wait(t.Context())
			return time.Since(start)
		}
		for _, limit := range []time.Duration{1, 2, 4, 8, 8, 8} {
			limit *= time.Second
			if got := pause(); got > limit || got < limit/2 {
				t.Errorf("paused for %v, want a little under %v", got, limit)
			}
		}
		backoff.Reset()
		if got := pause(); got > time.Second {
			t.Errorf("paused for %v after a reset", got)
		}
	})
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if New(time.Hour, time.Hour).Wait(ctx) {
		t.Error("Wait reported a full pause")
	}
}
