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
	deadlines := http.NewResponseController(w) // if one cannot be set, the server's shorter one holds
	_ = deadlines.SetReadDeadline(time.Now().Add(transferTime))
	_ = deadlines.SetWriteDeadline(time.Now().Add(2 * transferTime))
	release, err := s.uploads.take(r.Context())
	if err != nil {
		return nil, err
	}
	defer release()
	u, err := s.readUpload(w, r)
	if err != nil {
		return nil, err
	}
	return store(u)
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
		case err == io.EOF && len(u.Pictures) == 0: // a wrapped EOF is a form that was cut off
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
