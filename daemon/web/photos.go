package web

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"facegate/detect"
	"facegate/detect/picture"
	"facegate/internal/enrol"
	"facegate/internal/enrol/pick"
	"facegate/internal/opencv"
	"facegate/internal/people/gallery"
	"facegate/models"
)

const (
	thumbnailSide = 224
	maxThumbnails = 400 // about 6 MB
)

func (s *server) getPhoto(_ http.ResponseWriter, r *http.Request) (any, error) {
	person, err := s.person(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	name := r.PathValue("file")
	if r.URL.Query().Get("size") != "small" {
		data, err := s.Store.Photo(person.ID, name)
		return photo(data), err
	}
	i := slices.IndexFunc(person.Photos, func(p models.Photo) bool { return p.File.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("photo %q: %w", name, enrol.ErrNotFound)
	}
	return s.thumbnails.get(thumbnailKey{person: person.ID, file: person.Photos[i].File}, func() (photo, error) {
		if err := r.Context().Err(); err != nil { // the page moved on while this one waited
			return nil, err
		}
		data, err := s.Store.Photo(person.ID, name)
		if err != nil {
			return nil, err
		}
		return s.thumbnail(data)
	})
}

// thumbnail shows the face that was enrolled from a photo.
func (s *server) thumbnail(data []byte) (photo, error) {
	img, err := picture.Decode(data)
	if err != nil {
		return nil, err
	}
	defer opencv.Free(&img)
	detector, err := detect.Open(s.ModelsDir)
	if err != nil {
		return nil, err
	}
	defer detector.Close()
	faces, err := detector.Find(img)
	if err != nil {
		return nil, err
	}
	part := picture.Bounds(img)
	if found, err := detect.Dominant(faces, part); err == nil {
		part = pick.Portrait(found.Box)
	}
	return picture.JPEGPart(img, part, thumbnailSide)
}

// thumbnails remembers small photos, and makes one at a time, since a phone's photo takes 36 MB decoded.
type thumbnails struct {
	mutex sync.Mutex
	made  map[thumbnailKey]photo
}

type thumbnailKey struct {
	person string
	file   gallery.File
}

func (t *thumbnails) get(key thumbnailKey, create func() (photo, error)) (photo, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if small, found := t.made[key]; found {
		return small, nil
	}
	small, err := create()
	if err != nil {
		return nil, err
	}
	if t.made == nil || len(t.made) >= maxThumbnails {
		t.made = map[thumbnailKey]photo{}
	}
	t.made[key] = small
	return small, nil
}

func (t *thumbnails) forget(person string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	maps.DeleteFunc(t.made, func(key thumbnailKey, _ photo) bool { return key.person == person })
}
