package web

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"

	"facegate/daemon/health"
	"facegate/daemon/web/api"
	"facegate/daemon/web/login"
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

func (s *server) requireLogin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := s.gate.Check(token(r)); err != nil {
			refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) logIn(w http.ResponseWriter, r *http.Request) (any, error) {
	var body struct {
		Password string `json:"password"`
	}
	if err := readJSON(w, r, &body); err != nil {
		return nil, err
	}
	from, _ := netip.ParseAddrPort(r.RemoteAddr)
	token, err := s.gate.LogIn(body.Password, from.Addr())
	if errors.Is(err, login.ErrWrongPassword) {
		slog.Warn("a wrong password was given to the page", "from", from.Addr())
	}
	if err != nil {
		return nil, err
	}
	slog.Info("somebody logged in to the page", "from", from.Addr())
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

func (s *server) session(http.ResponseWriter, *http.Request) (any, error) {
	return api.Session{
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
