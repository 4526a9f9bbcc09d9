package baseline

import (
	"encoding/csv"
	"image"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/face"
	"facegate/internal/face/distort"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
)

// enrolledIn lists the pictures that every one of some protocols enrols, by person. So none of them is a probe.
func enrolledIn(t testing.TB, protocols ...string) (people [][]string) {
	times := map[string]int{}
	var names []string
	for _, protocol := range protocols {
		file := check.Value(os.Open(fixture.Data(t, "protocols", protocol+".csv")))
		defer file.Close()
		for _, row := range check.Value(csv.NewReader(file).ReadAll()) {
			role, name, path := row[1], row[2], filepath.Join(fixture.Data(t), row[3])
			if role == "enrol" {
				times[path]++
			}
			if role != "enrol" || times[path] < len(protocols) {
				continue
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
				people = append(people, nil)
			}
			person := slices.Index(names, name)
			people[person] = append(people[person], path)
		}
	}
	return people
}

func cropsOf(files [][]string, read func(path string) face.Crop) [][]face.Crop {
	people := make([][]face.Crop, len(files))
	for person, paths := range files {
		for _, path := range paths {
			people[person] = append(people[person], read(path))
		}
	}
	return people
}

func validationYale(t testing.TB) [][]face.Crop {
	return cropsOf(enrolledIn(t, "yale-half", "yale-mild", "yale-all"), func(path string) face.Crop {
		return face.Whole(check.Value(picture.ReadGrey(path)))
	})
}

func validationGeorgiaTech(t testing.TB) [][]face.Crop {
	d := check.Value(detect.Open(fixture.Data(t, "models")))
	defer d.Close()
	return cropsOf(enrolledIn(t, "gt-paper"), func(path string) face.Crop {
		img := check.Value(picture.Read(path))
		defer img.Close()
		return check.Value(d.Find(img))[0].Crop
	})
}

// halves enrols every second picture of each person, and probes the others.
func halves(people [][]face.Crop) (enrolled, probes [][]face.Crop) {
	enrolled, probes = make([][]face.Crop, len(people)), make([][]face.Crop, len(people))
	for person, crops := range people {
		for i, crop := range crops {
			if i%2 == 0 {
				enrolled[person] = append(enrolled[person], crop)
			} else {
				probes[person] = append(probes[person], crop)
			}
		}
	}
	return enrolled, probes
}

func stretch(img *image.Gray, x, y, degrees float64) *image.Gray {
	return distort.Warp(img, face.About(distort.Centre(img), x, y, degrees))
}

// conditions are those under which settings are compared, with the least rank1 that lsgm-paper keeps in each.
var conditions = []struct {
	name  string
	least float64
	spoil func(*image.Gray, *rand.Rand) *image.Gray
}{
	{name: "scaled", least: 88, spoil: func(img *image.Gray, _ *rand.Rand) *image.Gray {
		return stretch(img, 1.214, 1.063, 0)
	}},
	{name: "stretched", least: 88, spoil: func(img *image.Gray, _ *rand.Rand) *image.Gray {
		return stretch(img, 1.357, 1.313, 0)
	}},
	{name: "turned", least: 88, spoil: func(img *image.Gray, rng *rand.Rand) *image.Gray {
		return stretch(img, 1, 1, 40*rng.Float64()-20)
	}},
	{name: "corrupted", least: 84, spoil: func(img *image.Gray, rng *rand.Rand) *image.Gray {
		return distort.Corrupt(stretch(img, 1.071, 1.063, 0), 0.5, rng)
	}},
	{name: "sunglasses", least: 84, spoil: func(img *image.Gray, rng *rand.Rand) *image.Gray {
		return stretch(distort.Band(img, 0.14, 0.42, 10, 40, rng), 1.071, 1.063, 0)
	}},
	{name: "scarf", least: 84, spoil: func(img *image.Gray, rng *rand.Rand) *image.Gray {
		return stretch(distort.Band(img, 0.6, 1, 20, 200, rng), 1.071, 1.063, 0)
	}},
}

// TestValidation measures on the pictures by which settings are chosen. Run it with -v to compare a change.
func TestValidation(t *testing.T) {
	if testing.Short() {
		t.Skip("it codes about 2,000 faces")
	}
	rng := rand.New(rand.NewPCG(1, 1))
	measure := func(name string, least float64, c Classifier, probes [][]face.Crop, spoil func(face.Crop) face.Crop) {
		var right, all float64
		for person, crops := range probes {
			for _, crop := range crops {
				all++
				if nearest, _ := c.Scores(spoil(crop)); nearest == person {
					right++
				}
			}
		}
		t.Logf("%s: %.1f", name, 100*right/all)
		if 100*right/all < least {
			t.Errorf("%s: want at least %.0f", name, least)
		}
	}
	enrolled, probes := halves(validationYale(t))
	c := train(t, "lsgm-paper", 0, enrolled)
	for _, condition := range conditions {
		measure(condition.name, condition.least, c, probes, func(crop face.Crop) face.Crop {
			return face.Whole(condition.spoil(distort.Relight(crop, 70, 0.08, rng), rng))
		})
	}
	enrolled, probes = halves(validationGeorgiaTech(t))
	measure("Georgia Tech", 88, train(t, "lsgm-paper", 0, enrolled), probes,
		func(crop face.Crop) face.Crop { return crop })
}
