package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"facegate/internal/secret"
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
	var output lastWords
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

// lastWords keeps the end of a child's output.
type lastWords struct{ text []byte }

const (
	keptBytes = 8192
	keptLines = 3
)

func (l *lastWords) Write(text []byte) (int, error) {
	l.text = append(l.text, text...)
	if excess := len(l.text) - keptBytes; excess > 0 {
		// Half a line could hold half a password, which masking would miss.
		_, rest, _ := strings.Cut(string(l.text[excess:]), "\n")
		l.text = append(l.text[:0], rest...)
	}
	return len(text), nil
}

// decoration is the time, address and source position before a library's message.
var decoration = regexp.MustCompile(`^(\[[^\]]*\] *)+(global \S+ \(\d+\) \S+ |global \S+:\d+ \S+ )?`)

func (l *lastWords) String() string {
	var lines []string
	for line := range strings.Lines(secret.Mask(string(l.text))) {
		line = strings.TrimSpace(decoration.ReplaceAllString(line, ""))
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-keptLines):], "; ")
}
