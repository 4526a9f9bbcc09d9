package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"facegate/models"
)

const (
	// photosPerPart keeps the mean part under 300 KB, which any broker passes.
	photosPerPart = 64
	maxParts      = 4096
)

// split divides a model's people among small models by their ids, so that a change to one person
// changes one part. The number of parts changes only when the gallery doubles or halves.
//
// Doors get ids, names, PIN hashes and templates, and nothing else. Rules travel in the access list alone.
func split(model *models.Model) (manifest, [][]byte) {
	count := 1
	for photos := model.PhotoCount(); count*photosPerPart < photos && count < maxParts; {
		count *= 2
	}
	groups := make([][]models.Person, count)
	for _, person := range model.People {
		bare := models.Person{ID: person.ID, Name: person.Name, PINHash: person.PINHash}
		for _, photo := range person.Photos {
			templates := models.Photo{Template: photo.Template, VerifierTemplate: photo.VerifierTemplate}
			bare.Photos = append(bare.Photos, templates)
		}
		tag := tagOf(person.ID)
		i := int(binary.BigEndian.Uint16(tag[:])) % count
		groups[i] = append(groups[i], bare)
	}
	names := manifest{fingerprint: model.Fingerprint}
	parts := make([][]byte, count)
	for i, people := range groups {
		slices.SortFunc(people, func(a, b models.Person) int { return cmp.Compare(a.ID, b.ID) })
		part := models.Model{Method: model.Method, Fingerprint: model.Fingerprint, People: people}
		part.VerifierFingerprint = model.VerifierFingerprint
		parts[i] = part.Encode()
		names.parts = append(names.parts, sha256.Sum256(parts[i]))
	}
	return names, parts
}

// join reverses split.
func join(names manifest, parts map[digest]*models.Model) *models.Model {
	model := &models.Model{Method: models.LSGM, Fingerprint: names.fingerprint}
	for _, name := range names.parts {
		model.People = append(model.People, parts[name].People...)
		model.VerifierFingerprint = parts[name].VerifierFingerprint // one list names the parts of one model
	}
	return model
}
