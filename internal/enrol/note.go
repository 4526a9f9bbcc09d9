package enrol

import (
	"fmt"
	"path/filepath"

	"facegate/internal/terminal"
	"facegate/models"
	"facegate/recognize"
)

// A Note is something about a gallery that its owner should know.
type Note struct {
	Kind   NoteKind
	Path   string // within the gallery
	Reason string
}

// A NoteKind says what became of the file or folder that a note is about.
type NoteKind string

// The kinds of note.
const (
	Skipped  NoteKind = "skipped"
	Disabled NoteKind = "disabled"
	Doubtful NoteKind = "check"
)

func notesOf(model *models.Model) []Note {
	if model == nil {
		return nil
	}
	var notes []Note
	for _, person := range model.People {
		for _, photo := range person.Skipped {
			note := Note{Kind: Skipped, Path: filepath.Join(person.Folder, photo.File.Name), Reason: photo.Reason}
			if photo.Held {
				note.Kind = Doubtful
				note.Reason += "; it is held back until `facegate people confirm`"
			}
			notes = append(notes, note)
		}
		if person.Problem != "" {
			notes = append(notes, Note{Kind: Disabled, Path: person.Folder, Reason: person.Problem})
		}
	}
	return notes
}

// String is the note as one line that is safe to print.
func (n Note) String() string {
	return fmt.Sprintf("%s %s: %s", n.Kind, terminal.Escape(n.Path), terminal.Escape(n.Reason))
}

// Review names what makes a model less safe or less useful than its owner expects.
func (s *Store) Review(model *models.Model) []Note { return s.engine.Load().review(model) }

func (e *engine) review(model *models.Model) []Note {
	var notes []Note
	folders := map[string]string{}
	for _, person := range model.People {
		if len(person.Photos) == 0 {
			notes = append(notes, Note{Kind: Doubtful, Path: person.Folder,
				Reason: "no usable photo, so this person is never recognised"})
		}
		if other, taken := folders[person.Name]; taken {
			notes = append(notes, Note{Kind: Doubtful, Path: person.Folder,
				Reason: fmt.Sprintf("the folder %q has the same display name", other)})
		}
		folders[person.Name] = person.Folder
	}
	if model.Check() != nil {
		return notes
	}
	findings := e.findings(model)
	pair := func(f recognize.Finding) [2]int { return [2]int{min(f.Person, f.Other), max(f.Person, f.Other)} }
	same := map[[2]int]bool{}
	for _, finding := range findings {
		same[pair(finding)] = same[pair(finding)] || finding.Kind == recognize.SamePerson
	}
	for _, finding := range findings {
		// Between two folders of one face, no photo is in the wrong one.
		if finding.Kind != recognize.WrongPerson || !same[pair(finding)] {
			notes = append(notes, describe(model, finding))
		}
	}
	return notes
}

func describe(model *models.Model, finding recognize.Finding) Note {
	person := model.People[finding.Person]
	note := Note{Kind: Doubtful, Path: person.Folder}
	switch finding.Kind {
	case recognize.WrongPerson:
		note.Path = filepath.Join(person.Folder, person.Photos[finding.Photo].File.Name)
		note.Reason = fmt.Sprintf("seems not to be %q", person.Name)
		if finding.Other >= 0 {
			note.Reason += fmt.Sprintf(", and is more like %q", model.People[finding.Other].Name)
		}
	case recognize.SamePerson:
		note.Reason = fmt.Sprintf("%q and %q seem to be the same person; removing or limiting one leaves the other",
			person.Name, model.People[finding.Other].Name)
	case recognize.LookAlike:
		note.Reason = fmt.Sprintf("%q and %q look alike; more photos of both will help to tell them apart", person.Name,
			model.People[finding.Other].Name)
	}
	return note
}
