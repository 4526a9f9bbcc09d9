package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"facegate/internal/privatefile"
	"facegate/models"
)

const (
	ledgerFile    = "ledger.json"
	ledgerVersion = 1
)

// A ledger is what a publisher remembers, in its folder. It holds no names, so that none outlives its person.
type ledger struct {
	Version  int       `json:"version"`
	Sequence int64     `json:"sequence"`
	Issued   time.Time `json:"issued"`
	// Unsent is the first of the lists that the broker has not confirmed, or 0.
	Unsent int64 `json:"unsent,omitempty"`
	// Source is what the last list was made from: SourceGallery or a model file. It may be unknown.
	Source string `json:"source,omitempty"`
	// Parts is how many of the broker's topics may hold a part.
	Parts   int                   `json:"parts"`
	Allowed map[string]string     `json:"allowed"` // by id; the values, once names, are empty
	Rules   map[string]string     `json:"rules"`   // of those allowed, encoded
	Revoked map[string]revocation `json:"revoked"` // by id
	// Doors holds the last reports, so that an offline door is not missed when the broker loses its own.
	Doors map[string]Report `json:"doors"`
	// Forgotten holds the last sequence of each door that is gone for good.
	Forgotten map[string]int64 `json:"forgotten"`
}

type revocation struct {
	Sequence int64     `json:"sequence"` // of the last list that took access from them
	Time     time.Time `json:"time"`
}

// withLedger lets use change the ledger in dir, with other processes kept out, and stores the result.
func withLedger(ctx context.Context, dir string, use func(*ledger) error) error {
	unlock, err := privatefile.Lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	l, data, err := readLedger(dir)
	if err != nil {
		return err
	}
	if err := use(l); err != nil {
		return err
	}
	path := filepath.Join(dir, ledgerFile)
	changed, err := json.Marshal(l)
	if err != nil || bytes.Equal(changed, data) {
		return err
	}
	return cmp.Or(privatefile.Sweep(path), privatefile.Write(path, changed))
}

// readLedger also returns the file's content. A missing file is an empty ledger.
func readLedger(dir string) (l *ledger, data []byte, err error) {
	path := filepath.Join(dir, ledgerFile)
	l = &ledger{Version: ledgerVersion}
	if data, err = os.ReadFile(path); err == nil {
		if err = json.Unmarshal(data, l); err != nil {
			return nil, nil, fmt.Errorf("%s is damaged; deleting it loses only what `fleet status` remembers: %w",
				path, err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if l.Version > ledgerVersion {
		return nil, nil, fmt.Errorf("%s needs a newer facegate", path)
	}
	l.Revoked, l.Doors, l.Forgotten = orEmpty(l.Revoked), orEmpty(l.Doors), orEmpty(l.Forgotten)
	for id := range l.Allowed {
		l.Allowed[id] = ""
	}
	return l, data, nil
}

// EraseNames takes the names out of a ledger that an earlier release wrote in dir, if there is one.
func EraseNames(ctx context.Context, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, ledgerFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return withLedger(ctx, dir, func(*ledger) error { return nil })
}

// KnownDoors returns the ids of the doors that have reported to the publisher in dir, if any. It takes no lock.
func KnownDoors(dir string) []string {
	l, _, err := readLedger(dir)
	if err != nil {
		return nil // `fleet status` reports it
	}
	return slices.Sorted(maps.Keys(l.Doors))
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

// issue numbers a new list, and notes whom it revokes. The time is a floor for the number, so
// that a publisher restored from a backup still counts upwards.
func (l *ledger) issue(model *models.Model, now time.Time) {
	l.Sequence = max(l.Sequence+1, now.Unix())
	l.Issued = now.Truncate(time.Second)
	l.Unsent = cmp.Or(l.Unsent, l.Sequence)
	allowed := allowedIn(model)
	for _, id := range l.revokedBy(allowed) {
		l.Revoked[id] = revocation{Sequence: l.Sequence, Time: now}
	}
	l.Rules = allowed
	l.Allowed = map[string]string{}
	for id, rules := range allowed {
		l.Allowed[id] = ""
		if rules == "" { // no older list can give them more
			delete(l.Revoked, id)
		}
	}
	// By then no door can hold an older list.
	maps.DeleteFunc(l.Revoked, func(_ string, r revocation) bool { return now.Sub(r.Time) > longestListAge })
}

func (l *ledger) note(door string, report Report) {
	if last, gone := l.Forgotten[door]; !gone || report.Sequence > last {
		delete(l.Forgotten, door)
		l.Doors[door] = report
	}
}
