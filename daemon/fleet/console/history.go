package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/fleet/fleetpb"
	"facegate/internal/privatefile"
)

const (
	cursorsFile = "collected.json"
	// saveInterval is also how far the stored cursors lag, which keeps them behind what a power cut leaves of the log.
	saveInterval   = time.Minute
	maxRecordBytes = 16 << 10
	maxCachedIDs   = 500_000
	day            = 24 * time.Hour
)

// A history adds the doors' records to one log. Ids keep doubles out, so a record may come any
// number of times and in any order. Numbers find gaps. A nil history takes nothing.
type history struct {
	file string
	log  *audit.Log
	// doubted holds the doors that may have been away since their cursor was checked.
	doubted sync.Map

	mutex   sync.Mutex
	cursors map[string]cursor

	ids    map[int64]map[recordID]bool // of the records in the log, for some days in UTC
	cached int
}

// A cursor is the record up to which a door's log is collected. Its id tells when the door has
// used the number again, after a restore or on a new card.
type cursor struct {
	Seq uint64 `json:"seq"`
	ID  string `json:"id"`
}

type storedCursors struct {
	Version int               `json:"version"`
	Doors   map[string]cursor `json:"doors"`
}

type recordID [16]byte

func idOf(record audit.Record) recordID {
	sum := sha256.Sum256([]byte(record.Door() + "/" + record.ID()))
	return recordID(sum[:])
}

// openHistory takes missing or damaged cursors for none: fetching everything again doubles nothing.
func openHistory(dir string, log *audit.Log) *history {
	h := &history{
		file: filepath.Join(dir, cursorsFile), log: log,
		cursors: map[string]cursor{}, ids: map[int64]map[recordID]bool{},
	}
	var stored storedCursors
	if content, err := os.ReadFile(h.file); err == nil && json.Unmarshal(content, &stored) == nil {
		maps.Copy(h.cursors, stored.Doors)
	}
	return h
}

func (h *history) keepSaved(ctx context.Context) {
	snapshot := func() map[string]cursor {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		return maps.Clone(h.cursors)
	}
	saved := snapshot()
	for ctx.Err() == nil {
		next := snapshot()
		select {
		case <-time.After(saveInterval):
		case <-ctx.Done():
			return
		}
		if maps.Equal(next, saved) || h.log.Fault() != nil {
			continue
		}
		content, _ := json.Marshal(storedCursors{Version: 1, Doors: next}) // strings and numbers cannot fail
		if privatefile.Write(h.file, content) == nil {
			saved = next
		}
	}
}

// doubt keeps a door's cursor where it is until the door has confirmed it.
func (h *history) doubt(door string) {
	if h != nil {
		h.doubted.Store(door, true)
	}
}

// after is the number to ask a door for records after. The cursor's own record comes first, to be checked.
func (h *history) after(door string) uint64 {
	if h == nil {
		return math.MaxUint64
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return max(h.cursors[door].Seq, 1) - 1
}

// addLive takes a forwarded record, and reports whether all before it are known to be collected.
func (h *history) addLive(door string, line []byte) (complete bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	at, added, err := h.add(door, line)
	_, doubted := h.doubted.Load(door)
	switch known := h.cursors[door].Seq; {
	case err != nil || doubted || h.log.Fault() != nil:
		return false
	case at.Seq == known+1:
		h.cursors[door] = at
		return true
	default:
		return at.Seq <= known && !added
	}
}

// addBatch takes a door's reply to after, and reports whether to ask again.
func (h *history) addBatch(ctx context.Context, door string, reply *fleetpb.Reply) (more bool, err error) {
	if h == nil {
		return false, nil
	}
	if err := h.log.Fault(); err != nil {
		return false, err // the door keeps the records meanwhile
	}
	if more, err = h.advance(door, reply); err != nil {
		return false, err
	}
	return more, h.log.Flush(ctx)
}

func (h *history) advance(door string, reply *fleetpb.Reply) (more bool, err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	start := h.cursors[door]
	known := start
	renumbered := reply.LastRecord < start.Seq
	for _, line := range reply.Records {
		at := cursorOf(line)
		if at.Seq == start.Seq {
			// It was collected, and the log's limits may have erased it since.
			renumbered = renumbered || at.ID != start.ID
			continue
		}
		if _, _, err := h.add(door, line); err != nil {
			return false, err
		}
		if known.Seq > 0 && at.Seq > known.Seq+1 {
			slog.Warn("a door no longer has some of its audit records", "door", door, "records", at.Seq-known.Seq-1)
		}
		if at.Seq > known.Seq {
			known = at
		}
	}
	if renumbered {
		delete(h.cursors, door)
		return true, nil
	}
	h.cursors[door] = known
	h.doubted.Delete(door)
	return known != start && known.Seq < reply.LastRecord, nil
}

func cursorOf(line []byte) cursor {
	record, err := audit.Decode(line)
	if err != nil {
		return cursor{Seq: record.Seq}
	}
	return cursor{Seq: record.Seq, ID: record.ID()}
}

// add passes over a record that is in the log already, and one that this release cannot read.
func (h *history) add(door string, line []byte) (at cursor, added bool, err error) {
	record, unreadable := audit.Decode(line)
	if unreadable != nil || len(line) > maxRecordBytes || record.ID() == "" {
		return cursor{Seq: record.Seq}, false, nil
	}
	at = cursor{Seq: record.Seq, ID: record.ID()}
	record = record.From(door)
	ids, err := h.idsOn(record.Time())
	if err != nil || ids[idOf(record)] {
		return at, false, err
	}
	seq, err := h.log.Add(record)
	if err != nil {
		return at, false, err
	}
	h.log.Settle(seq, record.Delivery)
	ids[idOf(record)] = true
	h.cached++
	return at, true, nil
}

func (h *history) idsOn(at time.Time) (map[recordID]bool, error) {
	start := at.Truncate(day)
	if ids := h.ids[start.Unix()]; ids != nil {
		return ids, nil
	}
	// What the cache forgets must be on the disk.
	if h.cached > maxCachedIDs && h.log.Fault() == nil && h.flush() == nil {
		clear(h.ids)
		h.cached = 0
	}
	ids := map[recordID]bool{}
	err := audit.Each(h.log.Dir(), audit.Filter{Since: start, Until: start.Add(day)}, func(r audit.Record) error {
		ids[idOf(r)] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	h.ids[start.Unix()] = ids
	h.cached += 1 + len(ids)
	return ids, nil
}

func (h *history) flush() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return cmp.Or(h.log.Flush(ctx), h.log.Fault())
}
