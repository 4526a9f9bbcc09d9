package detect

import (
	"os"

	"facegate/models/pinned"
)

// readModel returns the contents of a third-party model whose hash is the pinned one.
func readModel(dir string, file pinned.File) ([]byte, error) {
	path, err := pinned.Locate(dir, file)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
