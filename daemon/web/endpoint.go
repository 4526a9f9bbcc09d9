package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"facegate/daemon/web/api"
	"facegate/daemon/web/login"
	"facegate/internal/enrol"
	"facegate/internal/enrol/pick"
)

// An endpoint answers with a value to send as JSON, a photo, or nil for no content.
type endpoint func(http.ResponseWriter, *http.Request) (any, error)

type photo []byte

var (
	errCrossOrigin = errors.New("the request came from another site")
	errTooLarge    = errors.New("the request is too large")
	errNoFrames    = errors.New("the camera is sending no pictures")
)

var refusals = []struct {
	cause  error
	status int
	code   string
}{
	{login.ErrNoPassword, http.StatusUnauthorized, "no_password"},
	{login.ErrWrongPassword, http.StatusUnauthorized, "wrong_password"},
	{login.ErrNoSession, http.StatusUnauthorized, "login_required"},
	{errCrossOrigin, http.StatusForbidden, "cross_origin"},
	{errTooLarge, http.StatusRequestEntityTooLarge, "too_large"},
	{errNoFrames, http.StatusServiceUnavailable, "camera_offline"},
	{context.Canceled, http.StatusServiceUnavailable, "cancelled"},
	{enrol.ErrInvalid, http.StatusBadRequest, "invalid"},
	{enrol.ErrNotFound, http.StatusNotFound, "not_found"},
	{enrol.ErrNameTaken, http.StatusConflict, "name_taken"},
	{enrol.ErrReadOnly, http.StatusConflict, "read_only"},
	{enrol.ErrProblem, http.StatusConflict, "needs_mending"},
	{enrol.ErrNoFaces, http.StatusUnprocessableEntity, "no_usable_photo"},
	{pick.ErrNobody, http.StatusUnprocessableEntity, "nobody_seen"},
	{pick.ErrUnclear, http.StatusUnprocessableEntity, "unclear_who"},
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := e(w, r)
	switch data, isPhoto := answer.(photo); {
	case err != nil:
		refuse(w, r, err)
	case answer == nil:
		w.WriteHeader(http.StatusNoContent)
	case isPhoto:
		// A gallery's file may hold anything, and must never be taken for a page.
		kind := http.DetectContentType(data)
		if !strings.HasPrefix(kind, "image/") {
			kind = "application/octet-stream"
		}
		w.Header().Set("Content-Type", kind)
		_, _ = w.Write(data)
	default:
		writeJSON(w, http.StatusOK, answer)
	}
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	status, body := http.StatusInternalServerError, api.Error{Message: err.Error(), Code: "internal"}
	for _, refusal := range refusals {
		if errors.Is(err, refusal.cause) {
			status, body.Code = refusal.status, refusal.code
			break
		}
	}
	if tooMany, ok := errors.AsType[login.TooManyError](err); ok {
		status, body.Code = http.StatusTooManyRequests, "too_many_attempts"
		w.Header().Set("Retry-After", strconv.Itoa(int(tooMany.Wait.Seconds())))
	}
	if unusable, ok := errors.AsType[unusablePhotos](err); ok {
		body.Skipped = unusable
	}
	if status == http.StatusInternalServerError && r.Context().Value(http.ServerContextKey) != nil {
		slog.Error("a request failed", "route", r.Pattern, "error", err)
	}
	writeJSON(w, status, body)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // fails only once the client has gone
}

const maxJSONBytes = 16 << 10

func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	return decodeJSON(http.MaxBytesReader(w, r.Body, maxJSONBytes), into)
}

// decodeJSON refuses unknown fields: a misspelt rule must not pass for no limit.
func decodeJSON(from io.Reader, into any) error {
	decoder := json.NewDecoder(from)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return badBody(err)
	}
	if decoder.More() {
		return badBody(errors.New("more than one JSON value"))
	}
	return nil
}

func badBody(err error) error {
	if limit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("%w: the limit is %d bytes", errTooLarge, limit.Limit)
	}
	return fmt.Errorf("%w request: %w", enrol.ErrInvalid, err)
}

// slots bounds how many requests do something costly at once.
type slots chan struct{}

func (s slots) take(ctx context.Context) (release func(), err error) {
	select {
	case s <- struct{}{}:
		return func() { <-s }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
