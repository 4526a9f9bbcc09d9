package audit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"facegate/internal/event"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func openIn(t testing.TB, dir string) *Log {
	t.Helper()
	log, err := Open(Config{Dir: dir, MaxMB: 1, Snapshots: true, SnapshotsMaxMB: 1})
	check.OK(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func stranger(at time.Time) Record {
	return Record{Event: &event.Event{
		ID: event.NewID(), Visit: event.NewID(), Time: at, Expires: at.Add(5 * time.Second),
		Door: "front", Camera: "main",
		Type: event.Unknown, Reason: event.ReasonNoMatch, Score: -3.5, Frames: 9, Liveness: event.LivenessUnchecked,
	}}
}

func fill(t testing.TB, log *Log, count int) {
	t.Helper()
	for range count {
		_, err := log.Append(stranger(noon))
		check.OK(t, err)
	}
}

// expectRun wants the log to hold every record from first to last, in order.
func expectRun(t *testing.T, dir string, first, last uint64) {
	t.Helper()
	records := check.Value(Read(dir, Filter{}))
	if len(records) != int(last-first+1) {
		t.Fatalf("%d records, want %d to %d", len(records), first, last)
	}
	for i, record := range records {
		if record.Seq != first+uint64(i) {
			t.Fatalf("record %d has number %d", i, record.Seq)
		}
	}
}

// sizeOf also checks that everything in dir is private.
func sizeOf(t *testing.T, dir string) (total int64) {
	t.Helper()
	check.OK(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if strings.Contains(path, indexFile) { // it is replaced in the background
			return nil
		}
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	}))
	return total
}

func TestTheCapDropsOnlyTheOldest(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	log := openIn(t, dir)
	for range 100 {
		fill(t, log, 100)
		if size := sizeOf(t, dir); size > megabyte {
			t.Fatalf("%d bytes", size)
		}
	}
	if size := sizeOf(t, dir); size < megabyte*7/8 {
		t.Errorf("kept only %d bytes", size)
	}
	expectRun(t, dir, check.Value(Read(dir, Filter{}))[0].Seq, 10_000)
}

func TestClockJumpsPurgeAndReorderNothing(t *testing.T) {
	dir := t.TempDir()
	for _, at := range []time.Time{noon, noon.Add(-time.Hour), noon.AddDate(1, 0, 0), time.Unix(0, 0)} {
		log := openIn(t, dir)
		for range 300 {
			check.Value(log.Append(stranger(at)))
		}
		check.OK(t, log.Close())
		for _, s := range check.Value(listSegments(dir)) {
			check.OK(t, os.Chtimes(s.path, at, at))
		}
	}
	expectRun(t, dir, 1, 1200)
}

func TestOnlyOneWriter(t *testing.T) {
	log := openIn(t, t.TempDir())
	if _, err := Open(log.config); !errors.Is(err, ErrInUse) {
		t.Errorf("a second writer: %v", err)
	}
}

func TestACutOffLineIsDroppedAndADamagedOneSkipped(t *testing.T) {
	dir := t.TempDir()
	log := openIn(t, dir)
	fill(t, log, 2)
	check.OK(t, log.Close())
	path := check.Value(listSegments(dir))[0].path
	damaged := "\x00\x00\x00\n{}\n" + string(check.Value(os.ReadFile(path))) + `{"seq":3,"version":1,"ev`
	check.OK(t, os.WriteFile(path, []byte(damaged), 0o600))
	expectRun(t, dir, 1, 2)

	log = openIn(t, dir)
	fill(t, log, 1)
	expectRun(t, dir, 1, 3)
	if lines := check.Value(log.Unforwarded()); len(lines) != 3 {
		t.Errorf("%d lines to forward", len(lines))
	}
}

func TestANewerFormatIsNamed(t *testing.T) {
	dir := t.TempDir()
	check.OK(t, os.WriteFile(filepath.Join(dir, "1.jsonl"), []byte(`{"seq":1,"version":2,"event":[]}`+"\n"), 0o600))
	if _, err := Read(dir, Filter{}); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("got %v", err)
	}
}

func TestGoesOnAfterItsFolderIsDeleted(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "audit")
	log := openIn(t, dir)
	fill(t, log, 2)
	check.OK(t, os.RemoveAll(dir))
	fill(t, log, 2)
	expectRun(t, dir, 3, 4)
}

const childDir = "AUDIT_TEST_CHILD_DIR"

// inChild runs the same test in a process of its own, which finds dir in childDir.
func inChild(t *testing.T, dir string) *exec.Cmd {
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childDir+"="+dir)
	return child
}

func TestSurvivesBeingKilled(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		log := openIn(t, dir)
		for range 5000 {
			fmt.Println(check.Value(log.Append(stranger(noon))))
		}
		time.Sleep(time.Minute)
	}
	dir := t.TempDir()
	for round := range 10 {
		child := inChild(t, dir)
		output := bufio.NewScanner(check.Value(child.StdoutPipe()))
		check.OK(t, child.Start())
		var confirmed uint64
		for lines := 0; output.Scan(); lines++ {
			confirmed = check.Value(strconv.ParseUint(output.Text(), 10, 64))
			if lines == 100*round {
				check.OK(t, child.Process.Kill())
			}
		}
		_ = child.Wait()
		records := check.Value(Read(dir, Filter{}))
		expectRun(t, dir, records[0].Seq, max(confirmed, records[len(records)-1].Seq))
	}
}

func TestAFullDiskLosesNothingOnceThereIsRoom(t *testing.T) {
	dir := os.Getenv(childDir)
	if dir == "" { // the limit below holds for a whole process
		if output, err := inChild(t, t.TempDir()).CombinedOutput(); err != nil {
			t.Errorf("%v:\n%s", err, output)
		}
		return
	}
	log := openIn(t, dir)
	fill(t, log, 3)

	// A limit on the size of files cuts a write short and then refuses, as a full disk does.
	var limit syscall.Rlimit
	check.OK(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	free := func() { check.OK(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }
	defer free()
	full := syscall.Rlimit{Cur: uint64(log.writer.size) + 100, Max: limit.Max}
	check.OK(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &full))
	for range 2 {
		if _, err := log.Append(stranger(noon)); err == nil || log.Fault() == nil {
			t.Error("the failed write was not reported")
		}
	}
	expectRun(t, dir, 1, 3)
	if got := forwardAll(log); len(got) != 5 {
		t.Errorf("forwarded %v", got)
	}

	free()
	fixture.Eventually(t, "the retry", func() bool { return log.Fault() == nil })
	expectRun(t, dir, 1, 5)
}

func forwardAll(log *Log) (numbers []uint64) {
	for lines := check.Value(log.Unforwarded()); len(lines) > 0; lines = check.Value(log.Unforwarded()) {
		for _, line := range lines {
			numbers = append(numbers, check.Value(Decode(line.JSON)).Seq)
		}
		log.MarkForwarded(lines[len(lines)-1].Seq)
	}
	return numbers
}

func TestForwardingResumesWhereItWasMarked(t *testing.T) {
	dir := t.TempDir()
	log := openIn(t, dir)
	fill(t, log, 1000)
	check.Value(log.Unforwarded()) // reading is not marking
	log.MarkForwarded(10)
	check.OK(t, log.Close())

	log = openIn(t, dir)
	got := forwardAll(log)
	fill(t, log, 500)
	got = append(got, forwardAll(log)...)
	if len(got) != 1490 {
		t.Fatalf("forwarded %d records", len(got))
	}
	for i, seq := range got {
		if seq != uint64(11+i) {
			t.Fatalf("number %d came at place %d", seq, i)
		}
	}
}

func TestADeliveryIsStoredAndForwardedOnceSettled(t *testing.T) {
	log := openIn(t, t.TempDir())
	record := stranger(noon)
	record.Delivery = Unconfirmed
	for range 3 {
		check.Value(log.Append(record))
	}
	log.Settle(2, Undelivered)
	if lines := check.Value(log.Unforwarded()); len(lines) > 0 {
		t.Errorf("forwarded before it was settled: %s", lines[0].JSON)
	}
	log.Settle(1, Delivered)
	lines := check.Value(log.Unforwarded())
	if len(lines) != 2 || check.Value(Decode(lines[0].JSON)).Delivery != Delivered {
		t.Errorf("%d lines to forward, or without their result", len(lines))
	}
	check.OK(t, log.Close())
	for i, want := range []Delivery{Delivered, Undelivered, Unconfirmed} {
		if got := check.Value(Read(log.Dir(), Filter{}))[i].Delivery; got != want {
			t.Errorf("record %d is %s, want %s", i+1, got, want)
		}
	}
	if got := forwardAll(openIn(t, log.Dir())); len(got) != 3 {
		t.Errorf("after a restart, forwarded %v", got)
	}
}

func TestAStalledDiskBlocksNobodyAndLosesNothing(t *testing.T) {
	log := openIn(t, t.TempDir())
	// Opening a named pipe blocks until it has a reader.
	pipe := filepath.Join(log.Dir(), forwardedFile)
	check.OK(t, syscall.Mkfifo(pipe, 0o600))
	fill(t, log, 1)
	log.MarkForwarded(1)
	fixture.Eventually(t, "the stall", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		return log.Flush(ctx) != nil && log.writing.began.Load() != nil
	})
	for range 100 {
		check.Value(log.Add(stranger(noon)))
	}
	if got := forwardAll(log); len(got) != 100 {
		t.Errorf("forwarded %d", len(got))
	}
	log.writing.began.Store(new(time.Now().Add(-2 * stallTimeout)))
	if err := log.Fault(); !errors.Is(err, ErrStalled) {
		t.Errorf("the fault is %v", err)
	}
	defer check.Value(os.OpenFile(pipe, os.O_RDWR, 0)).Close()
	check.OK(t, log.Close())
	expectRun(t, log.Dir(), 1, 101)
}
