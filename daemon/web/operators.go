package web

import (
	"net/http"
	"strings"

	"facegate/daemon/web/api"
	"facegate/daemon/web/login"
)

func (s *server) operators(r *http.Request) login.Operators {
	operators := Operators(s.StateDir)
	operators.Audit = func(details string) { s.people.Audit(r.Context(), "operator", details) }
	return operators
}

func (s *server) listOperators(_ http.ResponseWriter, r *http.Request) (any, error) {
	operators, err := s.operators(r).List()
	return api.Operators{Operators: operators}, err
}

func (s *server) addOperator(w http.ResponseWriter, r *http.Request) (any, error) {
	var body struct {
		login.Operator
		Password string `json:"password"`
	}
	if err := readJSON(w, r, &body); err != nil {
		return nil, err
	}
	return nil, s.operators(r).Add(r.Context(), body.Operator, body.Password)
}

func (s *server) changeOperator(w http.ResponseWriter, r *http.Request) (any, error) {
	var body struct {
		Role     login.Role `json:"role"`
		Password string     `json:"password"`
	}
	switch err := readJSON(w, r, &body); {
	case err != nil:
		return nil, err
	case (body.Role == "") == (body.Password == ""):
		return nil, invalid("give either a role or a password")
	case body.Password != "":
		return nil, s.operators(r).SetPassword(r.Context(), r.PathValue("name"), body.Password)
	}
	if err := refuseSelf(r); err != nil {
		return nil, err
	}
	return nil, s.operators(r).SetRole(r.Context(), r.PathValue("name"), body.Role)
}

func (s *server) removeOperator(_ http.ResponseWriter, r *http.Request) (any, error) {
	if err := refuseSelf(r); err != nil {
		return nil, err
	}
	return nil, s.operators(r).Remove(r.Context(), r.PathValue("name"))
}

// refuseSelf keeps the page from being left with no administrator.
func refuseSelf(r *http.Request) error {
	if strings.EqualFold(strings.TrimSpace(r.PathValue("name")), operatorOf(r).Name) {
		return invalid("only another administrator can remove your login or change its role")
	}
	return nil
}
