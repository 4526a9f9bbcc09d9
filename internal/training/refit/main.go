// Refit fits the mark regressor to what YuNet finds in a folder of photos, one sub-folder per person.
// The same photos give the same file.
package main

import (
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
)

func main() {
	models := flag.String("models", "", "folder that holds YuNet")
	photos := flag.String("photos", "", "folder of photos, one sub-folder per person")
	out := flag.String("out", "regressor.bin", "file to write")
	flag.Parse()
	if err := refit(*models, *photos, *out); err != nil {
		log.Fatal(err)
	}
}

func refit(models, folder, out string) error {
	files, err := filepath.Glob(filepath.Join(folder, "*", "*"))
	if err != nil {
		return err
	}
	lessons, err := teach(models, files)
	if err != nil {
		return err
	}
	if len(lessons) == 0 {
		return fmt.Errorf("no face in the photos under %s", folder)
	}
	regressor, err := fit(lessons, rand.New(rand.NewPCG(1, 1)))
	if err != nil {
		return err
	}
	data, err := binary.Append(nil, binary.LittleEndian, regressor)
	if err != nil {
		return err
	}
	return os.WriteFile(out, data, 0o644)
}
