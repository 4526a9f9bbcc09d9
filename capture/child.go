package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// pipeSize lets a whole raw frame through in one write.
	pipeSize = 1 << 20
	// exitGrace is for a child that closed its pipe to say why.
	exitGrace = 2 * time.Second
	killGrace = 4 * time.Second
)

// runChild runs a command that writes to a pipe, which attach gives it and
// consume reads. The child is killed before the call returns. The error says why it ended,
// with the end of the child's output.
func runChild(ctx context.Context, command *exec.Cmd, attach func(pipe *os.File), consume func(io.Reader) error) error {
	// Linux sends Pdeathsig when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	from, to, err := os.Pipe()
	if err != nil {
		return err
	}
	defer from.Close()
	_, _ = unix.FcntlInt(to.Fd(), unix.F_SETPIPE_SZ, pipeSize) // The default size is only slower.
	var output outputTail
	command.Stdout = &output
	command.Stderr = &output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	command.WaitDelay = exitGrace
	attach(to)
	err = command.Start()
	to.Close()
	if err != nil {
		return err
	}

	defer context.AfterFunc(ctx, func() { from.Close() })()
	err = consume(from)
	closed := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if !reap(command, closed) {
		return fmt.Errorf("%s cannot be killed; the camera's driver may be stuck", command.Args[0])
	}

	tail := output.String()
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case closed && tail != "" && command.ProcessState.Exited():
		return errors.New(tail)
	case closed:
		err = fmt.Errorf("%s ended: %v", command.Args[0], command.ProcessState)
	}
	if tail == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, tail)
}

// reap ends a child and whatever it started. It gives up on one that is stuck
// in the kernel, so that the camera is still reported offline and the daemon can stop.
func reap(command *exec.Cmd, exiting bool) bool {
	gone := make(chan struct{})
	go func() {
		_ = command.Wait()
		close(gone)
	}()
	ends := func(within time.Duration) bool {
		select {
		case <-gone:
			return true
		case <-time.After(within):
			return false
		}
	}
	if exiting && ends(exitGrace) {
		return true
	}
	_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
	return ends(killGrace)
}
