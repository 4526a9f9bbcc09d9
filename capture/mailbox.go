package capture

import (
	"errors"
	"fmt"
	"image"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"gocv.io/x/gocv"
	"golang.org/x/sys/unix"
)

// A mailbox is memory shared with a reader, holding one frame. The reader
// writes to it only when asked, so a frame is converted only if it is wanted,
// and stays as it is until the next is asked for.
type mailbox struct {
	file   *os.File
	memory []byte
	*request
	view     gocv.Mat
	viewSize image.Point
}

type request struct {
	state     atomic.Int32
	notBefore atomic.Int64
}

const (
	idle int32 = iota
	wanted
	filling
)

// Pages that no frame reaches take no memory.
const (
	pixelsOffset = 4096
	mailboxSize  = pixelsOffset + 3*maxPixels
)

func newMailbox() (*mailbox, error) {
	descriptor, err := unix.MemfdCreate("facegate-frame", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("shared memory for frames: %w", err)
	}
	file := os.NewFile(uintptr(descriptor), "frame")
	if err := file.Truncate(mailboxSize); err != nil {
		file.Close()
		return nil, fmt.Errorf("shared memory for frames: %w", err)
	}
	return mapMailbox(file)
}

// mapMailbox takes the file over.
func mapMailbox(file *os.File) (*mailbox, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, mailboxSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("shared memory for frames: %w", err)
	}
	return &mailbox{file: file, memory: memory, request: (*request)(unsafe.Pointer(&memory[0])), view: gocv.NewMat()}, nil
}

func (m *mailbox) close() error {
	return errors.Join(m.view.Close(), unix.Munmap(m.memory), m.file.Close())
}

// claim reports whether a frame that arrived at this time is wanted. If so, the pixels are the reader's to write.
func (r *request) claim(at time.Duration) bool {
	return r.state.Load() == wanted && int64(at) >= r.notBefore.Load() && r.state.CompareAndSwap(wanted, filling)
}

// reopen gives up a claim that was not fulfilled.
func (r *request) reopen() { r.state.CompareAndSwap(filling, wanted) }

// picture returns the pixels as a Mat, without a copy.
func (m *mailbox) picture(size image.Point) (gocv.Mat, error) {
	if size == m.viewSize {
		return m.view, nil
	}
	if err := checkSize(size); err != nil {
		return gocv.Mat{}, err
	}
	view, err := gocv.NewMatFromBytes(size.Y, size.X, gocv.MatTypeCV8UC3, m.memory[pixelsOffset:][:3*size.X*size.Y])
	if err != nil {
		return gocv.Mat{}, err
	}
	m.view.Close()
	m.view, m.viewSize = view, size
	return view, nil
}

// share returns a second handle on the mailbox, of which only the view is to be closed.
func (m *mailbox) share() *mailbox {
	return &mailbox{memory: m.memory, request: m.request, view: gocv.NewMat()}
}
