// Package pinned finds and downloads the third-party networks. Each is pinned by
// its hash, which is checked at every load: a damaged or swapped network could open the door.
package pinned

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	localFolder   = "/usr/local/share/facegate/models"
	packageFolder = "/usr/share/facegate/models"
)

// DefaultFolders lists where Locate looks, in order: the user's data folder, then the machine's.
func DefaultFolders() []string {
	if own := userFolder(); own != "" {
		return []string{own, localFolder, packageFolder}
	}
	return []string{localFolder, packageFolder}
}

// downloadFolder is the default folder to download into. Root's serves the whole machine.
func downloadFolder() string {
	if os.Geteuid() == 0 {
		return localFolder
	}
	return DefaultFolders()[0]
}

func userFolder() string {
	if data := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "facegate", "models")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "share", "facegate", "models")
	}
	return ""
}

// Locate returns the path of an intact copy of the file in dir, or in the
// default folders if dir is empty. The error is fs.ErrNotExist if there is no copy at all.
func Locate(dir string, file File) (string, error) {
	path, _, err := file.find(dir)
	if err != nil {
		return "", err
	}
	return path, nil
}

// Read returns the contents of the copy that Locate finds.
func Read(dir string, file File) ([]byte, error) {
	_, content, err := file.find(dir)
	return content, err
}

// find returns the path of the first copy, intact or not, and its contents if it is intact.
func (f File) find(dir string) (path string, content []byte, err error) {
	folders := []string{dir}
	if dir == "" {
		folders = DefaultFolders()
	}
	for _, folder := range folders {
		path = filepath.Join(folder, f.Name)
		content, err = f.readFile(path)
		// The service's sandbox closes home folders.
		closed := dir == "" && folder == userFolder() && errors.Is(err, fs.ErrPermission)
		if !errors.Is(err, fs.ErrNotExist) && !closed {
			return path, content, err
		}
	}
	return "", nil, absentError{name: f.Name, dir: dir, folders: folders}
}

// fetchCommand is the command that downloads into dir.
func fetchCommand(dir string, asRoot bool) string {
	command := "facegate models fetch"
	if asRoot {
		command = "sudo " + command
	}
	if dir != "" {
		command += " --models '" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
	}
	return command
}

type absentError struct {
	name, dir string
	folders   []string
}

func (e absentError) Error() string {
	folders := strings.Join(e.folders, " or ")
	return fmt.Sprintf("%s is not in %s; `%s` downloads it", e.name, folders, fetchCommand(e.dir, false))
}

func (absentError) Unwrap() error { return fs.ErrNotExist }

var errMismatch = errors.New("its SHA-256 is not the pinned one")

func (f File) readFile(path string) ([]byte, error) {
	stored, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	content, err := f.read(stored)
	if errors.Is(err, errMismatch) {
		return nil, fmt.Errorf("%s is damaged or another version: %w; `%s` replaces it",
			path, err, fetchCommand(filepath.Dir(path), false))
	}
	return content, err
}

// read returns the verified contents. It reads at most one byte more than the file should have.
func (f File) read(from io.Reader) ([]byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, f.Size+2*bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(from, f.Size+1)); err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(content.Bytes())) != f.SHA256 {
		return nil, errMismatch
	}
	return content.Bytes(), nil
}
