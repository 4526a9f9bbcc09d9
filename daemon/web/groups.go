package web

import (
	"net/http"

	"facegate/daemon/web/api"
	"facegate/internal/people"
)

func (s *server) listGroups(http.ResponseWriter, *http.Request) (any, error) {
	return api.Groups{Groups: s.people.Groups(), Holidays: s.people.Holidays()}, nil
}

func (s *server) changeGroup(w http.ResponseWriter, r *http.Request) (any, error) {
	var change people.GroupChange
	if err := readJSON(w, r, &change); err != nil {
		return nil, err
	}
	return s.people.ChangeGroup(r.Context(), r.PathValue("name"), change)
}

func (s *server) removeGroup(_ http.ResponseWriter, r *http.Request) (any, error) {
	return nil, s.people.RemoveGroup(r.Context(), r.PathValue("name"))
}

func (s *server) changeHolidays(w http.ResponseWriter, r *http.Request) (any, error) {
	var change struct {
		Add    []string `json:"add"`
		Remove []string `json:"remove"`
	}
	if err := readJSON(w, r, &change); err != nil {
		return nil, err
	}
	_, err := s.people.ChangeHolidays(r.Context(), change.Add, change.Remove)
	return nil, err
}

func (s *server) why(_ http.ResponseWriter, r *http.Request) (any, error) {
	return s.people.Why(r.PathValue("id"), r.URL.Query().Get("door"), r.URL.Query().Get("at"))
}
