package web

import (
	"log/slog"
	"net/http"

	"facegate/daemon/web/api"
	"facegate/internal/people"
)

// editing marks an endpoint that changes the gallery.
func (s *server) editing(next endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		if err := s.people.ReadOnly(); err != nil {
			return nil, err
		}
		answer, err := next(w, r)
		if err == nil {
			slog.Info("the gallery was changed", "request", r.Method+" "+r.URL.Path, "from", r.RemoteAddr)
		}
		return answer, err
	}
}

func (s *server) listPeople(_ http.ResponseWriter, r *http.Request) (any, error) {
	everybody, err := s.people.List(r.Context())
	return api.People{People: everybody}, err
}

func (s *server) getPerson(_ http.ResponseWriter, r *http.Request) (any, error) {
	return s.people.Get(r.PathValue("id"))
}

func (s *server) changePerson(w http.ResponseWriter, r *http.Request) (any, error) {
	var change people.Change
	if err := readJSON(w, r, &change); err != nil {
		return nil, err
	}
	return s.people.Change(r.Context(), r.PathValue("id"), change)
}

func (s *server) removePerson(_ http.ResponseWriter, r *http.Request) (any, error) {
	query := r.URL.Query()
	erasure, err := s.people.Erase(r.Context(), r.PathValue("id"), query.Get("erase_name") == "true")
	if query.Get("report") != "true" {
		return nil, err
	}
	return erasure, err
}

func (s *server) getPhoto(_ http.ResponseWriter, r *http.Request) (any, error) {
	if r.URL.Query().Get("size") == "small" {
		data, err := s.people.Thumbnail(r.Context(), r.PathValue("id"), r.PathValue("file"))
		return photo(data), err
	}
	data, err := s.people.Photo(r.PathValue("id"), r.PathValue("file"))
	return photo(data), err
}

func (s *server) removePhoto(_ http.ResponseWriter, r *http.Request) (any, error) {
	return s.people.RemovePhoto(r.Context(), r.PathValue("id"), r.PathValue("file"))
}

func (s *server) confirmPhoto(_ http.ResponseWriter, r *http.Request) (any, error) {
	return s.people.ConfirmPhoto(r.Context(), r.PathValue("id"), r.PathValue("file"))
}
