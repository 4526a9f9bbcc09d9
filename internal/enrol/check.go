package enrol

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"facegate/internal/people/gallery"
	"facegate/models"
	"facegate/recognize"
)

// A checker decides whether new photos may become a person's, by whatever way they arrive.
// Somebody else's photo would let that person in under this name.
type checker struct {
	engine *engine
	index  func() (*models.Model, nearestFunc)
	recent []models.Person // accepted in the same call, and so not in the index
}

// newChecker compares with the people of a model, which is made only if it is needed.
func newChecker(e *engine, model func() *models.Model) *checker {
	return &checker{engine: e, index: sync.OnceValues(func() (*models.Model, nearestFunc) {
		m := model()
		return m, e.index(m)
	})}
}

// enrolledAs returns somebody whose face a photo surely shows.
func (c *checker) enrolledAs(photo models.Photo) (models.Person, bool) {
	model, nearest := c.index()
	if i, likeness := nearest(photo); i >= 0 && likeness.Verdict == recognize.Same {
		return model.People[i], true
	}
	for _, person := range c.recent {
		if c.engine.compare(photo, person.Photos...).Verdict == recognize.Same {
			return person, true
		}
	}
	return models.Person{}, false
}

// check returns, for each new photo, why it is held back, or "". The new ones are ordered by arrival.
// They are compared with the trusted photos, never with each other, so that a run of pictures of
// a second person cannot pass by agreeing among themselves.
func (c *checker) check(id, name string, trusted, fresh []models.Photo) []string {
	reasons := make([]string, len(fresh))
	var candidates []models.Photo
	for i, photo := range fresh {
		if other, found := c.enrolledAs(photo); !found || other.ID == id {
			candidates = append(candidates, photo)
		} else if len(trusted) > 0 && !c.matches(photo, trusted, false) {
			reasons[i] = fmt.Sprintf("seems not to be %q, and is more like %q", name, other.Name)
		} else {
			reasons[i] = fmt.Sprintf("seems to be the same person as %q, who is enrolled already", other.Name)
		}
	}
	isNew := len(trusted) == 0
	if isNew {
		trusted = c.largestGroup(candidates)
	}
	for i, photo := range fresh {
		if reasons[i] == "" && !c.matches(photo, trusted, isNew) {
			reasons[i] = fmt.Sprintf("seems not to be %q, as it is unlike their other photos", name)
		}
	}
	return reasons
}

// The least cosines at which a photo joins somebody who is enrolled. docs/gallery.md has their error rates.
const (
	minDescriptorCosine = 0.5
	minVerifierCosine   = 0.3
)

// matches asks for evidence that a photo is of an enrolled person. A new person's photos came
// together from one source, so only evidence against holds one of those back.
func (c *checker) matches(photo models.Photo, others []models.Photo, isNew bool) bool {
	likeness := c.engine.compare(photo, others...)
	if isNew || likeness.Verdict != recognize.Unsure {
		return likeness.Verdict != recognize.Different
	}
	unverified := func(p models.Photo) bool { return p.VerifierTemplate == nil }
	if unverified(photo) || slices.ContainsFunc(others, unverified) {
		return likeness.Similarity >= minDescriptorCosine
	}
	return likeness.Similarity >= minVerifierCosine
}

// largestGroup defines who a new person is: the face seen most among the photos that arrived first.
func (c *checker) largestGroup(photos []models.Photo) (largest []models.Photo) {
	const (
		together = int64(time.Minute)
		most     = 32 // the work grows with its square
	)
	first := slices.DeleteFunc(slices.Clone(photos[:min(len(photos), most)]), func(photo models.Photo) bool {
		return photo.File.Modified-photos[0].File.Modified > together
	})
	for _, centre := range first {
		group := slices.DeleteFunc(slices.Clone(first), func(photo models.Photo) bool {
			return c.engine.compare(photo, centre).Verdict == recognize.Different
		})
		if len(group) > len(largest) {
			largest = group
		}
	}
	return largest
}

// checkNew checks the photos that were put into the gallery by hand. One that is held back stays so
// until it is confirmed: removing the photo or person that it was compared with must not release it.
func (c *templateCache) checkNew(found scan, e *engine) {
	var before *models.Model
	checks := newChecker(e, func() *models.Model { return before })
	for _, person := range found.People {
		trusted, fresh := c.sortOut(person, e)
		if len(fresh) == 0 {
			continue
		}
		if before == nil {
			before = c.model(found, e)
		}
		photos := make([]models.Photo, len(fresh))
		for i, entry := range fresh {
			photos[i] = entry.photo
		}
		for i, reason := range checks.check(person.ID, person.Name, trusted, photos) {
			fresh[i].checked = true
			fresh[i].photo.Reason = reason
			fresh[i].photo.Held = reason != ""
		}
	}
}

// sortOut returns a person's accepted photos, and those to check, oldest first. None is checked
// until all have been read.
func (c *templateCache) sortOut(person gallery.Person, e *engine) (trusted []models.Photo, fresh []*cacheEntry) {
	// Faces that somebody cropped for an experiment may be in any state.
	exempt := c.framingFor(e) == models.Cropped || e.template == nil
	complete := true
	for _, file := range person.Files {
		entry := c.entry(person.ID, file)
		complete = complete && entry.usable
		if !entry.usable || entry.photo.Reason != "" && !entry.photo.Held {
			continue
		}
		if exempt || person.IsConfirmed(file) {
			entry.checked = true
			entry.photo.Held = false
			entry.photo.Reason = ""
		}
		if !entry.checked {
			fresh = append(fresh, entry)
		} else if !entry.photo.Held {
			trusted = append(trusted, entry.photo)
		}
	}
	if !complete {
		return nil, nil
	}
	slices.SortStableFunc(fresh, func(a, b *cacheEntry) int {
		return cmp.Compare(a.photo.File.Modified, b.photo.File.Modified)
	})
	return trusted, fresh
}
