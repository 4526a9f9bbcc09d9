package fit

import (
	"math"
	"math/rand/v2"

	"facegate/recognize"
	"facegate/recognize/gradient"
	"facegate/recognize/kernel"
)

// Each average is of several people, so that none is anybody's template.
const (
	maxMaps, maxEmbeddings = 32, 1024
	minCluster             = 5
)

func averageMaps(templates []recognize.Template, rng *rand.Rand) (maps []gradient.Map) {
	part := func(t *recognize.Template) []int8 { return t.Map()[:] }
	for _, centre := range cluster(templates, maxMaps, part, rng) {
		maps = append(maps, *centre.Map())
	}
	return maps
}

func averageEmbeddings(templates []recognize.Template, rng *rand.Rand) (embeddings []recognize.Embedding) {
	part := func(t *recognize.Template) []int8 { return t.Embedding()[:] }
	for _, centre := range cluster(templates, maxEmbeddings, part, rng) {
		embeddings = append(embeddings, *centre.Embedding())
	}
	return embeddings
}

// cluster finds up to k average templates by spherical k-means on one part of them.
func cluster(
	templates []recognize.Template, k int, part func(*recognize.Template) []int8, rng *rand.Rand,
) []recognize.Template {
	const rounds = 8
	k = max(1, min(k, len(templates)/minCluster))
	// Starting from a random partition keeps the clusters more even than starting from random members.
	groups := make([][]*recognize.Template, k)
	for i, t := range rng.Perm(len(templates)) {
		groups[i%k] = append(groups[i%k], &templates[t])
	}
	for range rounds {
		centres := centresOf(groups, 1)
		var rows []int8
		var lengths []float64
		for i := range centres {
			v := part(&centres[i])
			rows = append(rows, v...)
			lengths = append(lengths, math.Sqrt(float64(kernel.Dot(v, v))))
		}
		groups = make([][]*recognize.Template, len(centres))
		products := make([]int32, len(centres))
		for t := range templates {
			kernel.Dots(products, rows, part(&templates[t]))
			nearest := 0
			for i, product := range products {
				if float64(product)*lengths[nearest] > float64(products[nearest])*lengths[i] {
					nearest = i
				}
			}
			groups[nearest] = append(groups[nearest], &templates[t])
		}
	}
	return centresOf(groups, min(minCluster, len(templates)))
}

func centresOf(groups [][]*recognize.Template, minSize int) (centres []recognize.Template) {
	for _, group := range groups {
		if len(group) < minSize {
			continue
		}
		var maps []*gradient.Map
		var embeddings []recognize.Embedding
		for _, t := range group {
			maps = append(maps, t.Map())
			embeddings = append(embeddings, *t.Embedding())
		}
		var centre recognize.Template
		centre.Map().Average(maps...)
		*centre.Embedding() = recognize.MeanEmbedding(embeddings...)
		centres = append(centres, centre)
	}
	return centres
}
