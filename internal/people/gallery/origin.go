package gallery

import (
	"encoding/json"
	"os"
	"path/filepath"

	"facegate/internal/privatefile"
)

// originsFile records which of a folder's photos came from a staff list, so that a second import reads none again.
const originsFile = ".imported"

// An Origin is the file that a photo was imported from.
type Origin struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // Unix nanoseconds; 0 where unknown
	SHA256   string `json:"sha256"`
}

// Origins maps the names of a folder's imported photos to their origins. It is empty if the record is damaged.
func (e Editor) Origins(folder string) map[string]Origin {
	origins := map[string]Origin{}
	data, _ := os.ReadFile(filepath.Join(e.Dir, folder, originsFile))
	if json.Unmarshal(data, &origins) != nil || origins == nil {
		return map[string]Origin{}
	}
	return origins
}

// SetOrigins replaces that record.
func (e Editor) SetOrigins(folder string, origins map[string]Origin) error {
	data, _ := json.Marshal(origins) // strings and numbers cannot fail
	return privatefile.Write(filepath.Join(e.Dir, folder, originsFile), data)
}
