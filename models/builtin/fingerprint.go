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

// verifierReference is to verifier templates what reference is to templates.
//
//go:embed verifier-reference.bin
var verifierReference []byte

// The first release hashed its graphs too. Its features had this digest, and keep its fingerprint,
// so that its models stay valid and its doors accept ours.
const (
	firstDigest      = "2aafb934d73a92befb5337a50d8b5b4d"
	firstFingerprint = "7157b36b321bf17644d316db3de5d22f"
)

// Fingerprint changes whenever stored templates become stale: with the feature code, the descriptor,
// the landmark regressor, or the background that frames cropped photos. The graphs are no part of it.
func Fingerprint() string { return fingerprint() }

// VerifierFingerprint changes whenever stored verifier templates become stale: with the verifier, its alignment,
// its regions or their means. It does not depend on whether the verifier is installed.
func VerifierFingerprint() string { return verifierFingerprint() }

var fingerprint = sync.OnceValue(func() string {
	if d := digest(reference, Params().Background.Maps); d != firstDigest {
		return d
	}
	return firstFingerprint
})

var verifierFingerprint = sync.OnceValue(func() string {
	return digest(verifierReference, &Params().Background.RegionMeans)
})

func digest(reference []byte, background any) string {
	hash := sha256.New()
	hash.Write(reference)
	_ = binary.Write(hash, binary.LittleEndian, background) // fails only for types of no fixed size
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
