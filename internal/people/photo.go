package people

import (
	"context"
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
	s.auditID(ctx, "photos", id, "a photo erased")
	return s.Get(id)
}

// ConfirmPhoto puts to use a photo in a person's folder that is held back.
func (s *Service) ConfirmPhoto(ctx context.Context, id, file string) (Person, error) {
	if err := s.ReadOnly(); err != nil {
		return Person{}, err
	}
	if err := s.config.Store.ConfirmPhoto(ctx, id, file); err != nil {
		return Person{}, err
	}
	s.auditID(ctx, "photos", id, "a held photo confirmed")
	return s.Get(id)
}

// Usable says why a picture could not be enrolled, or returns "".
func (s *Service) Usable(_ context.Context, picture []byte) (reason string) {
	if err := s.ReadOnly(); err != nil {
		return err.Error()
	}
	reader := s.config.Store.NewReader()
	defer reader.Close()
	photo, err := reader.Read(picture)
	if err != nil {
		return err.Error()
	}
	return photo.Reason
}

// Thumbnail returns a small JPEG of the face in one of a person's files, or of all of it if no face stands out.
func (s *Service) Thumbnail(ctx context.Context, id, file string) ([]byte, error) {
	person, err := s.person(id)
	if err != nil {
		return nil, err
	}
	photos := slices.Concat(person.Photos, person.Skipped)
	i := slices.IndexFunc(photos, func(p models.Photo) bool { return p.File.Name == file })
	if i < 0 {
		return nil, enrol.NoPhoto(file)
	}
	return s.thumbnails.get(thumbnailKey{person: id, file: photos[i].File}, func() ([]byte, error) {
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
	faces, _, err := detector.FindUpright(&img)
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
