// Landmarks fits the weights of package landmarks to what YuNet finds in the evaluation data's lfw-train, and writes
// them to the working folder. The same photos give the same files.
package main

import (
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"facegate/detect/landmarks"
)

func main() {
	data := flag.String("data", "", "folder of evaluation data")
	all := flag.Bool("regressor", false, "also fit regressor.bin, which makes every stored template stale")
	flag.Parse()
	if err := train(*data, *all); err != nil {
		log.Fatal(err)
	}
}

func train(data string, withRegressor bool) error {
	folder := filepath.Join(data, "data", "lfw-train")
	files, err := filepath.Glob(filepath.Join(folder, "*", "*"))
	if err != nil {
		return err
	}
	photos, err := label(filepath.Join(data, "models"), files)
	if err != nil {
		return err
	}
	if len(photos) == 0 {
		return fmt.Errorf("no face in the photos under %s", folder)
	}
	regressor := landmarks.Builtin()
	if withRegressor {
		if regressor, err = fit(photos, rand.New(rand.NewPCG(1, 1))); err != nil {
			return err
		}
		if err := save("regressor.bin", regressor); err != nil {
			return err
		}
	}
	aspect, err := fitAspect(regressor, photos, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		return err
	}
	return save("aspect.bin", aspect)
}

func save(path string, weights any) error {
	data, err := binary.Append(nil, binary.LittleEndian, weights)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
