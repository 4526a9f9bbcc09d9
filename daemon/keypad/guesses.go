package keypad

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"facegate/internal/privatefile"
)

const (
	guessesVersion = 1
	// After freeGuesses wrong PINs in a row, each further try waits twice as long as the last.
	freeGuesses = 5
	firstWait   = time.Minute
	longestWait = 24 * time.Hour
)

// Guesses counts the wrong tries at each PIN, in a file. A wait is measured on the monotonic clock, and starts
// over after a restart, so neither the power switch nor the time of day shortens it.
type Guesses struct {
	path    string
	started time.Time
	fault   atomic.Pointer[error]

	mutex sync.Mutex
	last  map[string]time.Time // of each PIN's last try in this process
}

// guessesFile is keyed by a digest of the PIN's hash. So it names nobody, and a new PIN starts afresh.
type guessesFile struct {
	Version int            `json:"version"`
	Wrong   map[string]int `json:"wrong"`
}

// NewGuesses keeps its counts in a data folder.
func NewGuesses(dataDir string) *Guesses {
	path := filepath.Join(dataDir, "pin-guesses.json")
	return &Guesses{path: path, started: time.Now(), last: map[string]time.Time{}}
}

// Fault is why the last guess could not be counted, and so was refused. It never blocks.
func (g *Guesses) Fault() error {
	if fault := g.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

func keyOf(hash string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(hash))) }

func waitAfter(wrong int) time.Duration {
	const mostDoublings = 20
	if wrong < freeGuesses {
		return 0
	}
	return min(firstWait<<min(wrong-freeGuesses, mostDoublings), longestWait)
}

// spend stores a try as wrong before it is checked, so that cutting the power gains no guess.
func (g *Guesses) spend(hash string) error {
	key := keyOf(hash)
	return g.change(func(wrong map[string]int) error {
		last, tried := g.last[key]
		if !tried {
			last = g.started
		}
		if time.Since(last) < waitAfter(wrong[key]) {
			return ErrTooMany
		}
		wrong[key]++
		g.last[key] = time.Now()
		return nil
	})
}

// settle clears the count of a PIN that was right, and takes that try back from the others who were in view.
func (g *Guesses) settle(right string, others []string) {
	_ = g.change(func(wrong map[string]int) error { // a failure shows in Fault, and leaves the limit stricter
		for _, hash := range others {
			wrong[keyOf(hash)]--
		}
		delete(wrong, keyOf(right))
		return nil
	})
}

// standing returns the wrong tries in a row, and the wait that follows them.
func (g *Guesses) standing(hash string) (count int, wait time.Duration) {
	stored, _ := g.read() // spend has just read it
	count = stored.Wrong[keyOf(hash)]
	return count, waitAfter(count)
}

func (g *Guesses) change(edit func(wrong map[string]int) error) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	stored, err := g.read()
	if err == nil {
		if refusal := edit(stored.Wrong); refusal != nil {
			return refusal
		}
		data, _ := json.Marshal(stored) // strings and integers cannot fail
		err = privatefile.Write(g.path, data)
	}
	g.fault.Store(&err)
	return err
}

func (g *Guesses) read() (stored guessesFile, err error) {
	data, err := os.ReadFile(g.path)
	if errors.Is(err, fs.ErrNotExist) {
		return guessesFile{Version: guessesVersion, Wrong: map[string]int{}}, privatefile.MkdirAll(filepath.Dir(g.path))
	}
	if err == nil && (json.Unmarshal(data, &stored) != nil || stored.Version != guessesVersion || stored.Wrong == nil) {
		err = fmt.Errorf("%s is damaged or from a newer facegate, and must be deleted", g.path)
	}
	return stored, err
}
