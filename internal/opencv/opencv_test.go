package opencv

import (
	"os"
	"path/filepath"
	"testing"

	"gocv.io/x/gocv"
)

func TestDamagedFilesAreErrors(t *testing.T) {
	for _, data := range []string{"", "not a model", "<opencv_storage><cascade>"} {
		if _, err := Decode([]byte(data), gocv.IMReadColor); err == nil {
			t.Errorf("decoded %q", data)
		}
		path := filepath.Join(t.TempDir(), "cascade.xml")
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadCascade(path); err == nil {
			t.Errorf("loaded %q as a cascade", data)
		}
	}
}
