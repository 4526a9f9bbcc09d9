package people

import (
	"context"
	"errors"
	"fmt"

	"facegate/daemon/audit"
	"facegate/daemon/fleet"
	"facegate/models"
	"facegate/recognize"
)

// Erase removes a person, and then every trace of them that this machine holds. Their name stays in the
// audit log unless eraseName is set. With an error, the Erasure still says what was done.
func (s *Service) Erase(ctx context.Context, id string, eraseName bool) (Erasure, error) {
	done := Erasure{Erased: []string{}, Kept: []string{}}
	if err := s.ReadOnly(); err != nil {
		return done, err
	}
	person, err := s.person(id)
	if err != nil {
		return done, err
	}
	// Even a removal that reports an error may have taken the person out.
	err = s.removeFolder(ctx, id)
	if s.Has(id) {
		return done, err
	}
	ctx = context.WithoutCancel(ctx) // what is left now could not be found again
	if eraseName {
		s.Audit(ctx, "remove", "somebody removed, and their name erased")
	} else {
		s.auditPerson(ctx, "remove", person, "removed")
	}
	done.Erased = append(done.Erased, "Their photos, rules and templates.")

	entries, entriesErr := s.eraseLookAlikes(ctx, person)
	if len(entries) > 0 {
		done.Erased = append(done.Erased, count(len(entries), `"Not …" entry`, `"Not …" entries`)+" about them.")
	}
	err = errors.Join(err, entriesErr, fleet.EraseNames(ctx, s.publisherDir()))
	err = errors.Join(err, s.erasePictures(ctx, person, &done))
	if s.config.AuditDir != "" {
		err = errors.Join(err, s.eraseRecords(append(entries, id), eraseName, &done))
	}
	done.Kept = append(done.Kept,
		"Whatever has left this door's data folder: backups, the system's log, events already sent, "+
			"and photos that their folder only linked to.",
		"What a restore has moved aside, in folders named .before-restore-….")
	if len(fleet.KnownDoors(s.publisherDir())) > 0 {
		done.Kept = append(done.Kept,
			"On each door of the fleet: their templates until it has the next list, "+
				"and its own audit log and snapshots.")
	}
	return done, err
}

func (s *Service) removeFolder(ctx context.Context, id string) error {
	defer s.thumbnails.forget(id)
	return s.config.Store.Remove(ctx, id)
}

// eraseLookAlikes removes the entries that carry a person's name, and returns their ids.
func (s *Service) eraseLookAlikes(ctx context.Context, person models.Person) (ids []string, err error) {
	err = s.changeReports(func(r *reports) (err error) {
		for _, entry := range s.model().People {
			if r.isAbout(entry, person) {
				err = errors.Join(err, s.removeFolder(ctx, entry.ID))
				ids = append(ids, entry.ID)
			}
		}
		r.forget(person.ID)
		return err
	})
	return ids, err
}

// erasePictures compares every visitor's picture with the person, as those of a visit that the door
// did not recognise are filed as a stranger's.
func (s *Service) erasePictures(ctx context.Context, person models.Person, done *Erasure) error {
	reader := s.config.Store.NewReader()
	defer reader.Close()
	var readErr error
	others := 0
	shows := func(jpeg []byte) bool {
		var photo models.Photo
		if readErr == nil && len(person.Photos) > 0 {
			photo, readErr = reader.Read(jpeg)
		}
		if photo.Template != nil && s.config.Store.Compare(photo, person.Photos...).Verdict != recognize.Different {
			return true
		}
		others++
		return false
	}
	if s.config.EraseRecent != nil {
		s.config.EraseRecent(shows)
	}
	if s.config.AuditDir == "" {
		return readErr
	}
	others = 0
	forgetErr := audit.Forget(s.config.AuditDir, person.ID)
	matched, err := audit.EraseSnapshots(ctx, s.config.AuditDir, shows)
	if err := errors.Join(forgetErr, readErr, err); err != nil {
		return err
	}
	text := "The snapshots filed under them"
	if matched > 0 {
		text += ", and " + count(matched, "other that resembles them", "others that resemble them")
	}
	done.Erased = append(done.Erased, text+".")
	if others > 0 {
		done.Kept = append(done.Kept, count(others, "snapshot", "snapshots")+" in which they were not recognised.")
	}
	return nil
}

func (s *Service) eraseRecords(ids []string, eraseName bool, done *Erasure) error {
	if !eraseName {
		done.Kept = append(done.Kept, "Their name and visits in the audit log.")
		return nil
	}
	total := 0
	for _, id := range ids {
		records, err := audit.ErasePerson(s.config.AuditDir, id)
		if err != nil {
			return err
		}
		total += records
	}
	done.Erased = append(done.Erased, "Their name and id in "+count(total, "record", "records")+" of the audit log.")
	done.Kept = append(done.Kept, "The time, door, camera, decision and score of those records.")
	return nil
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
