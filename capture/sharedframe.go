package capture

import (
	"errors"
	"fmt"
	"image"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"facegate/capture/internal/delay"
	"facegate/capture/internal/picture"

	"gocv.io/x/gocv"
	"golang.org/x/sys/unix"
)

// A sharedFrame is memory shared with a reader, holding one frame. The reader
// writes to it only when asked, so a frame is converted only if it is wanted,
// and stays as it is until the next is asked for.
type sharedFrame struct {
	file   *os.File
	memory []byte
	*request
	view     gocv.Mat
	viewSize image.Point
}

type request struct {
	state     atomic.Int32
	notBefore atomic.Int64
	// refreshed is when Source.Refresh was last called.
	refreshed atomic.Int64
	// history is the readers' alone. It is here to outlast each of them.
	history delay.History
}

const (
	idle int32 = iota
	wanted
	filling
)

// Pages that no frame reaches take no memory.
const (
	pixelsOffset = 4096
	sharedSize   = pixelsOffset + 3*picture.MaxPixels
)

func newSharedFrame() (*sharedFrame, error) {
	descriptor, err := unix.MemfdCreate("facegate-frame", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("shared memory for frames: %w", err)
	}
	file := os.NewFile(uintptr(descriptor), "frame")
	if err := file.Truncate(sharedSize); err != nil {
		file.Close()
		return nil, fmt.Errorf("shared memory for frames: %w", err)
	}
	return mapSharedFrame(file)
}

// mapSharedFrame takes the file over.
func mapSharedFrame(file *os.File) (*sharedFrame, error) {
	memory, err := unix.Mmap(int(file.Fd()), 0, sharedSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("shared memory for frames: %w", err)
	}
	return &sharedFrame{file: file, memory: memory, request: (*request)(unsafe.Pointer(&memory[0])),
		view: gocv.NewMat()}, nil
}

func (s *sharedFrame) close() error {
	return errors.Join(s.view.Close(), unix.Munmap(s.memory), s.file.Close())
}

// Wanted reports whether a frame that arrives at this time is asked for.
func (r *request) Wanted(at time.Duration) bool {
	return r.state.Load() == wanted && int64(at) >= r.notBefore.Load()
}

// NeedsFresh reports whether Source.Refresh has been called lately.
func (r *request) NeedsFresh(at time.Duration) bool {
	return at-time.Duration(r.refreshed.Load()) < MaxAge
}

// claim is Wanted, and if that is true makes the pixels the reader's to write.
func (r *request) claim(at time.Duration) bool {
	return r.Wanted(at) && r.state.CompareAndSwap(wanted, filling)
}

// reopen gives up a claim that was not fulfilled.
func (r *request) reopen() { r.state.CompareAndSwap(filling, wanted) }

// picture returns the pixels as a Mat, without a copy.
func (s *sharedFrame) picture(size image.Point) (gocv.Mat, error) {
	if size == s.viewSize {
		return s.view, nil
	}
	if err := picture.CheckSize(size); err != nil {
		return gocv.Mat{}, err
	}
	view, err := gocv.NewMatFromBytes(size.Y, size.X, gocv.MatTypeCV8UC3, s.memory[pixelsOffset:][:3*size.X*size.Y])
	if err != nil {
		return gocv.Mat{}, err
	}
	s.view.Close()
	s.view = view
	s.viewSize = size
	return view, nil
}

// share returns a second handle on the shared frame, of which only the view is to be closed.
func (s *sharedFrame) share() *sharedFrame {
	return &sharedFrame{memory: s.memory, request: s.request, view: gocv.NewMat()}
}
