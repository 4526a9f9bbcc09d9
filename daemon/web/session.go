package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"

	"facegate/daemon/health"
	"facegate/daemon/web/api"
	"facegate/daemon/web/login"
	"facegate/internal/people"
)

// cookieName holds the port, which browsers ignore for cookies, so that tunnels to several doors can be open at once.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "facegate" + port
}

func token(r *http.Request) string {
	if cookie, err := r.Cookie(cookieName(r)); err == nil {
		return cookie.Value
	}
	return ""
}

var errViewer = errors.New("you are logged in as a viewer, who can change nothing")

type operatorKey struct{}

func asOperator(r *http.Request, operator login.Operator) *http.Request {
	ctx := people.WithOperator(r.Context(), operator.Name)
	return r.WithContext(context.WithValue(ctx, operatorKey{}, operator))
}

func operatorOf(r *http.Request) login.Operator {
	operator, _ := r.Context().Value(operatorKey{}).(login.Operator)
	return operator
}

// requireLogin is also the one place that enforces roles: a viewer can only read, and log out.
func (s *server) requireLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		operator, err := s.gate.Check(token(r))
		harmless := r.Method == http.MethodGet || r.Method == http.MethodHead ||
			r.Method == http.MethodDelete && r.URL.Path == "/api/session"
		if err == nil && operator.Role != login.Administrator && !harmless {
			err = errViewer
		}
		if err != nil {
			refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, asOperator(r, operator))
	})
}

func (s *server) logIn(w http.ResponseWriter, r *http.Request) (any, error) {
	var body struct {
		Name     string `json:"name"`
		Password string `json:"password"`
	}
	if err := readJSON(w, r, &body); err != nil {
		return nil, err
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	token, err := s.gate.LogIn(body.Name, body.Password, from.Addr())
	if errors.Is(err, login.ErrWrongPassword) {
		slog.Warn("a wrong password was given to the page", "from", from.Addr())
	}
	if err != nil {
		return nil, err
	}
	operator, _ := s.gate.Check(token)
	slog.Info("somebody logged in to the page", "operator", operator.Name, "from", from.Addr())
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: token, MaxAge: int(login.Lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
	return nil, nil
}

func (s *server) logOut(_ http.ResponseWriter, r *http.Request) (any, error) {
	s.gate.LogOut(token(r))
	return nil, nil
}

func (s *server) session(_ http.ResponseWriter, r *http.Request) (any, error) {
	return api.Session{
		Operator: operatorOf(r), Publisher: s.Fleet != nil, Groups: s.people.GroupNames(),
		Door: s.Door, Clock: time.Now().Format("Mon 2 Jan 15:04 MST"), Cameras: s.cameraNames(),
		Time: time.Now(), Doors: s.people.KnownDoors(), Lock: s.OpenLock != nil, History: s.AuditDir != "",
		People: s.people.Count(), ReadOnly: s.people.ReadOnly() != nil,
	}, nil
}

// health answers 200 whatever the door's state, so that the page can tell a problem from a lost connection.
func (s *server) health(http.ResponseWriter, *http.Request) (any, error) {
	if s.Health == nil {
		return health.Report{Progressing: true}, nil
	}
	return s.Health(), nil
}
