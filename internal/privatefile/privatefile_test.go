package privatefile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"facegate/internal/testkit/check"
)

func TestAFailedWriteKeepsTheOldContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	check.OK(t, Write(path, []byte("old")))
	if err := Stream(path, func(io.Writer) error { return syscall.ENOSPC }); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	content, err := os.ReadFile(path)
	check.OK(t, err)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(content) != "old" || len(files) != 1 {
		t.Errorf("got %q among %v", content, files)
	}
}

func TestSweepErasesOnlyWhatAnInterruptedWriteLeft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	check.OK(t, Write(filepath.Join(dir, ".file2"), nil))
	check.OK(t, Stream(filepath.Join(dir, "other"), func(io.Writer) error {
		// Sweeping in the middle of a write finds what a crash there would leave.
		if err := Stream(path, func(io.Writer) error { return Sweep(path) }); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the temporary file was not swept: %v", err)
		}
		return nil
	}))
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("left %v", files)
	}
}

func TestWhatRootCreatesGoesToTheFoldersOwner(t *testing.T) {
	dir := t.TempDir()
	owner := os.Geteuid()
	if owner == 0 {
		owner = 4242
		check.OK(t, os.Chown(dir, owner, owner))
	}
	check.OK(t, MkdirAll(filepath.Join(dir, "a", "b")))
	check.OK(t, Write(filepath.Join(dir, "a", "b", "file"), nil))
	for path, mode := range map[string]os.FileMode{"a": 0o700, "a/b": 0o700, "a/b/file": 0o600} {
		info, err := os.Stat(filepath.Join(dir, path))
		check.OK(t, err)
		if uid := info.Sys().(*syscall.Stat_t).Uid; int(uid) != owner || info.Mode().Perm() != mode {
			t.Errorf("%s: owner %d, mode %v", path, uid, info.Mode())
		}
	}
}

func TestALockKeepsOthersWaiting(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Lock(t.Context(), dir)
	check.OK(t, err)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := Lock(ctx, dir); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second lock gave %v", err)
		}
	})
	unlock()
	unlock, err = Lock(t.Context(), dir)
	check.OK(t, err)
	unlock()
}
