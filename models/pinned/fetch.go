package pinned

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// idleTimeout ends a download that hangs. A slow one may take as long as it needs.
const idleTimeout = 30 * time.Second

var errIdle = errors.New("the server does not answer")

// Fetch returns the path of an intact copy of the file, as Locate does. If there
// is none it downloads one, which is stored only if its hash is the pinned one.
func Fetch(ctx context.Context, dir string, file File) (string, error) {
	path, err := file.find(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		path = filepath.Join(cmp.Or(dir, downloadFolder()), file.Name)
	case !errors.Is(err, errMismatch):
		return path, err
	}
	address, err := url.JoinPath(file.Origin, file.Name)
	if err != nil {
		return "", err
	}
	if err := download(ctx, address, path, file, idleTimeout); err != nil {
		return "", fmt.Errorf("downloading %s: %w", address, err)
	}
	return path, nil
}

func download(ctx context.Context, address, path string, file File, timeout time.Duration) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(timeout, func() { cancel(errIdle) })
	defer idle.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // The wrapper would only repeat the address.
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answers %s", response.Status)
	}

	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// The service's user must be able to read what root downloads.
	pending, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	progress := progressWriter{Writer: pending, onWrite: func() { idle.Reset(timeout) }}
	if err := file.verify(io.TeeReader(response.Body, progress)); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

type progressWriter struct {
	io.Writer
	onWrite func()
}

func (h progressWriter) Write(content []byte) (int, error) {
	h.onWrite()
	return h.Writer.Write(content)
}
