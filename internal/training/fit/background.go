package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"facegate/internal/face"
	"facegate/recognize"
	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
	"facegate/recognize/region"
	"facegate/recognize/verifier"
)

// Each average is of several people, so that none is anybody's template.
const (
	maxMaps, maxEmbeddings, maxRegions = 32, 1024, 512
	minCluster                         = 5
)

// regionMeans averages the verifier's regions over a sample of people.
func regionMeans(ctx context.Context, net region.Net, people [][]face.Crop) (means region.Vectors) {
	const sample = 2000
	count := min(len(people), sample)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		crop := people[i][0]
		var in verifier.Input
		region.Align(&in, crop.Image, crop.Color, crop.Pose())
		means.Add(net, &in, 1/float32(count))
	}
	return means
}

func averageMaps(photos []recognize.Photo, rng *rand.Rand) []gradient.Map {
	groups := cluster(photos, maxMaps, func(p recognize.Photo) []int8 { return p.Template.Map()[:] }, rng)
	averages := make([]gradient.Map, len(groups))
	for i, group := range groups {
		var maps []*gradient.Map
		for _, photo := range group {
			maps = append(maps, photo.Template.Map())
		}
		averages[i].Average(maps...)
	}
	return averages
}

func averageEmbeddings(photos []recognize.Photo, rng *rand.Rand) (averages []recognize.Embedding) {
	embedding := func(p recognize.Photo) []int8 { return p.Template.Embedding()[:] }
	for _, group := range cluster(photos, maxEmbeddings, embedding, rng) {
		averages = append(averages, recognize.Embedding(centre(group, embedding)))
	}
	return averages
}

func averageRegions(photos []recognize.Photo, rng *rand.Rand) (averages []recognize.VerifierTemplate) {
	embedding := func(r int) part { return func(p recognize.Photo) []int8 { return p.Verifier.Region(r) } }
	for _, group := range cluster(photos, maxRegions, embedding(region.Whole), rng) {
		var average recognize.VerifierTemplate
		for r := range region.Count {
			copy(average.Region(r), centre(group, embedding(r)))
		}
		averages = append(averages, average)
	}
	return averages
}

// A part is one of a photo's vectors.
type part func(recognize.Photo) []int8

func centre(group []recognize.Photo, vector part) []int8 {
	return recognize.MeanDirection(len(group), func(i int) []int8 { return vector(group[i]) })
}

// cluster finds up to k groups of at least minCluster photos, by spherical k-means.
func cluster(photos []recognize.Photo, k int, vector part, rng *rand.Rand) [][]recognize.Photo {
	const rounds = 8
	// Starting from a random partition keeps the clusters more even than starting from random members.
	groups := make([][]recognize.Photo, max(1, min(k, len(photos)/minCluster)))
	for n, i := range rng.Perm(len(photos)) {
		groups[n%len(groups)] = append(groups[n%len(groups)], photos[i])
	}
	for range rounds {
		var rows []int8
		var lengths []float64
		for _, group := range groups {
			if len(group) > 0 {
				v := centre(group, vector)
				rows = append(rows, v...)
				lengths = append(lengths, math.Sqrt(float64(kernel.Dot(v, v))))
			}
		}
		groups = make([][]recognize.Photo, len(lengths))
		products := make([]int32, len(lengths))
		for _, photo := range photos {
			kernel.Dots(products, rows, vector(photo))
			nearest := 0
			for i, product := range products {
				if float64(product)*lengths[nearest] > float64(products[nearest])*lengths[i] {
					nearest = i
				}
			}
			groups[nearest] = append(groups[nearest], photo)
		}
	}
	return slices.DeleteFunc(groups, func(group []recognize.Photo) bool { return len(group) < minCluster })
}
