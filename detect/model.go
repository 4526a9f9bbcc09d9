package detect

import (
	"os"

	"facegate/models/onnx"
)

// readModel returns the contents of a third-party model whose hash is the pinned one.
func readModel(dir string, file onnx.File) ([]byte, error) {
	path, err := onnx.Locate(dir, file)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}
