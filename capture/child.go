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
)

// runChild runs a command that writes to a pipe, which attach gives it and
// consume reads. The child never outlives the call. The error says why it ended,
// with the child's last words.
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
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := lastWords{stop: stop}
	command.Stdout, command.Stderr = &output, &output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	command.WaitDelay = exitGrace
	attach(to)
	err = command.Start()
	to.Close()
	if err != nil {
		return err
	}

	kill := func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	defer context.AfterFunc(ctx, kill)()
	err = consume(from)
	closed := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if !closed {
		kill()
	}
	defer time.AfterFunc(exitGrace, kill).Stop()
	_ = command.Wait()

	words := output.String()
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case closed && words != "" && command.ProcessState.Exited():
		return errors.New(words)
	case closed:
		err = fmt.Errorf("%s ended: %v", command.Args[0], command.ProcessState)
	}
	if words == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, words)
}
