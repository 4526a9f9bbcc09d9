package keypad

import (
	"errors"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/bcrypt"

	"facegate/daemon/visit"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
)

type site struct {
	*Keypad
	t                 *testing.T
	dir               string
	hashes            map[string]string
	inView, confirmed []string
	alerts            int
}

func newSite(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir(), hashes: map[string]string{}}
	s.setPIN("a", "1111")
	s.setPIN("b", "2222")
	s.restart()
	return s
}

func (s *site) setPIN(person, typed string) {
	s.hashes[person] = string(check.Value(bcrypt.GenerateFromPassword([]byte(typed), bcrypt.MinCost)))
}

func (s *site) restart() {
	s.Keypad = New(Options{
		Door: s, Guesses: NewGuesses(s.dir),
		Hash:  func(person string) string { return s.hashes[person] },
		Now:   func() time.Duration { return 0 },
		Alert: func(event.Alert) { s.alerts++ },
	})
}

func (s *site) Challenges(time.Duration) (challenges []visit.Challenge) {
	for _, person := range s.inView {
		challenges = append(challenges, visit.Challenge{Visit: "visit of " + person, Person: person})
	}
	return challenges
}

func (s *site) Confirm(answered visit.Challenge, _ time.Duration) bool {
	s.confirmed = append(s.confirmed, answered.Person)
	return true
}

func (s *site) expect(typed string, want error) {
	s.t.Helper()
	if err := s.Enter(typed); !errors.Is(err, want) {
		s.t.Fatalf("%q with %q in view: got %v, want %v", typed, s.inView, err, want)
	}
}

func TestAPINCountsOnlyForItsFace(t *testing.T) {
	s := newSite(t)
	s.expect("1111", ErrNoFace)
	s.inView = []string{"without a PIN"}
	s.expect("", ErrNoFace)
	s.inView = []string{"b", "without a PIN"}
	s.expect("1111", ErrWrong)
	if !s.Asks("visit of b") || s.Asks("visit of without a PIN") {
		t.Error("the wrong visit is asked")
	}
	s.inView = []string{"b", "a"}
	for range 2 * freeGuesses {
		s.expect("1111", nil)
	}
	s.expect("2222", nil)
	if got := slices.Compact(s.confirmed); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("confirmed %q", got)
	}
}

func TestAFaceBeforeTwoCamerasSpendsOneGuess(t *testing.T) {
	s := newSite(t)
	s.inView = []string{"a", "a"}
	for range freeGuesses - 1 {
		s.expect("0000", ErrWrong)
	}
	s.expect("1111", nil)
}

func TestTheLimitSurvivesARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.inView = []string{"a"}
		for range freeGuesses {
			s.expect("0000", ErrWrong)
			s.restart()
		}
		s.expect("1111", ErrTooMany)
		time.Sleep(firstWait)
		s.expect("0000", ErrWrong)
		time.Sleep(firstWait)
		s.expect("1111", ErrTooMany)
		time.Sleep(firstWait)
		s.expect("1111", nil)
		s.expect("0000", ErrWrong)
		if s.alerts != 2 {
			t.Errorf("%d alerts", s.alerts)
		}
	})
}

func TestAMonthOfGuessingAndANewPIN(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		s.inView = []string{"a"}
		guesses := 0
		for range 30 * 24 * 6 {
			if errors.Is(s.Enter("0000"), ErrWrong) {
				guesses++
			}
			time.Sleep(10 * time.Minute)
		}
		if guesses < 40 || guesses > 45 {
			t.Errorf("%d guesses were checked", guesses)
		}
		s.setPIN("a", "3333")
		s.expect("3333", nil)
	})
}

func TestAGuessThatCannotBeCountedIsRefused(t *testing.T) {
	s := newSite(t)
	s.inView = []string{"a"}
	check.OK(t, os.WriteFile(s.options.Guesses.path, nil, 0o600))
	if s.Enter("1111") == nil || s.options.Guesses.Fault() == nil || s.confirmed != nil {
		t.Error("a damaged count lifted the limit")
	}
}
