package people

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"time"

	"facegate/daemon/audit"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
	"facegate/models"
	"facegate/recognize"
)

func lookAlikeName(e event.Event) string {
	return audit.LookAlikePrefix(e.Person.Name) + e.Time.Local().Format(time.DateTime) + ")"
}

var lookAlikeForm = regexp.MustCompile(`^Not (.+) \(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\)$`)

// lookAlikeOf returns the name in a look-alike entry's, or "" for anybody else.
func lookAlikeOf(person models.Person) string {
	if match := lookAlikeForm.FindStringSubmatch(person.Name); match != nil && person.Rules.Disabled {
		return match[1]
	}
	return ""
}

// Report records that an event named the wrong person. jpeg is the visitor's picture, or nil if it is gone.
// A second report of the same event gives the same answer.
func (s *Service) Report(ctx context.Context, e event.Event, jpeg []byte) (answer Dispute, err error) {
	if e.Person == nil {
		return answer, enrol.Refuse(enrol.ErrInvalid, "that visit named nobody")
	}
	err = s.changeReports(func(r *reports) error {
		if !slices.Contains(r.Events, e.ID) {
			slog.Warn("a visit is reported as misnamed",
				"event", e.ID, "person", e.Person.ID, "score", e.Score, "granted", e.Granted)
			r.Events = append(r.Events, e.ID)
			s.audit(ctx, "report", e.Person, "a visit reported as somebody else's")
		}
		entry, err := s.lookAlikeFor(ctx, r, e, jpeg)
		if err != nil {
			answer.WhyNot = err.Error()
			return nil
		}
		r.Entries[e.ID] = lookAlikeEntry{ID: entry.ID, Named: e.Person.ID}
		answer.LookAlike = &event.Person{ID: entry.ID, Name: entry.Name}
		answer.MatchedPhoto = s.closestPhoto(e.Person.ID, entry)
		return nil
	})
	return answer, err
}

// Undo takes a report back, and removes its look-alike entry.
func (s *Service) Undo(ctx context.Context, e event.Event) error {
	return s.changeReports(func(r *reports) error {
		if entry, found := s.entryFor(r, e); found {
			if err := s.removeFolder(ctx, entry.ID); err != nil {
				return err
			}
		}
		if slices.Contains(r.Events, e.ID) {
			s.audit(ctx, "report", e.Person, "the report of a visit undone")
		}
		r.drop(e.ID)
		return nil
	})
}

// Disputed returns the ids of the events that were reported.
func (s *Service) Disputed() ([]string, error) {
	stored, err := s.readReports()
	return stored.Events, err
}

// EnrolledVisits maps each visit whose picture was enrolled to that person's id.
func (s *Service) EnrolledVisits() map[string]string {
	stored, _ := s.readReports() // a fault shows when the next report is made
	return stored.Enrolled
}

// entryFor finds an event's look-alike entry. One that no event lists is known only by its name.
func (s *Service) entryFor(r *reports, e event.Event) (models.Person, bool) {
	for _, person := range s.model().People {
		if lookAlikeOf(person) == "" {
			continue
		}
		eventID, listed := r.eventOf(person)
		if listed && eventID == e.ID || !listed && e.Person != nil && person.Name == lookAlikeName(e) {
			return person, true
		}
	}
	return models.Person{}, false
}

// lookAlikeFor adds the visitor as a disabled person, unless that is done. On their next visit that entry
// is the nearer match, or so near that nobody is named. Either way the door stays shut.
func (s *Service) lookAlikeFor(ctx context.Context, r *reports, e event.Event, jpeg []byte) (models.Person, error) {
	if entry, found := s.entryFor(r, e); found {
		return entry, nil
	}
	switch err := s.ReadOnly(); {
	case err != nil:
		return models.Person{}, err
	case s.Has(r.Enrolled[e.Visit]) && r.Enrolled[e.Visit] != e.Person.ID:
		return models.Person{}, errors.New("the visitor is enrolled under their own name")
	case jpeg == nil:
		return models.Person{}, errors.New("the visit's picture is no longer kept")
	}
	upload := enrol.Upload{Pictures: []Picture{{Name: "visit.jpg", Data: jpeg}}}
	batches, err := s.config.Store.Prepare(ctx, func(models.Person) bool { return true }, upload)
	if err != nil {
		return models.Person{}, err
	}
	batch := batches[0]
	if batch.Usable() == 0 {
		return models.Person{}, fmt.Errorf("the visit's picture cannot be used: %s", batch.Results[0].Photo.Reason)
	}
	entry := enrol.Newcomer{Name: lookAlikeName(e), Rules: access.Rules{Disabled: true}, Namesake: true}
	id, err := s.config.Store.Add(ctx, entry, batch)
	if err != nil {
		return models.Person{}, err
	}
	return s.person(id)
}

// closestPhoto names the photo of a person that is most like an entry, unless it is their only one.
func (s *Service) closestPhoto(id string, entry models.Person) (file string) {
	named, _ := s.model().Person(id)
	best := -1.0
	for _, photo := range named.Photos {
		similarity := s.config.Store.Compare(photo, entry.Photos...).Similarity
		if similarity > best && len(named.Photos) > 1 {
			best = similarity
			file = photo.File.Name
		}
	}
	return file
}

// settleReports removes the look-alike entries that would keep somebody out who has just been given these photos.
// An entry about this very person resembles them by nature, so only its own visit's picture removes it.
func (s *Service) settleReports(
	ctx context.Context, id string, added []models.Photo, visits []event.Event,
) (notes []string, err error) {
	person, _ := s.model().Person(id)
	err = s.changeReports(func(r *reports) error {
		sameVisit := map[string]bool{}
		for _, visit := range visits {
			r.Enrolled[visit.Visit] = id
			if entry, found := s.entryFor(r, visit); found {
				sameVisit[entry.ID] = true
			}
		}
		for _, entry := range s.model().People {
			if lookAlikeOf(entry) == "" || entry.ID == id {
				continue
			}
			sameFace := !r.isAbout(entry, person) && slices.ContainsFunc(added, func(photo models.Photo) bool {
				return s.config.Store.Compare(photo, entry.Photos...).Verdict == recognize.Same
			})
			if !sameFace && !sameVisit[entry.ID] {
				continue
			}
			if err := s.removeFolder(ctx, entry.ID); err != nil {
				return err
			}
			notes = append(notes, fmt.Sprintf("the entry %q held this face and kept it out, so it was removed",
				entry.Name))
		}
		return nil
	})
	return notes, err
}
