// Package builtin embeds the parameters that were trained for facegate: the descriptor's network,
// and what `facegate fit` learns. docs/descriptor.md and docs/method.md credit their data.
package builtin

import (
	"bytes"
	_ "embed"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"facegate/models/pinned"
	"facegate/recognize"
	"facegate/recognize/descriptor"
	"facegate/recognize/verifier"
)

var (
	//go:embed descriptor.onnx
	network []byte
	//go:embed fitted.gob
	fitted []byte
)

// Net is the descriptor's network.
func Net() *descriptor.Net { return net() }

// Open gives the parameters with the verifier from a folder of models, or from the default folders if that is empty.
// Where the verifier is absent it gives Params.
func Open(modelsDir string) (*recognize.Params, error) {
	file, err := pinned.Read(modelsDir, pinned.MBF)
	if errors.Is(err, fs.ErrNotExist) {
		return Params(), nil
	}
	if err != nil {
		return nil, err
	}
	// The file is pinned, so every folder holds the same one.
	verified.once.Do(func() {
		var net *verifier.Net
		net, verified.err = verifier.Load(file)
		if verified.err == nil {
			verified.params = &recognize.Params{Net: Net(), Verifier: net, Fitted: Params().Fitted}
		}
	})
	return verified.params, verified.err
}

var verified struct {
	once   sync.Once
	params *recognize.Params
	err    error
}

// Params are the built-in parameters, without the verifier.
func Params() *recognize.Params { return params() }

// WriteFitted writes parameters as fitted.gob holds them.
func WriteFitted(w io.Writer, f recognize.Fitted) error { return gob.NewEncoder(w).Encode(f) }

var net = sync.OnceValue(func() *descriptor.Net {
	n, err := descriptor.Load(network)
	if err != nil {
		panic(fmt.Errorf("embedded descriptor.onnx: %w", err))
	}
	return n
})

var params = sync.OnceValue(func() *recognize.Params {
	p := &recognize.Params{Net: Net()}
	if err := gob.NewDecoder(bytes.NewReader(fitted)).Decode(&p.Fitted); err != nil {
		panic(fmt.Errorf("embedded fitted.gob: %w", err))
	}
	return p
})
