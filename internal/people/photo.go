package people

import (
	"context"
	"fmt"
	"maps"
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

// Photo returns the content of one of a person's files, used or skipped.
func (s *Service) Photo(id, file string) ([]byte, error) {
	if _, err := s.person(id); err != nil {
		return nil, err
	}
	return s.config.Store.Photo(id, file)
}

// RemovePhoto erases one of a person's files and its template.
func (s *Service) RemovePhoto(ctx context.Context, id, file string) (Person, error) {
	if err := s.ReadOnly(); err != nil {
		return Person{}, err
	}
	defer s.thumbnails.forget(id)
	if err := s.config.Store.RemovePhoto(ctx, id, file); err != nil {
		return Person{}, err
	}
	return s.Get(id)
}

// Thumbnail returns a small JPEG of the face that was enrolled from a photo.
func (s *Service) Thumbnail(ctx context.Context, id, file string) ([]byte, error) {
	person, err := s.person(id)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(person.Photos, func(p models.Photo) bool { return p.File.Name == file })
	if i < 0 {
		return nil, fmt.Errorf("photo %q: %w", file, enrol.ErrNotFound)
	}
	return s.thumbnails.get(thumbnailKey{person: id, file: person.Photos[i].File}, func() ([]byte, error) {
		if err := ctx.Err(); err != nil { // the caller gave up while this one waited its turn
			return nil, err
		}
		data, err := s.config.Store.Photo(id, file)
		if err != nil {
			return nil, err
		}
		return makeThumbnail(data, s.config.ModelsDir)
	})
}

func makeThumbnail(data []byte, modelsDir string) ([]byte, error) {
	img, err := picture.Decode(data)
	if err != nil {
		return nil, err
	}
	defer opencv.Free(&img)
	detector, err := detect.Open(modelsDir)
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

// A thumbnailCache makes one thumbnail at a time, since a phone's photo takes 36 MB decoded.
type thumbnailCache struct {
	mutex sync.Mutex
	jpegs map[thumbnailKey][]byte
}

type thumbnailKey struct {
	person string
	file   gallery.File
}

func (c *thumbnailCache) get(key thumbnailKey, create func() ([]byte, error)) ([]byte, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if jpeg, found := c.jpegs[key]; found {
		return jpeg, nil
	}
	jpeg, err := create()
	if err != nil {
		return nil, err
	}
	if c.jpegs == nil || len(c.jpegs) >= maxThumbnails {
		c.jpegs = map[thumbnailKey][]byte{}
	}
	c.jpegs[key] = jpeg
	return jpeg, nil
}

func (c *thumbnailCache) forget(person string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.DeleteFunc(c.jpegs, func(key thumbnailKey, _ []byte) bool { return key.person == person })
}
