package gallery

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	"facegate/internal/privatefile"
)

// confirmedFile records which of a folder's photos somebody has confirmed to be of that person.
// It is in the gallery, so that it outlasts the model. It maps a file's name to its size.
const confirmedFile = ".confirmed"

// IsConfirmed reports whether somebody has confirmed that a file shows this person.
func (p Person) IsConfirmed(file File) bool {
	size, found := p.confirmed[file.Name]
	return found && size == file.Size
}

// Confirm records that files show this person.
func (e Editor) Confirm(person Person, files ...File) error {
	confirmed := map[string]int64{}
	maps.Copy(confirmed, person.confirmed)
	for _, file := range files {
		confirmed[file.Name] = file.Size
	}
	data, _ := json.Marshal(confirmed) // strings and numbers cannot fail
	return privatefile.Write(filepath.Join(e.path(person), confirmedFile), data)
}

// readConfirmed confirms nothing if the file is damaged.
func readConfirmed(path string) (confirmed map[string]int64) {
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &confirmed)
	return confirmed
}
