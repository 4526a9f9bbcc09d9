// Package builtin embeds the parameters that were trained for facegate: the descriptor's network,
// and what `facegate fit` learns. docs/descriptor.md and docs/method.md credit their data.
package builtin

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io"
	"sync"

	"facegate/recognize"
	"facegate/recognize/descriptor"
)

var (
	//go:embed descriptor.onnx
	network []byte
	//go:embed fitted.gob
	fitted []byte
)

// Net is the descriptor's network.
func Net() *descriptor.Net { return net() }

// Params are the built-in parameters.
func Params() *recognize.Params { return params() }

// Fingerprint changes whenever the features, the descriptor or the graph do.
func Fingerprint() string { return fingerprint() }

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

var fingerprint = sync.OnceValue(func() string {
	hash := sha256.New()
	hash.Write([]byte{recognize.FeatureVersion})
	hash.Write(network)
	hash.Write(fitted)
	return hex.EncodeToString(hash.Sum(nil)[:16])
})
