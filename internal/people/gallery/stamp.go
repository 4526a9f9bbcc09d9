package gallery

import (
	"os"
	"syscall"
)

// A Stamp is the state of a file or folder at one moment. It follows links, so it also changes
// when a link on the way is pointed elsewhere or a disk is mounted there.
type Stamp struct {
	Path string
	// Notify is set where notifications from the folder around the path would miss a change.
	Notify bool
	state  fileState
}

// A fileState is zero if the file cannot be reached.
type fileState struct {
	device, inode uint64
	size, changed int64
}

// StampOf returns the present state of path.
func StampOf(path string) Stamp {
	stamp := Stamp{Path: path}
	if info, err := os.Stat(path); err == nil {
		stat := info.Sys().(*syscall.Stat_t)
		stamp.state = fileState{device: stat.Dev, inode: stat.Ino, size: stat.Size, changed: stat.Ctim.Nano()}
		stamp.Notify = info.IsDir() || stat.Nlink > 1
	}
	return stamp
}

// Outdated reports whether the path has changed since the stamp was taken.
func (s Stamp) Outdated() bool { return StampOf(s.Path).state != s.state }
