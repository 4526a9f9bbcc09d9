package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"facegate/internal/privatefile"
	"facegate/models"
)

const (
	ledgerFile    = "ledger.json"
	ledgerVersion = 1
)

// A ledger is what a publisher remembers, in its folder.
type ledger struct {
	Version  int       `json:"version"`
	Sequence int64     `json:"sequence"`
	Issued   time.Time `json:"issued"`
	// Parts is how many of the broker's topics may hold a part.
	Parts   int                   `json:"parts"`
	Allowed map[string]string     `json:"allowed"` // names, by id
	Revoked map[string]revocation `json:"revoked"` // by id
	// Doors holds the last reports, so that an offline door is not missed when the broker loses its own.
	Doors map[string]Report `json:"doors"`
	// Forgotten holds the last sequence of each door that is gone for good.
	Forgotten map[string]int64 `json:"forgotten"`
}

type revocation struct {
	Name     string    `json:"name"`
	Sequence int64     `json:"sequence"` // of the first list without them
	Time     time.Time `json:"time"`
}

// withLedger lets use change the ledger in dir, with other processes kept out, and stores the result.
func withLedger(ctx context.Context, dir string, use func(*ledger) error) error {
	unlock, err := privatefile.Lock(ctx, dir)
	if err != nil {
		return err
	}
	defer unlock()
	path := filepath.Join(dir, ledgerFile)
	l := ledger{Version: ledgerVersion}
	data, err := os.ReadFile(path)
	if err == nil {
		if err = json.Unmarshal(data, &l); err != nil {
			return fmt.Errorf("%s is damaged; deleting it loses only what `fleet status` remembers: %w", path, err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if l.Version > ledgerVersion {
		return fmt.Errorf("%s needs a newer facegate", path)
	}
	l.Revoked, l.Doors, l.Forgotten = orEmpty(l.Revoked), orEmpty(l.Doors), orEmpty(l.Forgotten)
	if err := use(&l); err != nil {
		return err
	}
	if data, err = json.Marshal(l); err != nil {
		return err
	}
	return privatefile.Write(path, data)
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
	allowed := map[string]string{}
	for _, person := range model.People {
		if !person.Rules.Disabled {
			allowed[person.ID] = person.Name
			delete(l.Revoked, person.ID)
		}
	}
	for id, name := range l.Allowed {
		if _, still := allowed[id]; !still {
			l.Revoked[id] = revocation{Name: name, Sequence: l.Sequence, Time: now}
		}
	}
	l.Allowed = allowed
	// By then no door can hold an older list, and the name need not be kept.
	maps.DeleteFunc(l.Revoked, func(_ string, r revocation) bool { return now.Sub(r.Time) > longestListAge })
}

func (l *ledger) note(door string, report Report) {
	if last, gone := l.Forgotten[door]; !gone || report.Sequence > last {
		delete(l.Forgotten, door)
		l.Doors[door] = report
	}
}
