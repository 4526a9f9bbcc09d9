package people

import (
	"cmp"
	"path/filepath"
	"slices"

	"facegate/models"
)

// review returns the doubts about each of a person's photos, and about them as a whole. It compares them with
// the few who resemble them, as reviewing everybody grows with the square of the gallery.
func (s *Service) review(person models.Person) (doubts []Skipped, warnings []string) {
	const shortlist = 5
	type candidate struct {
		person     *models.Person
		similarity float64
	}
	model := s.model()
	var others []candidate
	for i := range model.People {
		other := &model.People[i]
		if other.ID != person.ID && len(other.Photos) > 0 && len(person.Photos) > 0 {
			first := s.config.Store.Compare(person.Photos[0], other.Photos...)
			last := s.config.Store.Compare(person.Photos[len(person.Photos)-1], other.Photos...)
			others = append(others, candidate{person: other, similarity: max(first.Similarity, last.Similarity)})
		}
	}
	slices.SortFunc(others, func(a, b candidate) int { return cmp.Compare(b.similarity, a.similarity) })
	few := *model
	few.People = []models.Person{person} // a doubt about two people is filed under the first
	for _, other := range others[:min(len(others), shortlist)] {
		few.People = append(few.People, *other.person)
	}
	for _, note := range s.config.Store.Review(&few) {
		if note.Path == person.Folder {
			warnings = append(warnings, note.Reason)
		} else if filepath.Dir(note.Path) == person.Folder {
			doubts = append(doubts, Skipped{File: filepath.Base(note.Path), Reason: note.Reason})
		}
	}
	return doubts, append(warnings, s.similarNames(person.ID, person.Name)...)
}
