package web

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"facegate/internal/enrol"
)

var errLockFailed = errors.New("the lock did not open")

func (s *server) openLock(w http.ResponseWriter, r *http.Request) (any, error) {
	if s.OpenLock == nil {
		return nil, enrol.Refuse(enrol.ErrNotFound, "this door drives no lock of its own")
	}
	var body struct {
		Expires time.Time `json:"expires"`
	}
	if r.ContentLength != 0 {
		if err := readJSON(w, r, &body); err != nil {
			return nil, err
		}
	}
	if !body.Expires.IsZero() && time.Now().After(body.Expires) {
		return nil, enrol.Refuse(enrol.ErrStale, "the request took too long to arrive, so the lock was not opened")
	}
	slog.Info("the lock is asked to open", "from", r.RemoteAddr)
	s.people.Audit(r.Context(), "unlock", "asked the lock to open")
	if err := s.OpenLock(); err != nil {
		return nil, fmt.Errorf("%w: %w", errLockFailed, err)
	}
	return nil, nil
}
