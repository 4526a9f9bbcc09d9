package web

import (
	"cmp"
	"path/filepath"
	"slices"

	"facegate/internal/enrol"
	"facegate/models"
	"facegate/recognize"
)

func looksOf(person models.Person) []recognize.Embedding {
	looks := make([]recognize.Embedding, len(person.Photos))
	for i, photo := range person.Photos {
		looks[i] = *(*recognize.Template)(photo.Template).Embedding()
	}
	return looks
}

// closest returns which of looks is most like look, and how much. It is -1 if there are none.
func closest(looks []recognize.Embedding, look recognize.Embedding) (index int, similarity float64) {
	index, similarity = -1, -1
	for i := range looks {
		if s := looks[i].Similarity(look); s > similarity {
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
	own := looksOf(person)
	var others []rival
	for i, other := range model.People {
		if other.ID != person.ID && len(other.Photos) > 0 {
			_, similarity := closest(own, recognize.MeanEmbedding(looksOf(other)...))
			others = append(others, rival{i, similarity})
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
