package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"facegate/daemon/audit"
	"facegate/daemon/web/api"
	"facegate/internal/enrol"
	"facegate/internal/people/access"
	"facegate/models"
)

func (s *server) model() *models.Model {
	if s.Store == nil {
		return &models.Model{}
	}
	return s.Store.Model()
}

func (s *server) readOnly() error {
	if s.Store == nil {
		return fmt.Errorf("%w: this door gets them from its fleet", enrol.ErrReadOnly)
	}
	return s.Store.ReadOnly()
}

// editing marks an endpoint that changes the gallery.
func (s *server) editing(next endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) (any, error) {
		if err := s.readOnly(); err != nil {
			return nil, err
		}
		answer, err := next(w, r)
		if err == nil && r.Context().Value(http.ServerContextKey) != nil {
			slog.Info("the gallery was changed", "request", r.Method+" "+r.URL.Path, "from", r.RemoteAddr)
		}
		return answer, err
	}
}

func (s *server) person(id string) (models.Person, error) {
	person, found := s.model().Person(id)
	if !found {
		return person, fmt.Errorf("person %q: %w", id, enrol.ErrNotFound)
	}
	return person, nil
}

func (s *server) describe(person models.Person) api.Person {
	described := api.Person{
		ID: person.ID, Name: person.Name, Rules: person.Rules, Problem: person.Problem,
		Refusal: person.Rules.Refusal(time.Now(), access.ClockSet(), s.Door),
		Photos:  []string{}, Skipped: []api.Skipped{},
	}
	for _, photo := range person.Photos {
		described.Photos = append(described.Photos, photo.File.Name)
	}
	for _, photo := range person.Skipped {
		described.Skipped = append(described.Skipped, api.Skipped{File: photo.File.Name, Reason: photo.Reason})
	}
	return described
}

func (s *server) listPeople(http.ResponseWriter, *http.Request) (any, error) {
	people := []api.Person{}
	for _, person := range s.model().People {
		people = append(people, s.describe(person))
	}
	return api.People{People: people}, nil
}

func (s *server) getPerson(_ http.ResponseWriter, r *http.Request) (any, error) {
	person, err := s.person(r.PathValue("id"))
	return s.describe(person), err
}

func (s *server) changePerson(w http.ResponseWriter, r *http.Request) (any, error) {
	var change api.Change
	if err := readJSON(w, r, &change); err != nil {
		return nil, err
	}
	// Rules go first, so that a name that is refused does not hold up a revocation.
	if change.Rules != nil {
		if err := s.Store.ChangeRules(r.Context(), r.PathValue("id"), change.Rules.Apply); err != nil {
			return nil, err
		}
	}
	if change.Name != nil {
		if err := s.Store.Rename(r.Context(), r.PathValue("id"), *change.Name); err != nil {
			return nil, err
		}
	}
	return s.getPerson(w, r)
}

func (s *server) removePerson(_ http.ResponseWriter, r *http.Request) (any, error) {
	id := r.PathValue("id")
	err := s.Store.Remove(r.Context(), id)
	s.thumbnails.forget(id)
	// Even a removal that reports an error may have taken the person out.
	if _, remains := s.model().Person(id); !remains && s.AuditDir != "" {
		err = errors.Join(err, audit.Forget(s.AuditDir, id))
	}
	return nil, err
}

func (s *server) removePhoto(w http.ResponseWriter, r *http.Request) (any, error) {
	defer s.thumbnails.forget(r.PathValue("id"))
	if err := s.Store.RemovePhoto(r.Context(), r.PathValue("id"), r.PathValue("file")); err != nil {
		return nil, err
	}
	return s.getPerson(w, r)
}
