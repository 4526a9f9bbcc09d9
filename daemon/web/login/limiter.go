package login

import (
	"fmt"
	"maps"
	"net/netip"
	"time"

	"golang.org/x/time/rate"
)

// Wrong guesses allowed at once, and the wait for each one after them. The limit on everyone
// together is for a guesser who changes address.
const (
	addressBurst, addressWait   = 5, time.Minute
	everyoneBurst, everyoneWait = 30, 10 * time.Second
)

// A TooManyError refuses an attempt without looking at its password.
type TooManyError struct{ Wait time.Duration }

func (e TooManyError) Error() string {
	return fmt.Sprintf("too many wrong passwords: try again in %v", e.Wait)
}

type limiter struct {
	everyone  *rate.Limiter
	addresses map[netip.Addr]*rate.Limiter
}

func newLimiter() limiter {
	return limiter{
		everyone:  rate.NewLimiter(rate.Every(everyoneWait), everyoneBurst),
		addresses: map[netip.Addr]*rate.Limiter{},
	}
}

func (l limiter) check(from netip.Addr, now time.Time) error {
	wait := (1 - l.everyone.TokensAt(now)) * everyoneWait.Seconds()
	if own := l.addresses[from]; own != nil {
		wait = max(wait, (1-own.TokensAt(now))*addressWait.Seconds())
	}
	if wait > 0 {
		return TooManyError{Wait: time.Duration(wait+1) * time.Second}
	}
	return nil
}

func (l limiter) countWrongGuess(from netip.Addr, now time.Time) {
	maps.DeleteFunc(l.addresses, func(_ netip.Addr, own *rate.Limiter) bool {
		return own.TokensAt(now) >= addressBurst
	})
	if l.addresses[from] == nil {
		l.addresses[from] = rate.NewLimiter(rate.Every(addressWait), addressBurst)
	}
	l.addresses[from].ReserveN(now, 1)
	l.everyone.ReserveN(now, 1)
}
