package builtin

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"encoding/hex"
	"sync"
)

// reference holds what this code makes of fixed synthetic faces: their landmarks and templates. A test fails when
// the code gives something else, and rewrites the file with -update. Computing it at run time would not do, as
// processors round differently and every door of a fleet needs the same fingerprint.
//
//go:embed reference.bin
var reference []byte

// The first release hashed its graphs too. Its features had this digest, and keep its fingerprint,
// so that its models stay valid and its doors accept ours.
const (
	firstDigest      = "2aafb934d73a92befb5337a50d8b5b4d"
	firstFingerprint = "7157b36b321bf17644d316db3de5d22f"
)

// Fingerprint changes whenever stored templates become stale: with the feature code, the descriptor,
// the landmark regressor, or the background that frames cropped photos. The graphs are no part of it.
func Fingerprint() string { return fingerprint() }

var fingerprint = sync.OnceValue(func() string {
	hash := sha256.New()
	hash.Write(reference)
	for i := range Params().Background.Maps {
		_ = binary.Write(hash, binary.LittleEndian, Params().Background.Maps[i][:]) // a hash takes every write
	}
	if digest := hex.EncodeToString(hash.Sum(nil)[:16]); digest != firstDigest {
		return digest
	}
	return firstFingerprint
})
