package login

import (
	"errors"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const password = "correct horse battery"

var phone, laptop = netip.MustParseAddr("127.0.0.2"), netip.MustParseAddr("127.0.0.3")

func newGate(t *testing.T) (*Gate, *time.Time) {
	t.Helper()
	now := time.Now()
	gate := NewGate(t.TempDir(), nil, func() time.Time { return now })
	wantError(t, SetPassword(gate.dir, password), nil)
	return gate, &now
}

func errorOf(_ Operator, err error) error { return err }

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func TestNobodyLogsInBeforeAPasswordIsSet(t *testing.T) {
	gate := NewGate(t.TempDir(), nil, time.Now)
	_, err := gate.LogIn("", "", phone)
	wantError(t, err, ErrNoPassword)
	wantError(t, errorOf(gate.Check("")), ErrNoPassword)
}

func TestSessionsEnd(t *testing.T) {
	for name, end := range map[string]func(*Gate, *time.Time, string){
		"with time":       func(_ *Gate, now *time.Time, _ string) { *now = now.Add(Lifetime) },
		"on logging out":  func(g *Gate, _ *time.Time, token string) { g.LogOut(token) },
		"with a password": func(g *Gate, _ *time.Time, _ string) { wantError(t, SetPassword(g.dir, password), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			gate, now := newGate(t)
			token, err := gate.LogIn("", password, phone)
			wantError(t, err, nil)
			wantError(t, errorOf(gate.Check(token)), nil)
			wantError(t, errorOf(gate.Check(token[1:])), ErrNoSession)
			end(gate, now, token)
			wantError(t, errorOf(gate.Check(token)), ErrNoSession)
		})
	}
}

func TestParallelGuessesAreLimitedByAddress(t *testing.T) {
	gate, now := newGate(t)
	var checked atomic.Int32
	var guesses sync.WaitGroup
	for range 4 * addressBurst {
		guesses.Go(func() {
			if _, err := gate.LogIn("", "wrong", phone); errors.Is(err, ErrWrongPassword) {
				checked.Add(1)
			}
		})
	}
	guesses.Wait()
	if checked.Load() != addressBurst {
		t.Errorf("%d guesses were checked, want %d", checked.Load(), addressBurst)
	}
	_, err := gate.LogIn("", password, phone)
	tooMany, refused := errors.AsType[TooManyError](err)
	if !refused {
		t.Fatalf("the right password during the wait gave %v", err)
	}
	_, err = gate.LogIn("", password, laptop)
	wantError(t, err, nil)
	*now = now.Add(tooMany.Wait)
	_, err = gate.LogIn("", password, phone)
	wantError(t, err, nil)
}

func TestChangingAddressAllowsFewGuesses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limiter := newLimiter()
		start := time.Unix(1e9, 0)
		guesses := 0
		now := start
		for range 200 {
			now = now.Add(time.Duration(rapid.IntRange(0, 3000).Draw(t, "ms")) * time.Millisecond)
			from := netip.AddrFrom4([4]byte{127, 0, 0, rapid.Byte().Draw(t, "host")})
			if limiter.check(from, now) == nil {
				limiter.countWrongGuess(from, now)
				guesses++
			}
		}
		if most := everyoneBurst + int(now.Sub(start)/everyoneWait); guesses > most {
			t.Fatalf("%d guesses, want at most %d", guesses, most)
		}
	})
}

func TestPasswordIsTheSameOnEveryKeyboard(t *testing.T) {
	gate, _ := newGate(t)
	wantError(t, SetPassword(gate.dir, "Zo\u00eb's front door\r\n"), nil)
	_, err := gate.LogIn("", "Zoe\u0308's front door ", phone)
	wantError(t, err, nil)
}

func TestBadPasswordsLeaveTheOldOne(t *testing.T) {
	gate, _ := newGate(t)
	for _, bad := range []string{
		"", "short", "short          ", "two lines\nof password", "Latin-1 caf\xe9 password",
		strings.Repeat("x", MaxLength+1),
	} {
		if SetPassword(gate.dir, bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	_, err := gate.LogIn("", password, phone)
	wantError(t, err, nil)
}

func TestStoredPassword(t *testing.T) {
	gate, _ := newGate(t)
	info, err := os.Stat(passwordFile(gate.dir))
	if err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("stat: %v, %v", info, err)
	}
	for _, damaged := range []string{"", "{}", `{"version":1,"salt":"x","argon2id":""}`, `{"version":2}`} {
		wantError(t, os.WriteFile(passwordFile(gate.dir), []byte(damaged), 0o600), nil)
		if _, err := gate.LogIn("", "", phone); err == nil || !strings.Contains(err.Error(), "facegate password") {
			t.Errorf("%q: got %v", damaged, err)
		}
	}
}
