package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"time"

	"facegate/daemon/web/api"
	"facegate/internal/enrol"
	"facegate/internal/event"
	"facegate/internal/people/access"
)

// uploadTime lets a phone with a weak signal finish.
const uploadTime = 10 * time.Minute

type upload struct {
	name     string
	rules    access.Rules
	pictures []enrol.Picture
	visits   []event.Event // whose pictures are among them
}

// unusablePhotos is enrol.ErrNoFaces with each photo's reason.
type unusablePhotos []api.Skipped

func (unusablePhotos) Error() string { return enrol.ErrNoFaces.Error() }
func (unusablePhotos) Unwrap() error { return enrol.ErrNoFaces }

func (s *server) addPerson(w http.ResponseWriter, r *http.Request) (any, error) {
	return s.enrol(w, r, func(u upload) (string, []enrol.Result, error) {
		person, results, err := s.Store.Add(r.Context(), u.name, u.rules, u.pictures...)
		return person.ID, results, err
	})
}

func (s *server) addPhotos(w http.ResponseWriter, r *http.Request) (any, error) {
	return s.enrol(w, r, func(u upload) (string, []enrol.Result, error) {
		if u.name != "" || !u.rules.Equal(access.Rules{}) {
			return "", nil, badBody(errors.New("this route takes only photos"))
		}
		results, err := s.Store.AddPhotos(r.Context(), r.PathValue("id"), u.pictures...)
		return r.PathValue("id"), results, err
	})
}

type storeUpload func(upload) (id string, _ []enrol.Result, _ error)

func (s *server) enrol(w http.ResponseWriter, r *http.Request, store storeUpload) (any, error) {
	deadlines := http.NewResponseController(w) // a call in process has none to extend
	_ = deadlines.SetReadDeadline(time.Now().Add(uploadTime))
	_ = deadlines.SetWriteDeadline(time.Now().Add(2 * uploadTime))
	release, err := s.uploads.take(r.Context())
	if err != nil {
		return nil, err
	}
	defer release()
	u, err := s.readUpload(w, r)
	if err != nil {
		return nil, err
	}

	id, results, err := store(u)
	answer := api.Enrolment{Added: []string{}, Skipped: []api.Skipped{}}
	for _, result := range results {
		if result.Reason != "" {
			answer.Skipped = append(answer.Skipped, api.Skipped{File: result.Name, Reason: result.Reason})
		} else {
			answer.Added = append(answer.Added, result.File)
		}
	}
	if errors.Is(err, enrol.ErrNoFaces) {
		return nil, unusablePhotos(answer.Skipped)
	} else if err != nil {
		return nil, err
	}
	person, err := s.person(id)
	answer.Person = s.describe(person)
	answer.Warnings = warnings(s.model(), person)
	for _, visit := range u.visits {
		err = errors.Join(err, s.eraseSnapshot(visit))
	}
	return answer, err
}

// readUpload keeps the form in memory, so that no face is left in a temporary file.
func (s *server) readUpload(w http.ResponseWriter, r *http.Request) (u upload, err error) {
	if r.ContentLength > api.MaxUploadBytes {
		return u, fmt.Errorf("%w: send at most %d MiB of photos at a time", errTooLarge, api.MaxUploadBytes>>20)
	}
	r.Body = http.MaxBytesReader(w, r.Body, api.MaxUploadBytes)
	form, err := r.MultipartReader()
	if err != nil {
		return u, badBody(err)
	}
	for {
		part, err := form.NextPart()
		switch {
		case err == io.EOF && len(u.pictures) == 0: // a wrapped EOF is a form that was cut off
			return u, badBody(errors.New("there is no photo in it"))
		case err == io.EOF:
			return u, nil
		case err != nil:
			return u, badBody(err)
		}
		if err := s.readPart(w, part, &u); err != nil {
			return u, err
		}
	}
}

func (s *server) readPart(w http.ResponseWriter, part *multipart.Part, u *upload) error {
	field := part.FormName()
	var body io.Reader = part
	if field != "photo" {
		body = http.MaxBytesReader(w, part, maxJSONBytes)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return badBody(err)
	}
	switch field {
	case "name":
		u.name = string(data)
	case "rules":
		return decodeJSON(bytes.NewReader(data), &u.rules)
	case "photo":
		u.pictures = append(u.pictures, enrol.Picture{Name: part.FileName(), Data: data})
	case "visit":
		visit, jpeg, err := s.visitWithPicture(string(data))
		if err != nil {
			return err
		}
		u.visits = append(u.visits, visit)
		u.pictures = append(u.pictures, enrol.Picture{Name: "visit.jpg", Data: jpeg})
	default:
		return badBody(fmt.Errorf("unknown field %q", field))
	}
	if len(u.pictures) > api.MaxPhotos {
		return fmt.Errorf("%w: send at most %d photos at a time", errTooLarge, api.MaxPhotos)
	}
	return nil
}
