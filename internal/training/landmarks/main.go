// Landmarks fits the landmark regressor to what YuNet finds in the evaluation data's lfw-train.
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
	data := flag.String("data", "", "folder of evaluation data")
	out := flag.String("out", "regressor.bin", "file to write")
	flag.Parse()
	err := train(filepath.Join(*data, "models"), filepath.Join(*data, "data", "lfw-train"), *out)
	if err != nil {
		log.Fatal(err)
	}
}

func train(models, folder, out string) error {
	files, err := filepath.Glob(filepath.Join(folder, "*", "*"))
	if err != nil {
		return err
	}
	photos, err := label(models, files)
	if err != nil {
		return err
	}
	if len(photos) == 0 {
		return fmt.Errorf("no face in the photos under %s", folder)
	}
	regressor, err := fit(photos, rand.New(rand.NewPCG(1, 1)))
	if err != nil {
		return err
	}
	data, err := binary.Append(nil, binary.LittleEndian, regressor)
	if err != nil {
		return err
	}
	return os.WriteFile(out, data, 0o644)
}
