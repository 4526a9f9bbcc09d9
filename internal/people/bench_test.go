package people

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"facegate/internal/enrol"
	"facegate/internal/testkit/check"
	"facegate/internal/testkit/fixture"
	"facegate/models"
)

// BenchmarkPhotoCheck reports how often a photo that is added to somebody with one photo is held back:
// their own, and another person's.
func BenchmarkPhotoCheck(b *testing.B) {
	for _, set := range []string{"gt_db", "lfw-train"} {
		b.Run(set, func(b *testing.B) { measurePhotoCheck(b, fixture.Data(b, "data", set)) })
	}
}

func measurePhotoCheck(b *testing.B, dir string) {
	const perPerson, people = 4, 40
	s := newService(b)
	var everybody [][]Picture
	for _, folder := range check.Value(filepath.Glob(dir + "/*")) {
		files := check.Value(filepath.Glob(folder + "/*.jpg"))
		if len(files) < perPerson || len(everybody) == people {
			continue
		}
		var pictures []Picture
		for _, file := range files[:perPerson] {
			pictures = append(pictures, Picture{Name: file, Data: check.Value(os.ReadFile(file))})
		}
		everybody = append(everybody, pictures)
	}
	prepare := func(person models.Person, pictures ...Picture) []enrol.Result {
		upload := enrol.Upload{Person: person, Pictures: pictures}
		return check.Value(s.config.Store.Prepare(b.Context(), func(models.Person) bool {
			return true
		}, upload))[0].Results
	}
	held := map[bool]float64{} // by whether the photo is their own
	tried := map[bool]float64{}
	for b.Loop() {
		for i, own := range everybody {
			first := prepare(models.Person{}, own[0])[0].Photo
			if first.Reason != "" {
				continue
			}
			pictures := slices.Clone(own[1:])
			for n := 1; n <= 15; n++ {
				pictures = append(pictures, everybody[(i+n)%len(everybody)][n%perPerson])
			}
			for n, result := range prepare(models.Person{Photos: []models.Photo{first}}, pictures...) {
				if result.Photo.Held {
					held[n < perPerson-1]++
				}
				if result.Photo.Held || result.Photo.Reason == "" {
					tried[n < perPerson-1]++
				}
			}
		}
	}
	b.ReportMetric(100*held[true]/tried[true], "%own-held")
	b.ReportMetric(100*held[false]/tried[false], "%others-held")
	b.Log(held, tried)
}
