package pinned

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// A Fetcher downloads the files that are missing or damaged.
type Fetcher struct {
	Dir    string // as Locate takes it
	Mirror string // if not empty, the address of the only folder to download from
	// Found is told of each intact file, whether it was there already or has been downloaded.
	Found func(file File, path string)

	client      *http.Client
	unreachable map[string]error // by host
}

// Fetch goes through all the files. Its one error says what is missing, why, and how to get it.
func (f *Fetcher) Fetch(ctx context.Context, files []File) error {
	if mirror, err := url.Parse(f.Mirror); f.Mirror != "" && (err != nil || mirror.Host == "") {
		return errors.New("the mirror must be the address of a folder, such as https://example.org/models")
	}
	f.client = cmp.Or(f.client, http.DefaultClient)
	f.unreachable = map[string]error{}
	var missing, causes []string
	needsRoot := os.Getenv("SUDO_USER") != ""
	for _, file := range files {
		path, failures := f.fetch(ctx, file)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failures == nil {
			f.Found(file, path)
			continue
		}
		missing = appendNew(missing, "the "+file.Role)
		for _, err := range failures {
			causes = appendNew(causes, err.Error())
			needsRoot = needsRoot || errors.Is(err, fs.ErrPermission)
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("could not install %s (%s); fix that, then run `%s`",
		strings.Join(missing, ", "), strings.Join(causes, "; "), fetchCommand(f.Dir, needsRoot))
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// fetch returns the path of an intact copy, or else why each origin failed.
func (f *Fetcher) fetch(ctx context.Context, file File) (path string, failures []error) {
	path, _, err := file.find(f.Dir)
	switch {
	case err == nil:
		return path, nil
	case errors.Is(err, fs.ErrNotExist):
		path = filepath.Join(cmp.Or(f.Dir, downloadFolder()), file.Name)
	case !errors.Is(err, errMismatch):
		return "", []error{folderError("read", path, err)}
	}
	if f.Mirror != "" {
		file.Origins = []string{f.Mirror}
	}
	for _, origin := range file.Origins {
		content, err := f.download(ctx, origin, file)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		if err := file.store(path, content); err != nil {
			return "", []error{folderError("write to", path, err)}
		}
		return path, nil
	}
	return "", failures
}

// folderError leaves out the file's name, so that one fault reads the same for every file.
func folderError(action, path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot %s %s: %w", action, filepath.Dir(path), err)
}

// store writes the notice first, so that the file is never there without it.
func (f File) store(path string, content []byte) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if f.Notice != "" {
		if err := write(strings.TrimSuffix(path, filepath.Ext(path))+".LICENSE", []byte(f.Notice)); err != nil {
			return err
		}
	}
	return write(path, content)
}

// makeFolder makes the missing folders readable by everybody, whatever the umask.
func makeFolder(dir string) error {
	const mode = 0o755
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, mode); err != nil {
		return err
	}
	return os.Chmod(dir, mode)
}

func write(path string, content []byte) error {
	const mode = 0o644 // whatever the umask: the service's user must be able to read what root downloads
	return renameio.WriteFile(path, content, mode,
		renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(mode))
}
