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
	"facegate/internal/people"
	"facegate/internal/people/access"
)

// transferTime lets a phone with a weak signal finish.
const transferTime = 10 * time.Minute

type upload struct {
	people.Upload
	name  string
	rules access.Rules
}

func (s *server) addPerson(w http.ResponseWriter, r *http.Request) (any, error) {
	return s.enrol(w, r, func(u upload) (any, error) { return s.people.Add(r.Context(), u.name, u.rules, u.Upload) })
}

func (s *server) addPhotos(w http.ResponseWriter, r *http.Request) (any, error) {
	return s.enrol(w, r, func(u upload) (any, error) {
		if u.name != "" || u.ID != "" || !u.rules.Equal(access.Rules{}) {
			return nil, badBody(errors.New("this route takes only photos"))
		}
		return s.people.AddPhotos(r.Context(), r.PathValue("id"), u.Upload)
	})
}

func (s *server) enrol(w http.ResponseWriter, r *http.Request, store func(upload) (any, error)) (any, error) {
	var u upload
	read := func(part *multipart.Part) error { return s.readPart(w, part, &u) }
	return s.withForm(w, r, read, func() (any, error) {
		if len(u.Pictures) == 0 {
			return nil, badBody(errors.New("there is no photo in it"))
		}
		return store(u)
	})
}

// withForm calls read with each part of an upload, and then answer.
func (s *server) withForm(
	w http.ResponseWriter, r *http.Request, read func(*multipart.Part) error, answer func() (any, error),
) (any, error) {
	deadlines := http.NewResponseController(w) // if one cannot be set, the server's shorter one holds
	_ = deadlines.SetReadDeadline(time.Now().Add(transferTime))
	_ = deadlines.SetWriteDeadline(time.Now().Add(2 * transferTime))
	release, err := s.uploads.take(r.Context())
	if err != nil {
		return nil, err
	}
	defer release()
	if err := readForm(w, r, read); err != nil {
		return nil, err
	}
	return answer()
}

// readForm keeps the form in memory, so that no face is left in a temporary file.
func readForm(w http.ResponseWriter, r *http.Request, read func(*multipart.Part) error) error {
	if r.ContentLength > api.MaxUploadBytes {
		return fmt.Errorf("%w: send at most %d MiB of photos at a time", errTooLarge, api.MaxUploadBytes>>20)
	}
	r.Body = http.MaxBytesReader(w, r.Body, api.MaxUploadBytes)
	form, err := r.MultipartReader()
	if err != nil {
		return badBody(err)
	}
	for {
		part, err := form.NextPart()
		switch {
		case err == io.EOF: // a wrapped EOF is a form that was cut off
			return nil
		case err != nil:
			return badBody(err)
		}
		if err := read(part); err != nil {
			return err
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
	case "id":
		u.ID = string(data)
	case "ask":
		return decodeJSON(bytes.NewReader(data), &u.Ask)
	case "confirm":
		return decodeJSON(bytes.NewReader(data), &u.Confirm)
	case "rules":
		return decodeJSON(bytes.NewReader(data), &u.rules)
	case "photo":
		u.Pictures = append(u.Pictures, people.Picture{Name: part.FileName(), Data: data})
	case "visit":
		visit, jpeg, err := s.visitWithPicture(string(data))
		if err != nil {
			return err
		}
		u.Visits = append(u.Visits, visit)
		u.Pictures = append(u.Pictures, people.Picture{Name: "visit.jpg", Data: jpeg})
	default:
		return badBody(fmt.Errorf("unknown field %q", field))
	}
	if len(u.Pictures) > api.MaxPhotos {
		return fmt.Errorf("%w: send at most %d photos at a time", errTooLarge, api.MaxPhotos)
	}
	return nil
}
