package pinned

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// idleTimeout ends a download that hangs. A slow one may take as long as it needs.
const idleTimeout = 30 * time.Second

var errIdle = errors.New("no answer")

// download returns the file's verified contents. Its errors name the host, and not the file.
func (f *Fetcher) download(ctx context.Context, origin string, file File) ([]byte, error) {
	folder, err := url.Parse(origin)
	if err != nil {
		return nil, err
	}
	if err := f.unreachable[folder.Host]; err != nil {
		return nil, err
	}
	content, err := f.get(ctx, folder.JoinPath(file.Name).String(), file)
	if err == nil {
		return content, nil
	}
	reported := fmt.Errorf("%s: %w", folder.Host, brief(err))
	// After a redirection the fault is another host's, and this one may yet serve other files.
	if failure, ok := errors.AsType[*url.Error](err); ok && hostOf(failure.URL) == folder.Host {
		f.unreachable[folder.Host] = reported
	}
	return nil, reported
}

func (f *Fetcher) get(ctx context.Context, address string, file File) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(idleTimeout, func() { cancel(errIdle) })
	defer idle.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	content, err := file.read(io.TeeReader(response.Body, timerReset{idle}))
	if errors.Is(err, errMismatch) {
		err = errors.New("it sent a file whose SHA-256 is not the pinned one")
	}
	return content, err
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Host
	}
	return ""
}

// timerReset restarts the idle timer at each write.
type timerReset struct{ timer *time.Timer }

func (r timerReset) Write(content []byte) (int, error) {
	r.timer.Reset(idleTimeout)
	return len(content), nil
}

// brief drops the addresses that the network packages wrap an error in.
func brief(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("name not resolved")
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return errors.New(failure.Err.Error())
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
