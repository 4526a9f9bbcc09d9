package login

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"maps"
	"net/netip"
	"sync"
	"time"
)

// Lifetime is how long a session lasts. A restart or a new password ends it sooner.
const Lifetime = 12 * time.Hour

// The ways in which a password or a token is refused, beside ErrNoPassword and TooManyError.
var (
	ErrWrongPassword = errors.New("the name or the password is wrong")
	ErrNoSession     = errors.New("log in first")
)

// A Gate issues session tokens to operators. It is safe for concurrent use.
type Gate struct {
	dir string
	now func() time.Time
	*Sessions
}

// Sessions are who is logged in, and the recent wrong guesses. The zero value is ready for use.
type Sessions struct {
	start sync.Once

	// One attempt at a time bounds the hash's memory, and lets no parallel guess slip past the limiter.
	attempt sync.Mutex
	limiter limiter

	mu       sync.Mutex
	sessions map[[sha256.Size]byte]session // by the token's hash, so that look-up time tells nothing
}

type session struct {
	ends     time.Time
	operator string
	salt     string // of the password that opened it
}

// NewGate guards with the passwords that are in dir at the time of each call. It carries on with
// the sessions of an earlier Gate, or starts with none if they are nil.
func NewGate(dir string, sessions *Sessions, now func() time.Time) *Gate {
	sessions = cmp.Or(sessions, &Sessions{})
	sessions.start.Do(func() {
		sessions.limiter = newLimiter()
		sessions.sessions = map[[sha256.Size]byte]session{}
	})
	return &Gate{dir: dir, now: now, Sessions: sessions}
}

// LogIn starts a session and returns its token. An empty name is the Owner's.
func (g *Gate) LogIn(name, password string, from netip.Addr) (string, error) {
	stored, err := findAccount(g.dir, cmp.Or(canonical(name), Owner))
	if err != nil {
		return "", err
	}
	if err := g.try(stored.Password, password, from); err != nil {
		return "", err
	}
	token := rand.Text()
	now := g.now()
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.sessions, func(_ [sha256.Size]byte, s session) bool { return !now.Before(s.ends) })
	g.sessions[sha256.Sum256([]byte(token))] = session{
		ends: now.Add(Lifetime), operator: stored.Name, salt: stored.Password.Salt,
	}
	return token, nil
}

func (g *Gate) try(stored storedPassword, password string, from netip.Addr) error {
	g.attempt.Lock()
	defer g.attempt.Unlock()
	if err := g.limiter.check(from, g.now()); err != nil {
		return err
	}
	if !stored.matches(password) {
		g.limiter.countWrongGuess(from, g.now())
		return ErrWrongPassword
	}
	return nil
}

// Check returns the operator, in the role that they have now, only for the token of a session that has not ended.
func (g *Gate) Check(token string) (Operator, error) {
	g.mu.Lock()
	s, found := g.sessions[sha256.Sum256([]byte(token))]
	g.mu.Unlock()
	stored, err := findAccount(g.dir, s.operator)
	if err != nil {
		return Operator{}, err
	}
	if !found || s.salt != stored.Password.Salt || !g.now().Before(s.ends) {
		return Operator{}, ErrNoSession
	}
	return stored.Operator, nil
}

// LogOut ends a session.
func (g *Gate) LogOut(token string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.sessions, sha256.Sum256([]byte(token)))
}
