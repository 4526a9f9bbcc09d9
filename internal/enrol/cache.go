// Package enrol compiles a gallery into a model: once, with Train, or continually, with a Store.
package enrol

import (
	"path/filepath"

	"facegate/detect/picture"
	"facegate/internal/people/gallery"
	"facegate/models"
	"facegate/models/builtin"
)

// A templateCache holds what was made of each photo, so that only new and changed ones are read.
type templateCache struct {
	entries map[photoKey]*cacheEntry
	framing string // of the oldest templates
}

type photoKey struct {
	person string
	file   gallery.File
}

type cacheEntry struct {
	photo   models.Photo
	usable  bool    // photo has templates that can be scored, or the reason why it has none
	engine  *engine // with which reading it again would give the same; nil for none
	checked bool    // it has been compared with other photos, and photo.Held is the outcome
	failed  bool    // the file could not be opened
}

func (c *templateCache) entry(person string, file gallery.File) *cacheEntry {
	key := photoKey{person: person, file: file}
	if c.entries == nil {
		c.entries = map[photoKey]*cacheEntry{}
	}
	if c.entries[key] == nil {
		c.entries[key] = &cacheEntry{photo: models.Photo{File: file}}
	}
	return c.entries[key]
}

// framingFor stays with the templates' framing, unless YuNet can now improve on the cascade's.
func (c *templateCache) framingFor(e *engine) string {
	if c.framing == models.Cropped || c.framing == framedByYuNet {
		return c.framing
	}
	return e.framing
}

// addModel adds a stored model's photos. Even where their templates are stale, it is still known
// which of them were held back.
func (c *templateCache) addModel(model *models.Model, e *engine) {
	if c.framing != model.Framing && (c.framing == models.Cropped || model.Framing == models.Cropped) {
		clear(c.entries)
	}
	c.framing = model.Framing
	usable := model.Fingerprint == e.fingerprint
	current := usable && model.Framing == c.framingFor(e)
	verified := model.VerifierFingerprint == builtin.VerifierFingerprint()
	add := func(person string, photo models.Photo) {
		entry := c.entry(person, photo.File)
		if entry.engine == e && entry.checked || entry.usable && !usable {
			return
		}
		if !verified {
			photo.VerifierTemplate = nil
		}
		*entry = cacheEntry{photo: photo, usable: usable, checked: photo.Reason == "" || photo.Held}
		if current && (!e.hasVerifier || verified && (photo.Template == nil || photo.VerifierTemplate != nil)) {
			entry.engine = e
		}
	}
	for _, person := range model.People {
		for _, photo := range person.Photos {
			add(person.ID, photo)
		}
		for _, photo := range person.Skipped {
			add(person.ID, photo)
		}
	}
}

// addRead adds the photos that have been read.
func (c *templateCache) addRead(jobs []job) {
	for _, j := range jobs {
		if j.engine == nil {
			continue
		}
		entry := c.entry(j.person, j.photo.File)
		if entry.photo.Held && j.photo.Reason == "" {
			j.photo.Held = true
			j.photo.Reason = entry.photo.Reason
		}
		checked := entry.checked && j.photo.Template != nil
		*entry = cacheEntry{photo: j.photo, usable: true, engine: j.engine, checked: checked, failed: j.failed}
	}
}

// update drops the photos that have gone, and returns those that must be read: new ones first.
func (c *templateCache) update(found scan, e *engine, retry bool) (unread []job) {
	var again []job
	kept := make(map[photoKey]*cacheEntry, len(c.entries))
	for _, person := range found.People {
		for _, file := range person.Files {
			entry := c.entry(person.ID, file)
			kept[photoKey{person: person.ID, file: file}] = entry
			if !picture.IsPicture(file.Name) {
				*entry = cacheEntry{photo: models.Photo{File: file, Reason: "not a picture file"}, usable: true,
					engine: e}
			}
			if retry && entry.failed { // correcting permissions changes neither size nor time
				entry.engine = nil
			}
			if entry.engine == e {
				continue
			}
			j := job{
				person:  person.ID,
				path:    filepath.Join(found.source.Path, person.Folder, file.Name),
				cropped: c.framingFor(e) == models.Cropped,
				photo:   models.Photo{File: file},
			}
			if entry.usable {
				again = append(again, j)
			} else {
				unread = append(unread, j)
			}
		}
	}
	c.entries = kept
	if len(again) == 0 {
		c.framing = c.framingFor(e)
	}
	return append(unread, again...)
}

// assemble checks the new photos, and returns a model of all that are usable.
func (c *templateCache) assemble(found scan, e *engine) *models.Model {
	c.checkNew(found, e)
	return c.model(found, e)
}

// model leaves out the photos that are yet to be read or checked.
func (c *templateCache) model(found scan, e *engine) *models.Model {
	model := &models.Model{Method: models.LSGM, Fingerprint: e.fingerprint, Framing: c.framing, Source: found.source}
	for _, person := range found.People {
		compiled := models.Person{
			ID:       person.ID,
			Name:     person.Name,
			Folder:   person.Folder,
			Rules:    found.Site.Resolve(person.Rules),
			Problem:  person.Problem,
			PINHash:  person.PINHash,
			LastSave: person.Content,
		}
		for _, file := range person.Files {
			entry := c.entry(person.ID, file)
			photo := entry.photo
			if entry.failed { // so that the next process tries it again
				photo.File = gallery.File{Name: file.Name}
			}
			switch {
			case !entry.usable:
				continue
			case photo.Reason != "":
				compiled.Skipped = append(compiled.Skipped, photo)
			case entry.checked:
				compiled.Photos = append(compiled.Photos, photo)
			}
			if photo.VerifierTemplate != nil {
				model.VerifierFingerprint = builtin.VerifierFingerprint()
			}
		}
		model.People = append(model.People, compiled)
	}
	return model
}
