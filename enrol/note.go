package enrol

import (
	"path/filepath"

	"facegate/models"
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
			notes = append(notes, Note{Skipped, filepath.Join(person.Folder, photo.File.Name), photo.Reason})
		}
		if person.Problem != "" {
			notes = append(notes, Note{Disabled, person.Folder, person.Problem})
		}
	}
	return notes
}
