package people

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"facegate/daemon/audit"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/models"
)

// Add enrols a new person. If no picture can be used, the error is an UnusableError or an UnconfirmedError.
func (s *Service) Add(ctx context.Context, name string, rules access.Rules, upload Upload) (Enrolment, error) {
	if err := s.ReadOnly(); err != nil {
		return Enrolment{}, err
	}
	name, err := enrol.CleanName(name)
	if err != nil {
		return Enrolment{}, err
	}
	newcomer := enrol.Newcomer{ID: upload.ID, Name: name, Rules: rules, Namesake: upload.Confirm || upload.ID != ""}
	if !newcomer.Namesake && !upload.Ask && slices.Contains(s.model().Names(), name) {
		return Enrolment{}, enrol.NameTaken(name)
	}
	if err := enrol.CheckRules(rules); err != nil {
		return Enrolment{}, err
	}
	batch, err := s.prepare(ctx, models.Person{Name: name}, upload, s.questions(models.Person{}, name, rules))
	if err != nil {
		return Enrolment{}, err
	}
	id, err := s.config.Store.Add(ctx, newcomer, batch)
	if err != nil {
		return Enrolment{}, err
	}
	s.auditChange(ctx, models.Person{}, models.Person{ID: id, Name: name, Rules: rules}, photosAdded(batch))
	return s.enrolled(ctx, id, upload, batch)
}

func photosAdded(batch *enrol.Batch) string {
	return count(batch.Usable(), "photo", "photos") + " added"
}

// AddPhotos gives a person more photos. Its errors are those of Add.
func (s *Service) AddPhotos(ctx context.Context, id string, upload Upload) (Enrolment, error) {
	if err := s.ReadOnly(); err != nil {
		return Enrolment{}, err
	}
	person, err := s.person(id)
	if err != nil {
		return Enrolment{}, err
	}
	batch, err := s.prepare(ctx, person, upload, nil)
	if err == nil {
		err = s.config.Store.AddPhotos(ctx, id, batch)
	}
	if err != nil {
		return Enrolment{}, err
	}
	s.auditPerson(ctx, "photos", person, photosAdded(batch))
	return s.enrolled(ctx, id, upload, batch)
}

// prepare reads an upload's pictures. It asks all questions at once, since one confirmation answers them all.
func (s *Service) prepare(
	ctx context.Context, person models.Person, upload Upload, questions []string,
) (*enrol.Batch, error) {
	// A reported visitor may be enrolled under any name but the one that they were taken for.
	stored, _ := s.readReports() // without it, names tell whom entries are about
	batches, err := s.config.Store.Prepare(ctx, func(other models.Person) bool {
		return lookAlikeOf(other) != "" && !stored.isAbout(other, person)
	}, enrol.Upload{Person: person, Pictures: upload.Pictures})
	if err != nil {
		return nil, err
	}
	batch := batches[0]
	if upload.Confirm {
		batch.Confirm()
		questions = nil
	}
	results, skipped := resultsOf(batch)
	held := false
	for _, photo := range skipped {
		if photo.Held {
			held = true
			questions = append(questions, photo.File+" "+photo.Reason)
		}
	}
	switch {
	case batch.Usable() == 0 && !held:
		return nil, UnusableError{Skipped: skipped, Results: results}
	case batch.Usable() == 0, upload.Ask && len(questions) > 0:
		return nil, UnconfirmedError{Questions: questions, Results: results}
	}
	return batch, nil
}

func resultsOf(batch *enrol.Batch) (results []Result, skipped []Skipped) {
	skipped = []Skipped{}
	for i, r := range batch.Results {
		result := Result{Index: i, Name: r.Name, Status: StatusUsable, File: r.Photo.File.Name, Reason: r.Photo.Reason}
		switch {
		case r.Photo.Held:
			result.Status = StatusHeld
		case result.Reason != "":
			result.Status = StatusSkipped
		case result.File != "":
			result.Status = StatusAdded
		}
		if result.Reason != "" {
			skipped = append(skipped, Skipped{File: r.Name, Reason: result.Reason, Held: r.Photo.Held})
		}
		results = append(results, result)
	}
	return results, skipped
}

// enrolled does what follows from a stored batch, and returns the service's answer.
func (s *Service) enrolled(ctx context.Context, id string, upload Upload, batch *enrol.Batch) (Enrolment, error) {
	var answer Enrolment
	var added []models.Photo
	answer.Results, answer.Skipped = resultsOf(batch)
	for _, result := range batch.Results {
		if result.Photo.Reason == "" {
			added = append(added, result.Photo)
			answer.Added = append(answer.Added, result.Photo.File.Name)
		}
	}
	notes, err := s.settleReports(context.WithoutCancel(ctx), id, added, upload.Visits)
	for _, visit := range upload.Visits {
		err = errors.Join(err, s.eraseSnapshot(visit))
	}
	person, getErr := s.Get(id)
	answer.Person = person
	answer.Warnings = append(append([]string{}, notes...), person.Warnings...)
	for _, doubt := range person.Doubts {
		answer.Warnings = append(answer.Warnings, doubt.File+" "+doubt.Reason)
	}
	return answer, errors.Join(err, getErr)
}

// eraseSnapshot is for a stranger who has been enrolled: the snapshot is not filed under
// them, and so would outlive their removal.
func (s *Service) eraseSnapshot(visit event.Event) error {
	path, err := audit.SnapshotPath(s.config.AuditDir, visit.ID)
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
