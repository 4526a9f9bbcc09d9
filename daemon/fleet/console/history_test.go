package console

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/fleet/fleetpb"
	"facegate/internal/event"
	"facegate/internal/testkit/check"
)

func openLog(t *testing.T) *audit.Log {
	log := check.Value(audit.Open(audit.Config{Dir: t.TempDir(), MaxMB: 8, SnapshotsMaxMB: 1}))
	t.Cleanup(func() { _ = log.Close() })
	return log
}

// A door's messages are lost and repeated, its clock jumps, it is restored from a backup, and the
// console restarts with an older cursor. Whatever the door still has must be collected once.
func TestAnySequenceOfFailuresLeavesEachRecordOnce(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		log, dir := openLog(t), t.TempDir()
		h := openHistory(dir, log)
		var lines [][]byte
		var saved cursor
		catchUp := func() {
			for more := true; more; {
				rest := lines[min(h.after("d"), uint64(len(lines))):]
				reply := &fleetpb.Reply{Records: rest[:min(len(rest), 4)], LastRecord: uint64(len(lines))}
				more = check.Value(h.addBatch(t.Context(), "d", reply))
			}
		}
		for range 120 {
			switch step := random.IntN(20); {
			case step < 14:
				e := event.Event{ID: event.NewID(), Time: time.Now().AddDate(0, 0, random.IntN(3)), Door: "another"}
				record := audit.Record{Seq: uint64(len(lines) + 1), Version: audit.Version, Event: &e}
				lines = append(lines, check.Value(json.Marshal(record)))
				for range random.IntN(3) {
					h.addLive("d", lines[len(lines)-1])
				}
			case step < 16:
				catchUp()
			case step == 16:
				lines = lines[:random.IntN(len(lines)+1)]
				h.doubt("d") // it has restarted
			case step == 17:
				saved = h.cursors["d"]
			default:
				check.OK(t, h.flush())
				h = openHistory(dir, log)
				h.cursors["d"] = saved
				h.doubt("d")
			}
		}
		catchUp()
		var collected []string
		for _, record := range check.Value(audit.Read(log.Dir(), audit.Filter{Door: "d"})) {
			if slices.Contains(collected, record.ID()) {
				t.Fatalf("seed %d: a double", seed)
			}
			collected = append(collected, record.ID())
		}
		for i, line := range lines {
			if !slices.Contains(collected, cursorOf(line).ID) {
				t.Fatalf("seed %d: record %d is missing", seed, i+1)
			}
		}
	}
}

func TestADoorCannotDamageTheHistory(t *testing.T) {
	log := openLog(t)
	h := openHistory(t.TempDir(), log)
	for _, line := range []string{
		``, `{}`, `{"seq":1,"version":1,"later":{"id":"a"}}`, `{"seq":2,"version":9,"event":{"id":"b"}}`,
		`{"seq":3,"version":1,"event":{"id":"c","door":"other"},"delivered":"long\"","alert":{},"lock":{}}`,
	} {
		h.addLive("d", []byte(line))
	}
	check.OK(t, h.flush())
	got := check.Value(audit.Read(log.Dir(), audit.Filter{}))
	if len(got) != 1 || got[0].Door() != "d" || got[0].Delivery != audit.Unconfirmed || got[0].Lock != nil {
		t.Errorf("got %+v", got)
	}
	if h.cursors["d"].Seq != 3 {
		t.Errorf("the cursor is %+v", h.cursors["d"])
	}
}
