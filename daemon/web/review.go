package web

import (
	"cmp"
	"path/filepath"
	"slices"

	"facegate/internal/enrol"
	"facegate/models"
	"facegate/recognize"
)

func embeddingsOf(person models.Person) []recognize.Embedding {
	embeddings := make([]recognize.Embedding, len(person.Photos))
	for i, photo := range person.Photos {
		embeddings[i] = *(*recognize.Template)(photo.Template).Embedding()
	}
	return embeddings
}

// closest returns which of embeddings is most like look, and how much. It is -1 if there are none.
func closest(embeddings []recognize.Embedding, target recognize.Embedding) (index int, similarity float64) {
	index, similarity = -1, -1
	for i := range embeddings {
		if s := embeddings[i].Similarity(target); s > similarity {
			index, similarity = i, s
		}
	}
	return index, similarity
}

// warnings reviews one person against the few who resemble them, as reviewing everybody grows
// with the square of the gallery.
func warnings(model *models.Model, person models.Person) []string {
	const rivals = 5
	type rival struct {
		index      int
		similarity float64
	}
	own := embeddingsOf(person)
	var others []rival
	for i, other := range model.People {
		if other.ID != person.ID && len(other.Photos) > 0 {
			_, similarity := closest(own, recognize.MeanEmbedding(embeddingsOf(other)...))
			others = append(others, rival{index: i, similarity: similarity})
		}
	}
	slices.SortFunc(others, func(a, b rival) int { return cmp.Compare(b.similarity, a.similarity) })
	few := *model
	few.People = []models.Person{person} // a doubt about two people is filed under the first
	for _, other := range others[:min(len(others), rivals)] {
		few.People = append(few.People, model.People[other.index])
	}

	messages := []string{}
	for _, note := range enrol.Review(&few) {
		if note.Path == person.Folder {
			messages = append(messages, note.Reason)
		} else if filepath.Dir(note.Path) == person.Folder {
			messages = append(messages, filepath.Base(note.Path)+" "+note.Reason)
		}
	}
	return messages
}
