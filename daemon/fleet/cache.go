package fleet

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"facegate/internal/privatefile"
	"facegate/models"
)

// A cache is the folder in which a door keeps what it has accepted, for its next start.
type cache string

const (
	// listFile holds the access list as it arrived, so that its signature is checked again.
	listFile = "access-list"
	// modelFile holds the manifest of the model in use, as an access list without people.
	// Replacing it is the switch from one model to the next.
	modelFile  = "model"
	partSuffix = ".part"
)

func (c cache) path(name string) string { return filepath.Join(string(c), name) }

func (c cache) saveList(list *activeList) error {
	err := privatefile.MkdirAll(string(c))
	if err == nil {
		err = privatefile.Write(c.path(listFile), list.copy.envelope)
	}
	if err != nil {
		// On a full disk, no list after a restart is better than one that honours the revoked.
		_ = os.Remove(c.path(listFile))
		return err
	}
	_ = c.saveArrival(list.sequence, list.arrived) // without it, the list only needs a set clock after a restart
	return nil
}

func partFile(name digest) string { return hex.EncodeToString(name[:]) + partSuffix }

func (c cache) loadPart(name digest) (*models.Model, error) {
	data, err := os.ReadFile(c.path(partFile(name)))
	if err != nil {
		return nil, err
	}
	return decodePart(name, data)
}

var errOtherPart = errors.New("it is not the one that the access list names")

func decodePart(name digest, data []byte) (*models.Model, error) {
	if sha256.Sum256(data) != name {
		return nil, errOtherPart
	}
	return models.Decode(data)
}

func (c cache) loadManifest() (manifest, error) {
	data, err := os.ReadFile(c.path(modelFile))
	if err != nil {
		return manifest{}, err
	}
	list, err := decodeList(data)
	return list.model, err
}

// saveManifest switches to a model whose parts are stored, and erases all other parts.
func (c cache) saveManifest(names manifest) error {
	err := privatefile.Write(c.path(modelFile), accessList{sequence: 1, model: names}.encode())
	needed := map[string]bool{}
	for _, name := range names.parts {
		needed[partFile(name)] = true
	}
	entries, listErr := os.ReadDir(string(c))
	for _, entry := range entries {
		if strings.Contains(entry.Name(), partSuffix) && !needed[entry.Name()] {
			err = errors.Join(err, os.Remove(c.path(entry.Name())))
		}
	}
	return errors.Join(err, listErr)
}
