// Package kiosk serves a full-screen page for a display at the door: a mirror, a few words, and a PIN pad.
// It has a port of its own and no login, and can do nothing else.
package kiosk

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"time"

	"facegate/daemon/keypad"
	"facegate/daemon/pipeline"
	"facegate/internal/people/pin"
)

//go:embed page
var embedded embed.FS

const (
	frameTimeout  = 2 * time.Second
	contentPolicy = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
)

// A Keypad takes PINs, as keypad.Keypad does.
type Keypad interface {
	Asks(visitID string) bool
	Enter(pin string) error
}

// Deps are what the kiosk shows and uses.
type Deps struct {
	// Views sends the camera's frames until ctx ends, and then closes the channel.
	Views     func(ctx context.Context) <-chan pipeline.View
	InService func() bool
	Keypad    Keypad
}

type server struct {
	Deps
	prompter prompter
}

// Handler serves the page, its next screen, and its PIN pad.
func Handler(deps Deps) http.Handler {
	s := &server{Deps: deps, prompter: prompter{keypad: deps.Keypad, visits: map[string]seen{}}}
	page, _ := fs.Sub(embedded, "page") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /screen", s.nextScreen)
	mux.HandleFunc("POST /pin", s.enterPIN)
	sameOrigin := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Another site's name can be made to resolve to loopback.
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "open this page as localhost or 127.0.0.1", http.StatusMisdirectedRequest)
			return
		}
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		sameOrigin.ServeHTTP(w, r)
	})
}

func (s *server) nextScreen(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), frameTimeout)
	defer cancel()
	next := screen{Say: sayOutOfService}
	if view, sent := <-s.Views(ctx); sent && s.InService() {
		next = s.prompter.screen(view)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(next) // fails only once the page has gone
}

func (s *server) enterPIN(w http.ResponseWriter, r *http.Request) {
	typed, err := io.ReadAll(http.MaxBytesReader(w, r.Body, pin.MaxLength))
	if err != nil {
		http.Error(w, "the PIN is too long", http.StatusBadRequest)
		return
	}
	outcome := "refused"
	switch err := s.Keypad.Enter(string(typed)); {
	case err == nil:
		outcome = "accepted"
	case errors.Is(err, keypad.ErrWrong):
		outcome = "wrong"
	case errors.Is(err, keypad.ErrTooMany):
		outcome = "too_many"
	case errors.Is(err, keypad.ErrNoFace):
		outcome = "no_face"
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{"outcome": outcome})
}
